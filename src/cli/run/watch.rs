//! `run --watch`.

use super::{Outcome, Run};
use crate::scenario;
use anstream::println;
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

const POLL: Duration = Duration::from_millis(100);

pub fn forever(run: &Run) -> Outcome {
    // A file stays watched even once the scenario that named it can no longer be read.
    let mut inputs: BTreeSet<PathBuf> =
        run.changes.board.iter().chain(&run.changes.firmware).cloned().collect();
    loop {
        let mut seen = stamps(run, &inputs);
        match run.once() {
            Ok(reports) => {
                let new: BTreeSet<PathBuf> = reports.into_iter().flat_map(|report| report.inputs).collect();
                seen.extend(new.difference(&inputs).map(stamp));
                inputs.extend(new);
            }
            Err(error) => eprintln!("error: {error}"),
        }
        println!("watching for changes; Ctrl-C stops");
        while stamps(run, &inputs) == seen {
            std::thread::sleep(POLL);
        }
        // A compiler writes its image in several goes.
        while std::mem::replace(&mut seen, stamps(run, &inputs)) != seen {
            std::thread::sleep(POLL);
        }
    }
}

type Stamp = (PathBuf, Option<(SystemTime, u64)>);

fn stamp(path: impl AsRef<Path>) -> Stamp {
    let path = path.as_ref();
    (path.into(), path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len()))))
}

fn stamps(run: &Run, inputs: &BTreeSet<PathBuf>) -> BTreeSet<Stamp> {
    scenario::find(&run.paths).unwrap_or_default().iter().chain(inputs).map(stamp).collect()
}
