//! A child has a copy of each of our descriptors from its fork to its exec, whichever thread opened it.

use std::{
    io,
    process::{Child, Command},
    sync::{Mutex, MutexGuard, PoisonError},
};

static FORKING: Mutex<()> = Mutex::new(());

/// While the result lives no program starts, so a descriptor that is opened and closed meanwhile is really closed.
pub fn hold_back() -> MutexGuard<'static, ()> {
    FORKING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every program is started through this.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let _others = hold_back();
    command.spawn()
}
