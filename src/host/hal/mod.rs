//! embedded-hal handles on simulated time.
