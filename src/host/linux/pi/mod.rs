//! A seccomp filter stops each system call that could concern a device (`process`). Those that do are
//! answered as a Pi's kernel would answer them (`kernel`, `devices`), and the rest go on untouched.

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
