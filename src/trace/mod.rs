//! Trace files, VCD and capture import.
