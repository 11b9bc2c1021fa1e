//! What the formats that are not text share. Each is read by a library, from a file that can seek.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Seek};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use super::{parquet, waves::fst, xlsx};
use crate::batch::Batch;
use crate::pipeline::Receiver;
use crate::source::{self, Bytes};
use crate::{Format, Layout, Problem, ReadError, ReadOptions};

/// The format whose files start with these four bytes.
pub(crate) fn format_of(magic: &[u8]) -> Result<Option<Format>, Problem> {
    match magic {
        b"PAR1" => Ok(Some(Format::Parquet)),
        b"PK\x03\x04" => Ok(Some(Format::Xlsx)),
        // The type of the first block, and the start of its 64-bit length.
        [0 | 254, 0, 0, 0] => Ok(Some(Format::Fst)),
        [0xd0, 0xcf, 0x11, 0xe0] => Err(Problem::malformed(
            "this is an xls workbook, or one with a password; save it as plain xlsx or CSV",
        )),
        _ => Ok(None),
    }
}

/// Collects rows and passes them on in batches.
pub(crate) struct Rows<'a> {
    pub batch: Batch,
    pub receiver: &'a mut dyn Receiver,
}

impl Rows<'_> {
    pub fn pass_on(&mut self) -> Result<(), ReadError> {
        self.receiver.batch(&mut self.batch)
    }
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::Malformed(format!("the file is damaged or cut off: {cause}"))
}

pub(crate) fn read(
    format: Format,
    path: &Path,
    mut bytes: Bytes,
    options: &ReadOptions,
    rows: &mut Rows,
) -> Result<Layout, ReadError> {
    let file = if !source::is_stdin(path) && path.is_file() {
        File::open(path)?
    } else {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut bytes, &mut copy)?;
        copy.rewind()?;
        copy
    };
    let layout = without_panics(|| match format {
        Format::Parquet => parquet::read(file, options, rows),
        Format::Xlsx => xlsx::read(file, options, rows),
        _ => fst::read(file, options, rows).map(|()| Layout::default()),
    })?;
    rows.pass_on()?;
    Ok(Layout { format: Some(format), ..layout })
}

/// These libraries panic on some damaged files. That is an error like any other, and prints nothing.
fn without_panics<T>(read: impl FnOnce() -> Result<T, ReadError>) -> Result<T, ReadError> {
    thread_local!(static IS_CAUGHT: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CAUGHT.get() {
                report(panic);
            }
        }));
    });
    IS_CAUGHT.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    IS_CAUGHT.set(false);
    result.unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(damaged(text.unwrap_or("its parts do not agree")).into())
    })
}
