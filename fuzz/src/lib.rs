//! What the targets share.

use std::sync::LazyLock;

use tracelore::log::Log;
use tracelore::read::{Input, ReadError, ReadOptions};

/// A small log with times.
pub static LOG: LazyLock<Log> = LazyLock::new(|| {
    let table =
        "case,event,time\n1,a,10:00:00\n1,b,10:00:02\n2,b,10:00:03\n2,a,10:00:03\n2,c,11:00:00\n";
    read(table.as_bytes(), &ReadOptions::default()).unwrap().log
});

/// Reads bytes as a file that has no extension.
pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Input, ReadError> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("log");
    std::fs::write(&path, bytes)?;
    tracelore::read::read(&[path], options)
}
