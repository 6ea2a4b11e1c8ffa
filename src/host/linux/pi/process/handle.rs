//! What stands behind a descriptor that we give the program.

use super::{FileId, Listener, Stopped};
use crate::host::forks;
use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
};
use std::{
    fs::File,
    io::{self, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
};

/// Our end of a socket whose other end is the program's descriptor. The kernel then does the work of
/// `dup`, `fork`, `poll` and `close`.
#[derive(Debug)]
pub struct Handle {
    /// Of the program's end.
    pub id: FileId,
    socket: UnixStream,
}

impl Handle {
    /// Gives the caller its end, and says under which number.
    pub fn give(listener: &Listener, call: &Stopped, close_on_exec: bool) -> nix::Result<(Self, usize)> {
        // A stray copy of their end would hide its closing, and keep a GPIO line busy.
        let _forks = forks::hold_back();
        let (socket, theirs) = UnixStream::pair().map_err(errno)?;
        socket.set_nonblocking(true).map_err(errno)?;
        let theirs = File::from(OwnedFd::from(theirs));
        let id = theirs.metadata().map_err(errno)?.into();
        Ok((Self { id, socket }, listener.install(call, theirs.as_fd(), close_on_exec)?))
    }

    /// Whether the last copy of the program's end has been closed.
    pub fn is_closed(&self) -> bool {
        poll(&mut [PollFd::new(self.socket.as_fd(), PollFlags::empty())], PollTimeout::ZERO) == Ok(1)
    }

    /// Queues a short record for the program to read. It is lost if hundreds already wait.
    pub fn send(&self, record: &[u8]) {
        let _ = (&self.socket).write(record);
    }
}

pub fn errno(error: io::Error) -> Errno {
    error.try_into().unwrap_or(Errno::EIO)
}
