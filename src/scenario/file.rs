//! Reading a scenario file, and checking all that can be checked before it runs.

use super::{
    Reports, Timing, Topic, game::can_be_played, hands::Style, own_board, policy::Policy, preflight::Demands,
    with_own_controller,
};
use crate::{
    board::{Board, Controller, FirmwareSource, McuSetup, Program},
    chess::{Placement, Position, Side, search::MAX_LEVEL},
    input::{
        Error,
        yaml::{Node, PackedList, Value},
    },
    simulation::{Setup, Tolerances},
    units::Time,
};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

const KEYS: &[&str] = &[
    "name",
    "board",
    "position",
    "seed",
    "hands",
    "engine",
    "host",
    "time",
    "spin_limit",
    "computer",
    "tolerances",
    "allow",
    "fail_on",
    "steps",
];
const COMPUTER_KEYS: &[&str] = &["side", "level", "program"];
const USUAL_LEVEL: u8 = 5;
/// With no more squares wrong than this, the engine can read the pieces as a few moves from the usual start.
const LOOKS_USUAL: usize = 12;
/// The most that one step, or a scenario's waits together, may take.
pub const MAX_TIME: Time = Time::secs(100 * 3600);

/// What the command line changes about a scenario.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// A board file's keys.
    pub board: Option<Node>,
    pub firmware: Option<PathBuf>,
    pub seed: Option<u64>,
    /// An outside program takes the serial port, so the engine is off unless the file asks for it.
    pub pty: bool,
}

/// A scenario file, read and checked.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The file, but for its steps, which may be many and so are shared.
    pub(crate) node: Node,
    pub(crate) name: String,
    pub(crate) board: Board,
    pub(crate) setup: Setup,
    pub(crate) hands: Style,
    pub(crate) host: Option<Program>,
    /// The board's, unless the engine follows the game, or they are of a host and there is none.
    pub(crate) reports: Option<Arc<Reports>>,
    pub(crate) timing: Timing,
    pub(crate) computer: Option<Computer>,
    pub(crate) steps: Arc<PackedList>,
    pub(super) policy: Policy,
    pub(super) demands: Demands,
}

/// The side that the engine plays, and who chooses its moves.
#[derive(Clone, Debug)]
pub struct Computer {
    pub side: Side,
    pub level: u8,
    /// A UCI program, in place of the built-in search.
    pub program: Option<Program>,
}

impl Scenario {
    /// Reads a scenario file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path.as_ref(), &Overrides::default())
    }

    /// Its `name`, or else its file's.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn path(&self) -> &Path {
        &self.node.place.source.path
    }

    /// The other files that it is made from, or that its programs are given.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let game = |step: Node| step.get("play").map(|play| play.get("pgn").unwrap_or(play))?.path().ok();
        let board = self.node.get("board").and_then(|file| file.path().ok());
        let mut inputs: Vec<PathBuf> = self.steps.iter().filter_map(game).chain(board).collect();
        let mut programs: Vec<&Program> = self.host.iter().collect();
        match &self.board.controller {
            Controller::Mcu(McuSetup { firmware: FirmwareSource::File(path, _), .. }) => {
                inputs.push(path.clone())
            }
            Controller::Linux(program) => programs.push(program),
            _ => {}
        }
        let named = programs
            .into_iter()
            .flat_map(|program| program.command.iter().map(|word| program.cwd.join(word)));
        inputs.extend(named.filter(|path| path.is_file()).chain(self.board.inputs()));
        inputs
    }

    pub(crate) fn load_with(path: &Path, overrides: &Overrides) -> Result<Self, Error> {
        let (node, steps) = Self::read_file(path)?;
        Self::read_with_steps(node, steps, overrides)
    }

    /// A file's keys, and apart from them its steps, for [`read_with_steps`](Self::read_with_steps).
    pub(crate) fn read_file(path: &Path) -> Result<(Node, PackedList), Error> {
        Node::read_packing(path, "steps")
    }

    /// A scenario with no steps, for a board that people or programs drive.
    pub(crate) fn blank(overrides: &Overrides) -> Result<Self, Error> {
        Self::read(Node::from_text("scenario.yaml", "steps: []")?, overrides)
    }

    pub(crate) fn read(node: Node, overrides: &Overrides) -> Result<Self, Error> {
        Self::read_with_steps(node, PackedList::default(), overrides)
    }

    /// Any steps that are still in `node` come after `steps`.
    pub(crate) fn read_with_steps(
        mut node: Node,
        mut steps: PackedList,
        overrides: &Overrides,
    ) -> Result<Self, Error> {
        let is_boards = |key: &&str| node.get(key).is_some() && !KEYS.contains(key);
        if node.get("steps").is_none() && crate::board::KEYS.iter().any(is_boards) {
            return Err(node.error("this is a board file, where a scenario was expected").help(
                "keep board files in a folder called `boards`, and name one with `board:` or --board",
            ));
        }
        node.keys(KEYS)?.require("steps")?.list()?;
        take_steps(&mut node).iter().for_each(|step| steps.push(step));
        let steps = Arc::new(steps);
        let board = read_board(&node, overrides)?;
        let host = node.optional("host", Program::read)?;
        let is_reference = board.mcu().is_some_and(|avr| avr.firmware == FirmwareSource::Reference);
        let reports = Reports::of(&board)?.filter(|reports| host.is_some() || !reports.needs_host());
        let engine = node
            .optional("engine", Node::boolean)?
            .unwrap_or(is_reference && host.is_none() && reports.is_none() && !overrides.pty);
        if let Some(host) = node.get("host").filter(|_| engine) {
            return Err(host.error("the serial port has one host: this program, or `engine: true`"));
        }
        if let Some(computer) = node.get("computer").filter(|_| !engine) {
            return Err(computer
                .error("the computer plays through the engine, which is off")
                .help("add `engine: true`"));
        }
        let seed = node.optional("seed", |seed| seed.integer(0..=u64::MAX))?;
        let stem = node.place.source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut scenario = Self {
            name: node.optional("name", Node::text)?.map_or(stem, String::from),
            policy: Policy::read(&node, &board)?,
            board,
            setup: Setup {
                start: node.optional("position", Node::parse)?.unwrap_or_default(),
                seed: overrides.seed.or(seed).unwrap_or(1),
                engine,
                tolerances: node.optional("tolerances", read_tolerances)?.unwrap_or_default(),
                ..Setup::default()
            },
            hands: node.optional("hands", Node::parse)?.unwrap_or_default(),
            host,
            reports: reports.filter(|_| !engine).map(Arc::new),
            timing: Timing::read(&node)?,
            computer: node.optional("computer", read_computer)?,
            steps: steps.clone(),
            demands: Demands::default(),
            node,
        };
        scenario.preflight(&steps)?;
        scenario.check_position()?;
        Ok(scenario)
    }

    /// Where no game can begin, the engine waits for the usual start. That must not pass for the position given.
    fn check_position(&self) -> Result<(), Error> {
        let (Some(given), Err(cause)) = (self.node.get("position"), self.setup.start.position()) else {
            return Ok(());
        };
        let placement = self.setup.start.placement();
        let differences = placement.occupied() ^ Position::start().occupied();
        let is_for_a_game = differences.len() <= LOOKS_USUAL
            || can_be_played(placement)
            || self.demands.game.is_some()
            || self.computer.is_some();
        if self.setup.engine && is_for_a_game && *placement != Placement::EMPTY {
            return Err(given
                .error(format!("the engine cannot begin a game from this position: {cause}"))
                .help("mend it, or add `engine: false`"));
        }
        Ok(())
    }

    /// Whether our engine reads the moves: built in, as `host: [hallsim, engine, ...]`, or from reported occupancy.
    pub(super) fn has_our_engine(&self) -> bool {
        let is_ours = |host: &Program| {
            Path::new(&host.command[0]).file_stem().is_some_and(|name| name == "hallsim")
                && host.command.get(1).is_some_and(|word| word == "engine")
        };
        self.setup.engine
            || self.host.as_ref().is_some_and(is_ours)
            || self.reports.as_ref().is_some_and(|reports| !reports.tells_moves())
    }

    /// Whether anything asks for moves to be made for it.
    pub(super) fn has_replies(&self) -> bool {
        self.computer.is_some() || self.reports.as_ref().is_some_and(|reports| reports.has(Topic::Reply))
    }

    /// Whether its host or its controller is a program.
    pub(crate) fn has_program(&self) -> bool {
        self.host.is_some() || matches!(self.board.controller, Controller::Linux(_))
    }

    #[cfg(unix)]
    pub(crate) fn unplugs_usb(&self) -> bool {
        self.demands.unplugs_usb
    }

    /// Whether it has a step or a `fail_on` that can fail.
    pub(crate) fn has_checks(&self) -> bool {
        self.demands.has_checks || self.policy.has_fail_on()
    }

    /// Refuses a scenario that only makes sense with a person or a Rust test to drive it.
    pub(crate) fn check_runs_alone(&self) -> Result<(), Error> {
        self.check_has_steps()?;
        match (&self.demands.serial, &self.board.controller) {
            (Some(place), Controller::External) => {
                Err(place.error("nothing sends serial text here, since the controller is `external`"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn check_has_steps(&self) -> Result<(), Error> {
        if self.steps.is_empty() {
            return Err(self.node.require("steps")?.error("there are no steps, so this run could not fail"));
        }
        Ok(())
    }
}

fn take_steps(scenario: &mut Node) -> Vec<Node> {
    match scenario.get_mut("steps").map(|steps| &mut steps.value) {
        Some(Value::List(steps)) => std::mem::take(steps),
        _ => Vec::new(),
    }
}

fn read_board(scenario: &Node, overrides: &Overrides) -> Result<Board, Error> {
    let keys = match &overrides.board {
        Some(board) if overrides.firmware.is_some() => Some(board.clone()),
        Some(board) => with_own_controller(scenario, board)?.or_else(|| Some(board.clone())),
        None => own_board(scenario)?,
    };
    let board = keys.map_or_else(|| Ok(Board::default()), |keys| Board::default().with_node(&keys))?;
    match &overrides.firmware {
        Some(firmware) => board.with_firmware(firmware),
        None => Ok(board),
    }
}

fn read_tolerances(node: &Node) -> Result<Tolerances, Error> {
    if let Ok(all) = node.boolean() {
        return Ok(Tolerances { sensors: all, magnets: all, clock: all, hands: all });
    }
    let mut drawn = [false; 4];
    for word in node.one_or_more() {
        drawn[word.choice("tolerance", &[("sensors", 0), ("magnets", 1), ("clock", 2), ("hands", 3)])?] =
            true;
    }
    let [sensors, magnets, clock, hands] = drawn;
    Ok(Tolerances { sensors, magnets, clock, hands })
}

fn read_computer(node: &Node) -> Result<Computer, Error> {
    let side = if node.is_map() { node.keys(COMPUTER_KEYS)?.require("side")? } else { node };
    Ok(Computer {
        side: side.choice("side", &[("white", Side::White), ("black", Side::Black)])?,
        level: node.optional("level", |level| level.integer(0..=MAX_LEVEL))?.unwrap_or(USUAL_LEVEL),
        program: node.optional("program", Program::read)?,
    })
}
