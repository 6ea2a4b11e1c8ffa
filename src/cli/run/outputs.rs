//! The files that a run leaves, whether it passes or not.

use crate::{
    chess::pgn,
    cli::not_yaml,
    events::{Event, EventKind, Party},
    input::{Error, OutputFile, refuse_to_replace, write_file},
    scenario::Scenario,
    simulation::Simulation,
    trace::{TraceWriter, VcdWriter},
};
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Component, Path, PathBuf},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Files to write (with several scenarios, each names a folder)")]
pub struct Outputs {
    /// Every event, as JSON Lines
    #[arg(long, value_name = "FILE", value_parser = not_yaml())]
    trace: Option<PathBuf>,
    /// Keep only these kinds of event in the trace
    #[arg(long, value_name = "KINDS", value_delimiter = ',', requires = "trace", value_parser = KINDS)]
    trace_only: Vec<String>,
    /// Every wire's waveform, for PulseView or GTKWave
    #[arg(long, value_name = "FILE", value_parser = not_yaml())]
    vcd: Option<PathBuf>,
    /// The firmware's serial bytes, raw
    #[arg(long, value_name = "FILE", value_parser = not_yaml())]
    serial_log: Option<PathBuf>,
    /// The engine's game
    #[arg(long, value_name = "FILE", value_parser = not_yaml())]
    pgn: Option<PathBuf>,
}

const KINDS: [&str; 13] = [
    "i2c",
    "spi",
    "sensor",
    "serial",
    "leds",
    "move",
    "undo",
    "new_game",
    "wants_move",
    "notice",
    "hand",
    "finding",
    "reset",
];

fn kind_name(kind: &EventKind) -> &'static str {
    match kind {
        EventKind::I2c(_) => "i2c",
        EventKind::Spi { .. } => "spi",
        EventKind::Sensor { .. } => "sensor",
        EventKind::Serial { .. } => "serial",
        EventKind::Leds { .. } => "leds",
        EventKind::Move { .. } => "move",
        EventKind::Undo { .. } => "undo",
        EventKind::NewGame => "new_game",
        EventKind::WantsMove => "wants_move",
        EventKind::Notice { .. } => "notice",
        EventKind::Hand { .. } => "hand",
        EventKind::Finding(_) => "finding",
        EventKind::Reset { .. } => "reset",
        EventKind::Edge { .. } => "pin",
    }
}

impl Outputs {
    pub fn wants_waveforms(&self) -> bool {
        self.vcd.is_some()
    }
}

/// What each scenario's files are called inside a folder: its own name, or its whole path if another has
/// the same. A lone scenario needs no folder.
pub fn labels(paths: &[PathBuf]) -> Vec<Option<String>> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let stems: Vec<String> = paths.iter().map(|path| stem(path).to_lowercase()).collect();
    let label = |(path, own): (&PathBuf, &String)| {
        if stems.iter().filter(|other| *other == own).count() == 1 {
            return stem(path);
        }
        let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
        names
            .map(|part| part.as_os_str().to_string_lossy())
            .collect::<Vec<_>>()
            .join("__")
            .trim_end_matches(".yaml")
            .into()
    };
    paths.iter().zip(&stems).map(|pair| (paths.len() > 1).then(|| label(pair))).collect()
}

/// A file that is being written. The first error stops the writing, and is given when it is closed.
struct Stream<W> {
    file: OutputFile,
    writer: io::Result<W>,
}

type Handle = BufWriter<File>;

impl<W> Stream<W> {
    fn open(
        path: Option<PathBuf>,
        begin: impl FnOnce(Handle) -> io::Result<W>,
    ) -> Result<Option<Self>, Error> {
        let Some(path) = path else { return Ok(None) };
        let file = OutputFile::create(&path)?;
        Ok(Some(Self { writer: file.handle().and_then(begin), file }))
    }

    fn write(stream: &mut Option<Self>, write: impl FnOnce(&mut W) -> io::Result<()>) {
        if let Some(stream) = stream
            && let Ok(Err(cause)) = stream.writer.as_mut().map(write)
        {
            stream.writer = Err(cause);
        }
    }

    fn close(stream: Option<Self>, end: impl FnOnce(W) -> io::Result<()>) -> Result<(), Error> {
        stream.map_or(Ok(()), |Self { file, writer }| {
            writer
                .and_then(end)
                .map_err(|cause| Error::in_file(file.path(), format!("cannot write: {cause}")))?;
            file.finish()
        })
    }
}

pub struct Recorder<'a> {
    trace: Option<Stream<TraceWriter<Handle>>>,
    kinds: &'a [String],
    vcd: Option<Stream<VcdWriter<Handle>>>,
    serial: Option<Stream<Handle>>,
    pgn: Option<PathBuf>,
    name: String,
}

impl<'a> Recorder<'a> {
    pub fn open(
        outputs: &'a Outputs,
        label: Option<&str>,
        scenario: &Scenario,
        against: Option<&Path>,
    ) -> Result<Self, Error> {
        let path = |given: &Option<PathBuf>, extension: &str| {
            let inside = |folder: &PathBuf, label: &str| folder.join(format!("{label}.{extension}"));
            given.as_ref().map(|given| match label {
                Some(label) => inside(given, label),
                // A folder stays a folder when its scenarios dwindle to one.
                None if given.is_dir() => {
                    inside(given, &scenario.path().file_stem().unwrap_or_default().to_string_lossy())
                }
                None => given.clone(),
            })
        };
        if outputs.pgn.is_some() && label.is_none() && !scenario.setup.engine {
            return Err(Error::in_file(
                scenario.path(),
                "--pgn writes the engine's game, and the engine is off",
            ));
        }
        let paths = [
            path(&outputs.trace, "jsonl"),
            path(&outputs.vcd, "vcd"),
            path(&outputs.serial_log, "log"),
            path(&outputs.pgn, "pgn"),
        ];
        for output in paths.iter().flatten() {
            refuse_to_replace(output, scenario.inputs().into_iter().chain(against.map(Into::into)))?;
        }
        let ([trace, vcd, serial, pgn], board) = (paths, &scenario.board);
        Ok(Self {
            trace: Stream::open(trace, |file| TraceWriter::new(file, "simulation", Some(board.to_json())))?,
            kinds: &outputs.trace_only,
            vcd: Stream::open(vcd, |file| VcdWriter::new(file, board.wires.iter().map(|wire| &wire.name)))?,
            serial: Stream::open(serial, Ok)?,
            pgn,
            name: scenario.name.clone(),
        })
    }

    pub fn push(&mut self, event: &Event) {
        if self.kinds.is_empty() || self.kinds.iter().any(|kind| kind == kind_name(&event.kind)) {
            Stream::write(&mut self.trace, |trace| trace.push(event));
        }
        Stream::write(&mut self.vcd, |vcd| vcd.push(event));
        if let EventKind::Serial { from: Party::Board, bytes } = &event.kind {
            Stream::write(&mut self.serial, |log| log.write_all(bytes));
        }
    }

    pub fn close(self, simulation: &Simulation) -> Result<(), Error> {
        Stream::close(self.trace, |trace| trace.finish()?.flush())?;
        Stream::close(self.vcd, |vcd| vcd.finish(simulation.now()))?;
        Stream::close(self.serial, |mut log| log.flush())?;
        match (self.pgn, simulation.engine()) {
            (Some(path), Some(engine)) => {
                write_file(&path, pgn::write(engine.game(), &[("Event", &self.name)]))
            }
            _ => Ok(()),
        }
    }
}
