//! A GDB server for the simulated AVR.
