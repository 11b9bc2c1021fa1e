//! Paths to bytes: directories, standard input, and files that grow.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::{thread, time::Duration};

use super::Bytes;
use crate::ReadError;

/// How often a followed file is looked at, and a silent one reported.
pub(crate) const TICK: Duration = Duration::from_millis(50);

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == "-"
}

/// The files among and under the paths; those of a directory by name, without hidden ones.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, ReadError> {
    let mut found = Vec::new();
    for path in paths {
        if is_stdin(path) || !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let located = |error| ReadError::from(error).in_file(&path.to_string_lossy());
        let entries = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut inside: Vec<PathBuf> = (entries.map_err(located)?.iter())
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with(['.', '_']))
            .map(fs::DirEntry::path)
            // A link to a directory may lead back up.
            .filter(|path| !(path.is_symlink() && path.is_dir()))
            .collect();
        inside.sort();
        found.extend(files(&inside)?);
    }
    Ok(found)
}

/// A file's bytes. Those of a followed file end only when it is rotated.
pub(crate) fn open(path: &Path, follow: bool) -> io::Result<Bytes> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path)?;
    if follow && file.metadata()?.is_file() {
        return Ok(Box::new(Growing { file, path: path.to_owned() }));
    }
    Ok(Box::new(file))
}

/// A file that waits for more at its end, until its path leads to another or it is truncated.
struct Growing {
    file: File,
    path: PathBuf,
}

impl Growing {
    fn is_rotated(&mut self) -> io::Result<bool> {
        // Until the new file has content, the writer may still be using the old one.
        let Ok(named) = fs::metadata(&self.path) else { return Ok(false) };
        let held = same_file::Handle::from_file(self.file.try_clone()?)?;
        Ok(match same_file::Handle::from_path(&self.path) {
            Ok(handle) if handle == held => named.len() < self.file.stream_position()?,
            Ok(_) => named.len() > 0,
            Err(_) => false,
        })
    }
}

impl Read for Growing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // Asked first, so that what was written just before a rotation is still read.
            let rotated = self.is_rotated()?;
            let count = self.file.read(buffer)?;
            if count > 0 || rotated || buffer.is_empty() {
                return Ok(count);
            }
            thread::sleep(TICK / 2);
        }
    }
}
