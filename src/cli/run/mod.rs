//! `hallsim run`: scenario files, in parallel.

mod junit;
mod outputs;
mod page;
mod summary;
mod watch;

use super::{Force, Outcome, traces::Leniency};
use crate::{
    analysis::traces::{Digest, compare},
    events::{Event, Finding},
    host::Session,
    host::gdb::Debugger,
    input::{Error, printable, yaml::Node},
    output::{Outputs, eprintln, println},
    report::{Command, Coverage, Page, Replay, annotate, annotate_error},
    scenario::{self, Overrides, Scenario, Snapshot, Snapshots, Verdict},
    trace::ScanProbe,
    units::Time,
};
use junit::Junit;
use outputs::{Files, Recorder};
use rayon::iter::{ParallelBridge, ParallelIterator};
use std::{
    collections::BTreeMap,
    num::NonZero,
    path::{Path, PathBuf},
    str::FromStr,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

#[derive(clap::Args)]
#[command(mut_group("Leniency", |options| options.requires("against")))]
pub struct Run {
    /// Scenario files, and folders of them (a folder called `boards` is skipped)
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a page that shows each failure, with a replay
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write which lines of the firmware ran, as LCOV
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Accept the snapshots as they come out
    #[arg(long)]
    update: bool,
    /// How many scenarios to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Run only one part of the scenarios, such as the second of eight
    #[arg(long, value_name = "2/8")]
    shard: Option<Shard>,
    /// Run again whenever a scenario, its board or its firmware changes
    #[arg(long)]
    watch: bool,
    /// Wait for avr-gdb on this port of the loopback address; 0 picks a free one
    #[arg(long, value_name = "PORT")]
    gdb: Option<u16>,
    /// Run on the real board at this serial port, and say what to move
    #[arg(long, help_heading = "On a real board")]
    #[arg(conflicts_with_all = ["update", "jobs", "watch", "gdb", "against", "trace_only", "vcd", "serial_log", "pgn", "coverage"])]
    port: Option<String>,
    /// The port's speed [default: the board's]
    #[arg(long, requires = "port", help_heading = "On a real board", value_parser = clap::value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// Fail unless the run means the same as this trace, as `compare` judges
    #[arg(long, value_name = "TRACE", help_heading = "Comparing")]
    against: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Comparing")]
    leniency: Leniency,
    #[command(flatten)]
    files: Files,
}

/// The options that override a scenario's own keys.
#[derive(clap::Args, Clone)]
pub struct Changes {
    /// A board file, in place of the scenario's board
    #[arg(long, value_name = "FILE")]
    pub board: Option<PathBuf>,
    /// An .elf or .hex image, in place of the board's firmware
    #[arg(long, value_name = "FILE")]
    pub firmware: Option<PathBuf>,
    /// In place of the scenario's seed
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl Changes {
    pub fn overrides(&self) -> Result<Overrides, Error> {
        let board = self.board.as_deref().map(Node::read).transpose()?;
        Ok(Overrides { board, firmware: self.firmware.clone(), seed: self.seed, pty: false })
    }

    /// A scenario's path and these options, as they would be typed.
    fn arguments(&self, scenario: &Path) -> String {
        let quoted = |path: &Path| {
            let text = path.to_string_lossy();
            shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
        };
        let mut words = vec![quoted(scenario)];
        words.extend(self.board.as_deref().map(|path| format!("--board {}", quoted(path))));
        words.extend(self.firmware.as_deref().map(|path| format!("--firmware {}", quoted(path))));
        words.extend(self.seed.map(|seed| format!("--seed {seed}")));
        words.join(" ")
    }
}

#[derive(Clone, Copy)]
struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(part, count)| part.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((part @ 1.., count)) if part <= count => Ok(Self { index: part - 1, count }),
            _ => Err("write the part and the number of parts, from 1/N to N/N"),
        }
    }
}

/// What came of one scenario file.
struct Report {
    path: PathBuf,
    name: String,
    verdict: Verdict,
    findings: Vec<Finding>,
    /// What a pass does not show: that nothing was checked, or that a square has no sensor.
    caveats: Vec<String>,
    /// What a real board could not be asked. With any, the run is no pass.
    unchecked: Vec<String>,
    memory: Option<crate::mcu::MemoryUse>,
    standard_error: Vec<String>,
    /// The files of the snapshots that it took.
    snapshots: Vec<PathBuf>,
    simulated: Time,
    took: Duration,
    /// The files, beside its own, that it was made from.
    inputs: Vec<PathBuf>,
    /// Of a failure, for the page.
    replay: Option<Replay>,
    /// The lines that mark a failure on GitHub.
    annotations: Vec<String>,
}

impl Run {
    pub fn run(self) -> Outcome {
        if self.watch { watch::forever(&self) } else { self.once().map(|reports| summary::status(&reports)) }
    }

    fn once(&self) -> Result<Vec<Report>, Error> {
        let outputs = self.force.outputs();
        outputs.protect(&self.paths).protect(&self.against);
        outputs.protect(&self.changes.board).protect(&self.changes.firmware);
        let junit = self.junit.as_deref().map(|path| Junit::begin(&outputs, path)).transpose()?;
        let page = self.html.as_deref().map(|path| Page::begin(&outputs, path, Command::Run)).transpose()?;
        let coverage = self.coverage.as_deref().map(|path| Coverage::begin(&outputs, path)).transpose()?;
        let mut reports = self.run_all(&outputs, coverage.as_ref());
        let mut written = junit.map_or(Ok(()), |junit| junit.finish(&reports));
        if let Some(page) = page {
            let contents = reports.as_deref_mut().map(page::contents);
            written = written.and(page.finish(contents.as_ref().map_err(|error| &**error)));
        }
        if let Some(coverage) = coverage.filter(|_| reports.is_ok()) {
            let lines = coverage.finish();
            written =
                written.and(lines.map(|lines| lines.iter().for_each(|line| println!("{}", printable(line)))));
        }
        reports.and_then(|reports| written.map(|()| reports))
    }

    fn run_all(&self, outputs: &Outputs, coverage: Option<&Coverage>) -> Result<Vec<Report>, Error> {
        let began = Instant::now();
        let overrides = self.changes.overrides()?;
        let all = scenario::find(&self.paths)?;
        if self.gdb.is_some() && all.len() > 1 {
            return Err(Error::new(format!("--gdb debugs one scenario, and {} were found", all.len())));
        }
        outputs.protect(&all);
        if all.len() > 1 && self.files.any() {
            // One scenario's output may be the input of another, which runs later or in another shard.
            let scenarios = all.iter().flat_map(|path| Scenario::load_with(path, &overrides));
            outputs.protect(scenarios.flat_map(|scenario| scenario.inputs()).collect::<Vec<_>>());
        }
        let labels = outputs::labels(&all);
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 0, count: 1 });
        let chosen: Vec<_> = all.iter().zip(labels).skip(index).step_by(count).collect();
        // Results are printed in the files' order, each as soon as those before it are in.
        let results = Mutex::new((Vec::new(), BTreeMap::new()));
        let run = |(number, (path, label)): (usize, &(&PathBuf, Option<String>))| {
            let report = self.scenario(path, label.as_deref(), &overrides, outputs, coverage);
            let (printed, waiting) = &mut *results.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(number, report);
            while let Some(report) = waiting.remove(&printed.len()) {
                summary::print_one(&report);
                printed.push(report);
            }
        };
        let cores = || std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        let jobs = if self.port.is_some() { 1 } else { self.jobs.unwrap_or_else(cores).get() };
        match jobs.min(chosen.len()) {
            0 | 1 => chosen.iter().enumerate().for_each(run),
            jobs => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
                let pool = pool.map_err(|cause| Error::new(format!("cannot start {jobs} jobs: {cause}")))?;
                pool.install(|| chosen.iter().enumerate().par_bridge().for_each(run));
            }
        }
        let (reports, _) = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        if self.port.is_none() {
            summary::print_unused_snapshots(&reports);
        }
        summary::print_totals(&reports, began.elapsed(), self.port.is_none());
        Ok(reports)
    }

    fn scenario(
        &self,
        path: &Path,
        label: Option<&str>,
        overrides: &Overrides,
        outputs: &Outputs,
        coverage: Option<&Coverage>,
    ) -> Report {
        let began = Instant::now();
        let mut report = Report {
            path: path.into(),
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            verdict: Verdict::Passed,
            findings: Vec::new(),
            caveats: Vec::new(),
            unchecked: Vec::new(),
            memory: None,
            standard_error: Vec::new(),
            snapshots: Vec::new(),
            simulated: Time::ZERO,
            took: Duration::ZERO,
            inputs: Vec::new(),
            replay: None,
            annotations: Vec::new(),
        };
        report.verdict =
            self.play(label, overrides, outputs, coverage, &mut report).unwrap_or_else(Verdict::Invalid);
        if let Verdict::Invalid(error) = &report.verdict {
            report.annotations = Vec::from_iter(annotate_error(error));
        }
        if let Verdict::Failed(failure) = &mut report.verdict {
            let arguments = self.changes.arguments(path);
            let port = self.port.as_ref().map(|port| format!(" --port {port}")).unwrap_or_default();
            failure.add("again", [format!("hallsim run {arguments}{port}")]);
            failure.add("watch", [format!("hallsim gui {arguments}")]);
        } else {
            report.replay = None;
        }
        report.took = began.elapsed();
        report
    }

    fn play(
        &self,
        label: Option<&str>,
        overrides: &Overrides,
        outputs: &Outputs,
        coverage: Option<&Coverage>,
        report: &mut Report,
    ) -> Result<Verdict, Error> {
        let mut scenario = Scenario::load_with(&report.path, overrides)?;
        (report.name, report.inputs) = (scenario.name.clone(), scenario.inputs());
        outputs.protect(&report.inputs);
        if let Some(port) = &self.port {
            let trace = self.files.claim_recording(outputs.protect([port]), label, &scenario)?;
            let (verdict, runner) = super::port::run::play(&scenario, port, self.baud, &trace)?;
            (report.caveats, report.simulated) = (summary::caveats(&runner, false), runner.simulation.now());
            report.unchecked = runner.person.unwrap_or_default().unchecked;
            return Ok(verdict);
        }
        scenario.check_runs_alone()?;
        let board = scenario.board.clone();
        let mut probe =
            (self.files.wants_trace() || self.against.is_some()).then(|| ScanProbe::new(&board)).flatten();
        let scanned = probe.as_ref().map(ScanProbe::squares).unwrap_or_default();
        scenario.setup.waveforms = self.files.wants_waveforms() || probe.is_some();
        let real = self.against.as_deref().map(|path| Digest::of_file(path, &board)).transpose()?;
        let mut digests =
            real.map(|real| [real, Digest::of_run(&board, scenario.setup.engine).scanning(scanned)]);
        let gdb = board.mcu().map(|mcu| mcu.chip.debugger());
        if self.gdb.is_some() && gdb.is_none() {
            return Err(Error::in_file(
                &report.path,
                "--gdb debugs an AVR or an RP2040, and this board has another controller",
            ));
        }
        let mut recorder = Recorder::open(&self.files, outputs, label, &scenario, scanned)?;
        let mut session = Session::start(scenario)?;
        if let Some((debugger, gdb)) = self.gdb.map(Debugger::listen).transpose()?.zip(gdb) {
            eprintln!(
                "waiting for a debugger: {gdb} FIRMWARE.elf -ex 'target remote {}'",
                debugger.address()
            );
            session.add(debugger);
        }
        session.runner.snapshot_mode = if self.update { Snapshots::Update } else { Snapshots::Check };
        if coverage.is_some() {
            session.runner.simulation.record_coverage();
        }
        let mut record = |event: &Event| {
            recorder.push(event);
            digests.iter_mut().for_each(|[_, simulated]| simulated.push(event));
        };
        let sink = &mut |event: &Event| {
            probe.iter_mut().flat_map(|probe| probe.push(event)).for_each(|scan| record(&scan));
            record(event);
        };
        let verdict = if self.html.is_some() {
            let (verdict, replay) = Replay::record(&mut session, sink);
            report.replay = Some(replay);
            verdict
        } else {
            session.finish(sink)
        };
        probe.into_iter().flat_map(ScanProbe::finish).for_each(|scan| record(&scan));
        let simulation = &session.runner.simulation;
        (report.findings, report.simulated) = (simulation.findings().to_vec(), simulation.now());
        report.memory = summary::memory_use(&session.runner);
        report.caveats = summary::caveats(&session.runner, self.against.is_some());
        report.standard_error = session.runner.standard_error();
        coverage.inspect(|coverage| coverage.add(simulation));
        if let Verdict::Failed(failure) = &verdict {
            report.annotations = annotate(failure, Some(simulation));
        }
        recorder.close(&mut session)?;
        if !matches!(verdict, Verdict::Passed) {
            return Ok(verdict);
        }
        digests.iter_mut().for_each(|[_, simulated]| simulated.watch_until(report.simulated));
        let comparison = digests.map(|digests| compare(digests, &self.leniency.options())).transpose()?;
        if let Some(comparison) = comparison.filter(|comparison| !comparison.passes()) {
            let mut failure =
                session.runner.objection("the run differs from the trace given with --against".into());
            failure.add("comparison", comparison.to_string().lines());
            report.annotations = annotate(&failure, None);
            return Ok(Verdict::Failed(Box::new(failure)));
        }
        if self.update {
            session.runner.snapshots.iter().try_for_each(Snapshot::accept)?;
        }
        report.snapshots = session.runner.snapshots.iter().map(Snapshot::file).collect();
        Ok(verdict)
    }
}
