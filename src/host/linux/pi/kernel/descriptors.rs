//! Calls on a file that is open.

use super::{
    Context, Kernel, Outcome,
    calls::{Buffers, FileAsk},
    metadata,
    tree::{Device, Kind},
};
use crate::host::linux::pi::{
    devices::{gpio::Ioctl, spi::Spi},
    process::{Caller, FileId},
    record::Record,
};
use nix::errno::Errno;
use std::{collections::HashMap, path::Path};

const MAX_BUFFERS: usize = 1024;

impl Kernel {
    pub(super) fn open_file(&self, id: FileId) -> Option<usize> {
        self.files.iter().position(|file| file.handle.id == id)
    }

    pub(super) fn by_descriptor(&mut self, context: &mut Context, fd: i32, ask: FileAsk) -> Outcome {
        let caller = context.call.caller;
        match ask {
            FileAsk::List { .. } => {}
            // These are about the descriptor, whatever is behind it.
            FileAsk::Ioctl { request, .. }
                if [libc::FIONBIO, libc::FIOCLEX, libc::FIONCLEX].contains(&(request as _)) =>
            {
                return None;
            }
            _ if self.files.is_empty() && !self.gpio.has_requests() => return None,
            _ => {}
        }
        let id = caller.file(fd)?;
        if let Some(index) = self.open_file(id) {
            Some(self.on_file(context, index, ask))
        } else if let Some(index) = self.gpio.request(id) {
            self.on_lines(context, index, ask)
        } else if let FileAsk::List { buffer, size } = ask
            && Some(id) == self.dev
        {
            self.list_dev(caller, fd, buffer, size)
        } else {
            None
        }
    }

    /// Our entries come first. That does not move the descriptor, so the next call lists the real ones.
    fn list_dev(&mut self, caller: Caller, fd: i32, buffer: u64, size: usize) -> Outcome {
        let key = (caller.process(), fd);
        if self.listing.remove(&key) || caller.position(fd) != Some(0) {
            return None;
        }
        self.listing.insert(key);
        let missing = self.tree.children(Path::new("/dev")).filter(|(path, _)| !path.exists());
        Some(metadata::list(missing, caller, buffer, size)).filter(|listed| *listed != Ok(0))
    }

    fn on_lines(&mut self, context: &mut Context, index: usize, ask: FileAsk) -> Outcome {
        match ask {
            FileAsk::Ioctl { request, argument } => {
                Some(self.gpio.request_ioctl(index, context.ioctl(request, argument)))
            }
            FileAsk::Transfer { read: false, .. } => Some(Err(Errno::EBADF)),
            FileAsk::Transfer { buffers: Buffers::One { length, .. }, .. }
                if length < self.gpio.event_size(index) =>
            {
                Some(Err(Errno::EINVAL))
            }
            // Events wait in the socket, so the kernel can do the reading and the blocking.
            _ => None,
        }
    }

    fn on_file(&mut self, context: &mut Context, index: usize, ask: FileAsk) -> nix::Result<usize> {
        let (file, caller) = (&mut self.files[index], context.call.caller);
        let device = match (ask, &file.node.kind) {
            (FileAsk::Stat(buffer), _) => return metadata::stat(&file.node, caller, buffer),
            (_, Kind::Device { device, .. }) => device,
            (FileAsk::List { .. }, _) if std::mem::replace(&mut file.listed, true) => return Ok(0),
            (FileAsk::List { buffer, size }, _) => {
                return metadata::list(self.tree.children(&file.path), caller, buffer, size);
            }
            _ => return Err(Errno::EISDIR),
        };
        context.catch_up();
        match (ask, device) {
            (FileAsk::Ioctl { request, argument }, Device::I2c) => {
                file.i2c.ioctl(context.simulation, caller, request, argument)
            }
            (FileAsk::Ioctl { request, argument }, Device::Spi(name)) => {
                spi_named(&mut self.spi, name).ioctl(context.simulation, caller, request, argument)
            }
            (FileAsk::Ioctl { request, argument }, Device::GpioChip) => {
                self.gpio.chip_ioctl(context.ioctl(request, argument))
            }
            (FileAsk::Transfer { read, .. }, _)
                if file.flags & libc::O_ACCMODE == if read { libc::O_WRONLY } else { libc::O_RDONLY } =>
            {
                Err(Errno::EBADF)
            }
            (FileAsk::Transfer { read, buffers }, Device::I2c) => {
                each_buffer(caller, buffers, |address, length| {
                    file.i2c.transfer(context.simulation, caller, read, address, length)
                })
            }
            (FileAsk::Transfer { read, buffers }, Device::Spi(name)) => {
                let spi = spi_named(&mut self.spi, name);
                each_buffer(caller, buffers, |address, length| {
                    spi.transfer(context.simulation, caller, read, address, length)
                })
            }
            (FileAsk::List { .. }, _) => Err(Errno::ENOTDIR),
            _ => Err(Errno::EINVAL),
        }
    }
}

impl Context<'_> {
    fn catch_up(&mut self) {
        self.simulation.run_until(self.clock.now());
    }

    fn ioctl(&mut self, request: u32, argument: u64) -> Ioctl<'_> {
        self.catch_up();
        Ioctl { simulation: self.simulation, listener: self.listener, call: self.call, request, argument }
    }
}

fn spi_named<'a>(devices: &'a mut HashMap<String, Spi>, name: &str) -> &'a mut Spi {
    devices.entry(name.into()).or_insert_with(|| Spi::new(name))
}

/// These drivers know nothing of vectors, so the kernel gives them one buffer at a time until one falls short.
fn each_buffer(
    caller: Caller,
    buffers: Buffers,
    mut transfer: impl FnMut(u64, usize) -> nix::Result<usize>,
) -> nix::Result<usize> {
    let vector = match buffers {
        Buffers::One { address, length } => return transfer(address, length),
        Buffers::Vector { count, .. } if count > MAX_BUFFERS => return Err(Errno::EINVAL),
        Buffers::Vector { address, count } => {
            Record::load_array(caller, address, size_of::<libc::iovec>(), count)?
        }
    };
    let mut total = 0;
    for (address, length) in
        vector.iter().map(|buffer| (buffer.u64(0), buffer.u64(8) as usize)).filter(|&(_, length)| length > 0)
    {
        match transfer(address, length) {
            Ok(moved) if moved == length => total += moved,
            Ok(moved) => return Ok(total + moved),
            Err(_) if total > 0 => break,
            Err(errno) => return Err(errno),
        }
    }
    Ok(total)
}
