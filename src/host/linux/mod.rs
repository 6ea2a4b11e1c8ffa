//! A Linux program as the board's controller: it finds a Raspberry Pi's devices, and needs no change.
//!
//! A seccomp filter stops each system call that could concern a device (`process`). Those that do are
//! answered as a Pi's kernel would answer them (`kernel`, `devices`), and the rest go on untouched.

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod clock;
        mod companion;
        mod console;
        mod devices;
        mod exec;
        mod kernel;
        mod process;
        mod record;
        mod supervisor;

        pub use companion::start;
        pub use exec::exec;
    }
    _ => {
        mod elsewhere;

        pub use elsewhere::{exec, start};
    }
}
