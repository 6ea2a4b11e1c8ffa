//! Whether a board will work: check and calibrate.
