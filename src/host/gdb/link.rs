//! The connection to the debugger, buffered both ways.

use gdbstub::conn::Connection;
use std::{
    io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write},
    net::TcpStream,
};

pub struct Link {
    reader: BufReader<TcpStream>,
    writer: BufWriter<TcpStream>,
}

impl Link {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { reader: BufReader::new(stream.try_clone()?), writer: BufWriter::new(stream) })
    }

    /// Waits for a byte. There is none if the debugger has gone.
    pub fn next_byte(&mut self) -> Option<u8> {
        self.writer.flush().ok()?;
        (&mut self.reader).bytes().next()?.ok()
    }

    /// Whether [`next_byte`](Self::next_byte) would return without waiting.
    pub fn has_input(&mut self) -> io::Result<bool> {
        self.writer.flush()?;
        self.reader.get_ref().set_nonblocking(true)?;
        let would_wait = self.reader.fill_buf().is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock);
        self.reader.get_ref().set_nonblocking(false)?;
        Ok(!would_wait)
    }
}

impl Connection for Link {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.writer.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
