//! Bounded reads, and writes that never leave half a file over a good one.

use super::{Error, Source};
use std::{
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
};
use tempfile::TempPath;

/// Reads a whole file of at most `limit_mb` megabytes.
pub fn read_bytes(path: &Path, limit_mb: u64) -> Result<Vec<u8>, Error> {
    let limit = limit_mb << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::in_file(path, cause))?;
    if bytes.len() as u64 > limit {
        return Err(Error::in_file(path, format!("larger than the limit of {limit_mb} MB")));
    }
    Ok(bytes)
}

impl Source {
    /// Reads UTF-8 text, or the UTF-16 that a byte order mark announces.
    pub fn read(path: &Path, limit_mb: u64) -> Result<Arc<Self>, Error> {
        let bytes = read_bytes(path, limit_mb)?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Self::new(path, text.replace("\r\n", "\n").replace('\r', "\n"));
        if malformed {
            let before = source.text.split('\u{fffd}').next().unwrap_or_default();
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
            let place = source.place(before.matches('\n').count() + 1, column);
            return Err(place.error("this is not UTF-8 text").help("save the file as UTF-8"));
        }
        Ok(source)
    }
}

/// A file that takes the place of its path only when [`finish`](Self::finish)ed.
pub struct OutputFile {
    path: PathBuf,
    writer: BufWriter<File>,
    draft: Option<TempPath>,
}

impl OutputFile {
    /// Makes the folders on the way too.
    pub fn create(path: &Path) -> Result<Self, Error> {
        Self::open(path).map_err(|cause| Error::in_file(path, format!("cannot write: {cause}")))
    }

    fn open(path: &Path) -> io::Result<Self> {
        // A device or pipe, such as /dev/stdout, must be written, not replaced.
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return Ok(Self { path: path.into(), writer: BufWriter::new(File::create(path)?), draft: None });
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let draft = tempfile::Builder::new().prefix(".hallsim").make_in(folder, |at| File::create_new(at))?;
        let (file, draft) = draft.into_parts();
        Ok(Self { path, writer: BufWriter::with_capacity(1 << 16, file), draft: Some(draft) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For a writer that wants to own what it writes to. Flush it before finishing.
    pub fn handle(&self) -> io::Result<BufWriter<File>> {
        Ok(BufWriter::with_capacity(self.writer.capacity(), self.writer.get_ref().try_clone()?))
    }

    pub fn finish(mut self) -> Result<(), Error> {
        let flushed = self.writer.flush();
        drop(self.writer);
        flushed
            .and_then(|()| self.draft.map_or(Ok(()), |draft| Ok(draft.persist(&self.path)?)))
            .map_err(|cause| Error::in_file(&self.path, format!("cannot write: {cause}")))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Replaces a file whole, or not at all.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut file = OutputFile::create(path)?;
    file.write_all(contents.as_ref()).map_err(|cause| Error::in_file(path, cause))?;
    file.finish()
}

/// Refuses an output that is one of the files that it is made from, under any spelling.
pub fn refuse_to_replace(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    let mut inputs = inputs.into_iter().flat_map(fs::canonicalize);
    if fs::canonicalize(output).is_ok_and(|output| inputs.any(|input| input == output)) {
        return Err(Error::in_file(output, "this is an input, and the output would replace it")
            .help("give the output another name"));
    }
    Ok(())
}
