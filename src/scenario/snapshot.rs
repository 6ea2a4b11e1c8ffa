//! Snapshots, in insta's file format, so that `hallsim run` and `cargo test` check the same files.

use super::{diagram, inbox::escaped};
use crate::{
    input::{Error, Source, printable, write_file, yaml::scalar},
    simulation::Simulation,
};
use std::path::{Path, PathBuf};

/// What to do with a snapshot when it is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Snapshots {
    /// Fail unless it is the accepted one.
    #[default]
    Check,
    /// Accept it.
    Update,
    /// Only keep it, for the caller to judge.
    Collect,
}

/// The pieces, sensors and LEDs at a `snapshot` step, and the serial text since the one before.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// The folder of the accepted snapshot.
    pub folder: PathBuf,
    /// Its file's name, without `.snap`.
    pub name: String,
    /// What was seen.
    pub text: String,
}

impl Snapshot {
    /// The folder is `snapshots`, beside the nearest folder called `scenarios`, or else beside the scenario.
    pub(super) fn take(scenario: &Path, name: &str, simulation: &Simulation, serial: &[u8]) -> Self {
        let path = scenario.canonicalize().unwrap_or_else(|_| scenario.into()).with_extension("");
        let root = path.ancestors().skip(1).find(|folder| folder.ends_with("scenarios"));
        let below = root.or(path.parent()).and_then(|root| path.strip_prefix(root).ok()).unwrap_or(&path);
        let folder = root.unwrap_or(&path).with_file_name("snapshots");
        let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
        let parts: Vec<_> = below.iter().map(|part| part.to_string_lossy()).chain([name.into()]).collect();
        let mut lines = diagram::lines(simulation);
        lines[0].replace_range(..1, "#");
        lines.extend(diagram::lit(simulation).iter().map(|group| format!("lit     {}", printable(group))));
        lines.extend(
            serial
                .split_inclusive(|&byte| byte == b'\n')
                .map(|line| format!("serial  \"{}\"", escaped(line))),
        );
        Self {
            folder: folder.strip_prefix(here).map_or_else(|_| folder.clone(), Into::into),
            name: parts.join("__"),
            text: lines.join("\n"),
        }
    }

    /// Gives what is wrong, and a diff, unless it is the accepted one or may become it.
    pub(super) fn judge(&self, mode: Snapshots, scenario: &Path) -> Result<Option<(String, String)>, Error> {
        if mode == Snapshots::Collect {
            return Ok(None);
        }
        let path = self.folder.join(format!("{}.snap", self.name));
        let accepted = if path.exists() { Some(Source::read(&path, 16)?) } else { None };
        let body = accepted
            .as_ref()
            .map(|file| file.text.split_once("\n---\n").map_or(&*file.text, |(_, body)| body).trim());
        if body == Some(&self.text) {
            return Ok(None);
        }
        if mode == Snapshots::Update {
            let source = scalar(&scenario.file_name().unwrap_or_default().to_string_lossy());
            return write_file(&path, format!("---\nsource: {source}\n---\n{}\n", self.text)).map(|()| None);
        }
        let (old, new) = (format!("{}\n", body.unwrap_or_default()), format!("{}\n", self.text));
        let diff = similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header("accepted", "this run")
            .to_string();
        Ok(Some(match body {
            Some(_) => (
                format!(
                    "the snapshot differs from {}; if it is right, accept it with --update",
                    path.display()
                ),
                diff,
            ),
            None => (
                format!(
                    "there is no accepted snapshot {}; if this one is right, accept it with --update",
                    path.display()
                ),
                new.lines().skip(diagram::HEIGHT).collect::<Vec<_>>().join("\n"),
            ),
        }))
    }
}
