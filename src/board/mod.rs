//! A board's description.
