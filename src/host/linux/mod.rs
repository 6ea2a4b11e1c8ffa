//! Linux programs against the board's devices.
