//! Plays games through the whole chain with `hallsim run`, and reads what happened from their traces.

use super::generate::{self, Kind};
use serde_json::Value;
use std::{collections::BTreeMap, fs, ops::Range, path::Path, process::Command};

/// A folder of scenarios, one for each seed.
pub struct Games<'a> {
    pub folder: &'a Path,
    games: Vec<(String, Vec<(String, Kind)>)>,
}

#[derive(Debug, Default)]
pub struct Tally {
    /// The scenarios whose final move list is wrong.
    pub wrong: Vec<String>,
    pub kinds: BTreeMap<Kind, usize>,
    pub habits: BTreeMap<String, usize>,
    /// Moves that the engine showed and then withdrew.
    pub amended: usize,
    /// From each move's landing until the engine showed it for the last time.
    delays_ms: Vec<f64>,
    pub simulated_seconds: f64,
}

impl<'a> Games<'a> {
    pub fn write(folder: &'a Path, hands: &str, seeds: Range<u64>, plies: usize) -> Self {
        fs::create_dir_all(folder.join("games")).unwrap();
        let write = |seed| {
            let (name, game) = (format!("{hands}-{seed}"), generate::game(seed, plies));
            let moves = game.iter().map(|(uci, _)| uci.as_str()).collect::<Vec<_>>().join(" ");
            // The wait gives the engine time to spoil a right answer.
            let scenario = format!(
                "name: {name}\nseed: {seed}\nhands: {hands}\nsteps:\n  - play: {{ pgn: {name}.pgn }}\n  \
                 - wait: 6 s\n  - expect: {{ game: {{ moves: {moves} }}, within: 1 ms }}\n"
            );
            fs::write(folder.join(format!("games/{name}.pgn")), moves).unwrap();
            fs::write(folder.join(format!("games/{name}.yaml")), scenario).unwrap();
            (name, game)
        };
        Self { folder, games: seeds.map(write).collect() }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hallsim"));
        command.current_dir(self.folder).args(["run", "games"]);
        command
    }

    pub fn play(&self) -> Tally {
        // For a single game, the name would otherwise be taken for a file's.
        fs::create_dir_all(self.folder.join("traces")).unwrap();
        let output = self
            .command()
            .args(["--trace", "traces", "--trace-only", "hand,move,undo,new_game"])
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        let mut tally = Tally::default();
        for (name, game) in &self.games {
            let trace = fs::read_to_string(self.folder.join(format!("traces/{name}.jsonl")));
            tally.add(
                name,
                game,
                &trace.unwrap_or_else(|cause| panic!("the trace of {name}: {cause}\n{said}")),
            );
        }
        assert_eq!(
            output.status.success(),
            tally.wrong.is_empty(),
            "the traces and the run disagree\n{said}"
        );
        tally
    }
}

impl Tally {
    fn add(&mut self, name: &str, game: &[(String, Kind)], trace: &str) {
        let (mut landings, mut shown, mut now_ms) = (Vec::new(), Vec::new(), 0.0);
        for line in trace.lines().skip(1) {
            let event: Value = serde_json::from_str(line).unwrap();
            now_ms = event["t_ns"].as_f64().unwrap() / 1e6;
            match event["kind"].as_str().unwrap() {
                "hand" => {
                    landings.push(event["landed_ns"].as_f64().unwrap() / 1e6);
                    for habit in event["habits"].as_array().unwrap() {
                        *self.habits.entry(habit.as_str().unwrap().to_owned()).or_default() += 1;
                    }
                }
                "move" => shown.push((event["uci"].as_str().unwrap().to_owned(), now_ms)),
                "undo" => self.amended += usize::from(shown.pop().is_some()),
                "new_game" => shown.clear(),
                _ => {}
            }
        }
        self.simulated_seconds += now_ms / 1e3;
        game.iter().for_each(|&(_, kind)| *self.kinds.entry(kind).or_default() += 1);
        if shown.iter().map(|(uci, _)| uci).eq(game.iter().map(|(uci, _)| uci)) {
            // A sensor notices a piece just before it touches the board, so a move can be shown early.
            self.delays_ms.extend(shown.iter().zip(landings).map(|((_, at), landed)| (at - landed).max(0.0)));
        } else {
            self.wrong.push(name.to_owned());
        }
    }

    pub fn moves(&self) -> usize {
        self.kinds.values().sum()
    }

    pub fn amended_percent(&self) -> f64 {
        100.0 * self.amended as f64 / self.moves() as f64
    }

    pub fn delay_ms(&self, percent: usize) -> f64 {
        percentile(percent, self.delays_ms.iter().copied())
    }
}

pub fn percentile(percent: usize, figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures: Vec<_> = figures.collect();
    figures.sort_by(f64::total_cmp);
    figures.get(figures.len() * percent / 100).copied().unwrap_or(f64::NAN)
}
