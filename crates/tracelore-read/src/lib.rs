//! Files to traces.
//!
//! [`read`] gives a whole [`Log`](tracelore_log::Log); [`stream`] hands rows to a [`Sink`] in flat
//! memory. Both see the same rows, because every format goes the same way: a file is cut into
//! blocks of text, a parser turns each block into a batch of rows (on all threads where blocks are
//! independent), and the batches are settled in order: their times, names and filters.
//!
//! A [`Table`] in memory takes the same way through [`Draft::of_table`], and a [`Survey`] joins the
//! drafts of a log that is read in partitions.
//!
//! ```
//! use tracelore_read::{ReadOptions, read};
//!
//! let file = tempfile::NamedTempFile::new()?;
//! std::fs::write(&file, "case,event,time\n7,ship,2.5\n7,pay,1\n")?;
//! let log = read(&[file.path().into()], &ReadOptions::default())?.log;
//! assert_eq!(log.alphabet().label(log.trace(0).letters()[0]), "pay");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod collect;
mod columns;
mod detect;
mod error;
mod formats;
pub mod limits;
mod naming;
mod options;
mod partition;
mod pipeline;
mod reader;
mod source;
mod split;
mod stream;
mod summary;
mod table;
mod templates;
mod time;
mod write;

pub use collect::{Draft, Input, read};
pub use error::{Problem, ReadError};
pub use formats::{Format, raw::CaseHint};
pub use options::{Layout, ReadOptions, Transitions};
pub use partition::Survey;
pub use reader::Reading;
pub use source::files;
pub use stream::{Row, Sink, Source, Step, TraceEnd, follow, stream};
pub use summary::Summary;
pub use table::{Table, TimeKind};
pub use time::parse_duration;
pub use write::{write_csv, write_json_lines};
