//! Rerunning a scenario with other parts and hands, and shrinking a failure.

mod games;
mod shrink;
mod survey;
mod tree;

pub use shrink::{failure_of, shrink};
pub use survey::Survey;

use crate::{
    host::Session,
    input::{
        Error,
        path::beside,
        yaml::{Node, scalar},
    },
    scenario::{Failure, Overrides, Scenario, Verdict, with_own_controller},
    units::Time,
};
use std::path::Path;

/// What the command line changes about the scenario.
pub struct Changes<'a> {
    pub board: Option<&'a Path>,
    pub firmware: Option<&'a Path>,
    pub hands: Option<&'a str>,
    /// If empty, what the file's `tolerances` names, or else everything.
    pub vary: &'a [String],
}

/// A scenario whose file says everything about it, so that it can be written out and run again.
pub struct Subject {
    pub scenario: Scenario,
    /// Any variation changes a snapshot, so they are left out.
    pub had_snapshots: bool,
}

/// How one run ended.
struct Trial {
    failure: Option<Box<Failure>>,
    /// How many of the file's steps began.
    begun: usize,
    took: Time,
}

impl Subject {
    pub fn load(path: &Path, changes: &Changes) -> Result<Self, Error> {
        let (mut node, steps) = Scenario::read_file(path)?;
        let option = |name: &str, value: &str| Node::from_text(name, &scalar(value));
        if let Some(board) = changes.board {
            let kept =
                with_own_controller(&node, &Node::read(board)?)?.filter(|_| changes.firmware.is_none());
            node.set("board", kept.map_or_else(|| option("--board", &board.to_string_lossy()), Ok)?);
        }
        if let Some(firmware) = changes.firmware {
            tree::set_firmware(&mut node, option("--firmware", &firmware.to_string_lossy())?)?;
        }
        if let Some(hands) = changes.hands {
            node.set("hands", option("--hands", hands)?);
        }
        let own = Scenario::read_with_steps(node, steps, &Overrides::default())?;
        let mut node = own.node.clone();
        let asked: Vec<&str> = changes.vary.iter().map(String::as_str).collect();
        let varied = [asked, varied(&own), TOLERANCES.into()].into_iter().find(|list| !list.is_empty());
        tree::set_tolerances(&mut node, &varied.unwrap_or_default());
        let had_snapshots = own.steps.iter().any(|step| tree::has_snapshot(&step));
        let steps = own.steps.iter().filter_map(tree::without_snapshots).collect();
        let scenario = Scenario::read_with_steps(node, steps, &Overrides::default())?;
        if !scenario.has_checks() {
            let but = if had_snapshots { " but snapshots, which `explore` leaves out" } else { "" };
            let error = scenario.node.require("steps")?.error(format!("this scenario checks nothing{but}"));
            return Err(error.help("add an `expect` or a `never` step, or `fail_on: any`"));
        }
        scenario.check_runs_alone()?;
        Ok(Self { scenario, had_snapshots })
    }

    /// Refuses a place for the shrunk scenario where it would not run.
    pub fn check_output(&self, output: &Path) -> Result<(), Error> {
        let (scenario, original) = (&self.scenario, self.scenario.path());
        let computer = scenario.computer.as_ref().is_some_and(|computer| computer.program.is_some());
        if (computer || scenario.host.is_some()) && !beside(output, original) {
            Err(Error::in_file(
                output,
                "the scenario's program runs in the scenario's folder; give -o a file there",
            ))
        } else {
            Ok(())
        }
    }

    /// What each run draws afresh.
    pub fn varied(&self) -> Vec<&'static str> {
        varied(&self.scenario)
    }
}

pub const TOLERANCES: [&str; 4] = ["sensors", "magnets", "clock", "hands"];

fn varied(scenario: &Scenario) -> Vec<&'static str> {
    let drawn = scenario.setup.tolerances;
    let flags = [drawn.sensors, drawn.magnets, drawn.clock, drawn.hands];
    TOLERANCES.into_iter().zip(flags).filter_map(|(name, drawn)| drawn.then_some(name)).collect()
}

fn read(node: &Node) -> Result<Scenario, Error> {
    Scenario::read(node.clone(), &Overrides::default())
}

fn run(scenario: &Scenario, seed: u64) -> Result<Trial, Error> {
    let mut scenario = scenario.clone();
    scenario.setup.seed = seed;
    let mut session = Session::start(scenario)?;
    let failure = match session.finish(&mut |_| {}) {
        Verdict::Passed => None,
        Verdict::Failed(failure) => Some(failure),
        Verdict::Invalid(error) => return Err(error),
    };
    Ok(Trial { failure, begun: session.runner.step() + 1, took: session.runner.simulation.now() })
}

/// Whether a program takes part on the wall clock, so that no two runs need be alike.
fn follows_wall_clock(scenario: &Scenario) -> bool {
    let computer = scenario.computer.as_ref().is_some_and(|computer| computer.program.is_some());
    computer || (scenario.has_program() && !(cfg!(target_os = "linux") && scenario.timing.is_simulated()))
}

/// What two failures have in common if they fail in the same way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Symptom {
    /// What a step expected, without what it saw instead.
    Unmet(String),
    /// A crash or a finding, without its numbers.
    Mishap(String),
}

impl Symptom {
    fn of(failure: &Failure) -> Self {
        let message = failure.message();
        match message.split_once("; ") {
            Some((expected, _))
                if ["expected ", "did not expect "].iter().any(|start| message.starts_with(start)) =>
            {
                Self::Unmet(expected.into())
            }
            _ => Self::Mishap(message.replace(|c: char| c.is_ascii_digit() || c == '.', "")),
        }
    }
}
