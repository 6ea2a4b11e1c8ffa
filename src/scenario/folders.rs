//! Finding scenario files.

use crate::input::{Error, yaml::is_yaml};
use std::{collections::BTreeSet, path::PathBuf};

/// The scenario files among `paths`, and in the folders among them, in a fixed order.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut found = Vec::new();
    for path in paths {
        let before = found.len();
        let wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name.eq_ignore_ascii_case("boards"))
        };
        for entry in walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(wanted)
        {
            let entry = entry.map_err(|fault| match (fault.path(), fault.io_error()) {
                (Some(path), Some(cause)) => Error::in_file(path, cause),
                _ => Error::new(fault.to_string()),
            })?;
            if !entry.file_type().is_dir() && (entry.depth() == 0 || is_yaml(entry.path())) {
                found.push(entry.into_path());
            }
        }
        if found.len() == before {
            return Err(Error::in_file(path, "no scenario files (*.yaml) in this folder"));
        }
    }
    let mut seen = BTreeSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(found)
}
