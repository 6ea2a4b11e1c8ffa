//! Serial bytes and time in; moves and LED commands out.
