//! A scenario's `host`: the user's own program, on the board's serial port.

use super::pty::{Pty, open_pair};
use crate::{
    board::Program,
    events::Event,
    host::{Companion, forks},
    input::Error,
    simulation::Simulation,
};
use nix::{
    pty::PtyMaster,
    sys::signal::{Signal, killpg},
    unistd::{Pid, setsid},
};
use std::{
    fs::File,
    io::{self, Read},
    os::unix::process::CommandExt,
    process::{Child, Command, ExitStatus},
    thread::sleep,
    time::{Duration, Instant},
};

/// Long enough for a JVM on a busy CI machine.
const TIME_TO_OPEN: Duration = Duration::from_secs(30);
const TIME_TO_QUIT: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(5);
const LAST_LINES: usize = 12;
const TAIL_BYTES: usize = 4096;

/// It and its children are stopped when it is dropped.
pub struct HostProgram {
    name: String,
    child: Child,
    status: Option<ExitStatus>,
    port: Pty,
    /// It prints to a terminal, because C and Python hold back what they print to a pipe.
    console: PtyMaster,
    output: Vec<u8>,
    tail: Vec<u8>,
}

impl HostProgram {
    /// Runs `program` with `{port}` filled in, and waits until it has opened the port.
    pub fn start(program: &Program) -> Result<Self, Error> {
        let name = &program.command[0];
        let port = Pty::new()?;
        let device = port.device().to_string_lossy().into_owned();
        let (console, _, terminal) = open_pair()?;
        let mut process = super::command(program, |argument| argument.replace("{port}", &device));
        process.env("HALLSIM_PORT", &device).env("TERM", "dumb").env("NO_COLOR", "1");

        let child = spawn_on(terminal, process)
            .map_err(|cause| Error::new(format!("cannot start the host program `{name}`: {cause}")))?;
        let (output, tail) = Default::default();
        let mut program = Self { name: name.clone(), child, status: None, port, console, output, tail };

        let started = Instant::now();
        while !program.port.is_ready() && program.status.is_none() {
            if started.elapsed() > TIME_TO_OPEN {
                let waited = TIME_TO_OPEN.as_secs();
                let cause = format!("did not open its port in {waited} s");
                return Err(Error::new(program.report(&cause))
                    .help("give it `{port}` as an argument, or have it read HALLSIM_PORT"));
            }
            sleep(LOOK_EVERY);
            program.listen();
        }
        Ok(program)
    }

    /// Takes what it has printed, and says whether there was any.
    fn listen(&mut self) -> bool {
        // Looked at first, so that nothing it printed before it ended is missed.
        self.status = self.child.try_wait().ok().flatten();
        let mut bytes = [0; TAIL_BYTES];
        let Ok(count @ 1..) = self.console.read(&mut bytes) else { return false };
        self.output.extend(&bytes[..count]);
        self.tail.extend(&bytes[..count]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        true
    }

    fn report(&self, what: &str) -> String {
        let last = self.last_output().map(|lines| format!("; it last printed\n{lines}")).unwrap_or_default();
        format!("the host program `{}` {what}{last}", self.name)
    }
}

/// Gives the program a session of its own on `terminal`, so that it is hung up on even if hallsim is killed.
fn spawn_on(terminal: File, mut process: Command) -> io::Result<Child> {
    process.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal);
    // SAFETY: between fork and exec, this makes two system calls and allocates nothing.
    unsafe {
        process.pre_exec(|| {
            setsid()?;
            nix::errno::Errno::result(libc::ioctl(0, libc::TIOCSCTTY as _, 0))?;
            Ok(())
        });
    }
    forks::spawn(&mut process)
}

impl Companion for HostProgram {
    fn exchange(&mut self, simulation: &mut Simulation) -> Result<(), String> {
        self.port.exchange(simulation)?;
        let is_talking = self.listen();
        match self.status {
            Some(status) if !status.success() && !is_talking => {
                Err(self.report(&format!("ended ({status})")))
            }
            _ => Ok(()),
        }
    }

    fn observe(&mut self, event: &Event) {
        self.port.observe(event);
    }

    fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    fn last_output(&self) -> Option<String> {
        let text = String::from_utf8_lossy(&self.tail);
        let lines: Vec<&str> = text.lines().collect();
        (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"))
    }
}

impl Drop for HostProgram {
    fn drop(&mut self) {
        let group = Pid::from_raw(self.child.id().cast_signed());
        let _ = killpg(group, Signal::SIGTERM);
        let asked = Instant::now();
        while self.status.is_none() && asked.elapsed() < TIME_TO_QUIT {
            sleep(LOOK_EVERY);
            self.listen();
        }
        let _ = killpg(group, Signal::SIGKILL);
        let _ = self.child.wait();
    }
}
