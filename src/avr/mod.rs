//! The ATmega328P and ATmega2560.
