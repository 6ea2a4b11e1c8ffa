//! Paths inside a file that is written again in another folder.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

/// How the file at `file` should spell `target`. Neither need exist yet.
pub fn seen_from(file: &Path, target: &Path) -> String {
    let (file, target) = (resolved(file), resolved(target));
    let folder = file.parent().unwrap_or(&file);
    let shared = folder.components().zip(target.components()).take_while(|(one, other)| one == other).count();
    if shared <= 1 {
        return target.display().to_string();
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Vec<_> =
        up.chain(target.components().skip(shared)).map(|part| part.as_os_str().to_string_lossy()).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}

/// Whether two files are in one folder.
pub fn beside(one: &Path, other: &Path) -> bool {
    resolved(one).parent() == resolved(other).parent()
}

/// Absolute, and free of links and `..` as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    let real = path.ancestors().find_map(|above| {
        let rest = path.strip_prefix(above).ok()?;
        Some(fs::canonicalize(above).ok()?.components().chain(rest.components()).collect())
    });
    real.unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_respelled_from_the_new_folder() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("boards")).unwrap();
        let target = root.path().join("boards/../build/sketch.elf");
        assert_eq!(seen_from(&root.path().join("out/new/b.yaml"), &target), "../../build/sketch.elf");
        assert_eq!(seen_from(&root.path().join("b.yaml"), &target), "build/sketch.elf");
        assert_eq!(seen_from(&root.path().join("b.yaml"), root.path()), ".");
    }
}
