//! lgpio passes its edge events between threads through a named pipe, `.lgd-nfy0` in the working folder.
//! On a Pi that is harmless. Here scenarios run side by side in one folder and would take each other's
//! events, so each process gets a private pipe under that name, and no file is made.

use crate::host::linux::pi::process::{Caller, errno};
use std::{
    collections::HashMap,
    fs::File,
    io::{self, PipeReader},
    os::{
        fd::AsRawFd,
        unix::{ffi::OsStrExt, fs::OpenOptionsExt},
    },
    path::{Path, PathBuf},
};

#[derive(Default)]
pub struct EventPipes(HashMap<(Option<u64>, PathBuf), PipeReader>);

impl EventPipes {
    pub fn is_one(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.as_bytes().starts_with(b".lgd-nfy"))
    }

    /// Opening a pipe anew through /proc gives either end, or both, as opening a named one does.
    pub fn open(&mut self, caller: Caller, path: &Path, flags: i32) -> nix::Result<File> {
        self.0.retain(|(process, _), _| process.is_some_and(|id| Path::new(&format!("/proc/{id}")).exists()));
        let key = (caller.process(), path.to_owned());
        if !self.0.contains_key(&key) {
            self.0.insert(key.clone(), io::pipe().map_err(errno)?.0);
        }
        let access = flags & libc::O_ACCMODE;
        File::options()
            .read(access != libc::O_WRONLY)
            .write(access != libc::O_RDONLY)
            .custom_flags(flags & libc::O_NONBLOCK)
            .open(format!("/proc/self/fd/{}", self.0[&key].as_raw_fd()))
            .map_err(errno)
    }
}
