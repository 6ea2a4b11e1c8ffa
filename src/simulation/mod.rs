//! The whole board on one clock.
