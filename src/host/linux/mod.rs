//! A Linux program as the board's controller: it finds a Raspberry Pi's devices, and needs no change.

#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "elsewhere.rs"
)]
mod pi;

pub use pi::{exec, start};
