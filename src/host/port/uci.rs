//! Asking a UCI program for moves.

use crate::{
    board::Program,
    chess::{Game, Move, Position},
    host::forks,
};
use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

const THINKING_MS: u32 = 1000;
const TIME_TO_GREET: Duration = Duration::from_secs(10);
/// Some programs load a network before their first move.
const TIME_TO_ANSWER: Duration = Duration::from_secs(60);

pub struct Conversation {
    name: String,
    input: ChildStdin,
    lines: Receiver<String>,
}

/// Kills the program when dropped.
pub struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Conversation {
    pub fn start(program: &Program, level: u8) -> Result<(Self, Process), String> {
        let spawned =
            forks::spawn(super::command(program, str::to_owned).stdin(Stdio::piped()).stdout(Stdio::piped()));
        let program = &program.command[0];
        let mut child = spawned.map_err(|cause| format!("cannot start the opponent `{program}`: {cause}"))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both were piped");
        let process = Process(child);
        let (sender, lines) = mpsc::sync_channel(256);
        thread::spawn(move || {
            let mut lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).trim().to_owned()))
        });

        let mut conversation = Self { name: program.clone(), input, lines };
        let (mut name, mut has_levels) = (program.clone(), false);
        conversation.ask("uci", "uciok", TIME_TO_GREET, |line| {
            if let Some(given) = line.strip_prefix("id name ") {
                name = given.to_owned();
            }
            has_levels |= line.starts_with("option name Skill Level ");
        })?;
        conversation.name = name;
        let option =
            if has_levels { format!("setoption name Skill Level value {level}\n") } else { String::new() };
        conversation.ask(&format!("{option}ucinewgame\nisready"), "readyok", TIME_TO_ANSWER, |_| {})?;
        Ok((conversation, process))
    }

    /// What the program calls itself.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn best_move(&mut self, game: &Game) -> Result<Move, String> {
        let is_standard = *game.start() == Position::start();
        let start = if is_standard { "startpos".to_owned() } else { format!("fen {}", game.start().fen()) };
        let moves = if game.moves().is_empty() { String::new() } else { format!(" moves {}", game.uci()) };
        let question = format!("position {start}{moves}\ngo movetime {THINKING_MS}");
        let answer = self.ask(&question, "bestmove", TIME_TO_ANSWER, |_| {})?;
        let mv = answer.split_whitespace().nth(1).unwrap_or_default();
        game.position()
            .parse_move(mv)
            .map_err(|cause| format!("the opponent `{}` answered `{answer}`: {cause}", self.name))
    }

    /// Gives the first line that starts with `keyword`. Those before it go to `overhear`.
    fn ask(
        &mut self,
        question: &str,
        keyword: &str,
        patience: Duration,
        mut overhear: impl FnMut(&str),
    ) -> Result<String, String> {
        // If the program has ended, the wait below says so.
        let _ = writeln!(self.input, "{question}");
        let deadline = Instant::now() + patience;
        let cause = loop {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                break format!("took more than {} s", patience.as_secs());
            };
            match self.lines.recv_timeout(left) {
                Ok(line) if line.starts_with(keyword) => return Ok(line),
                Ok(line) => overhear(&line),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break "ended".to_owned(),
            }
        };
        Err(format!("the opponent `{}` {cause} without saying `{keyword}`, as a UCI program does", self.name))
    }
}
