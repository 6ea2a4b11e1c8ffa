//! What traces say: compare, replay and wiring.
