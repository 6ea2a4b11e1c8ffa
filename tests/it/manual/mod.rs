//! The README and `docs/`: every example runs, and every link leads somewhere.

mod commands;
#[cfg(target_os = "linux")]
mod examples;
mod links;

use crate::support::project;
use std::{fs, path::PathBuf};

struct Page {
    /// From the project's root.
    path: PathBuf,
    text: String,
}

fn pages() -> Vec<Page> {
    let root = project("");
    let docs = walkdir::WalkDir::new(project("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let files = docs.chain([project("README.md"), project("CHANGELOG.md")]);
    files
        .filter(|file| file.extension().is_some_and(|extension| extension == "md"))
        .map(|file| Page {
            text: fs::read_to_string(&file).unwrap(),
            path: file.strip_prefix(&root).unwrap().into(),
        })
        .collect()
}

impl Page {
    /// What stands between fences, with its language, and the line that it begins on.
    fn blocks(&self) -> impl Iterator<Item = (&str, &str, usize)> {
        self.text.split("```").skip(1).step_by(2).map(|block| {
            let offset = block.as_ptr().addr() - self.text.as_ptr().addr();
            let (language, body) = block.split_once('\n').unwrap();
            (language, body, self.text[..offset].lines().count())
        })
    }

    fn prose(&self) -> String {
        self.text.split("```").step_by(2).collect()
    }
}
