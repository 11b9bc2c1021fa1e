//! The model file: versioned JSON.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tracelore_log::Time;

use crate::Model;

const FORMAT: &str = "tracelore-model";
/// Raise it when a file of this version could be misread, and migrate the older ones.
const VERSION: u32 = 1;

/// A file could not be written, or is not a model.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// It is damaged, or something else.
    #[error("{name}: {problem}")]
    Content {
        /// The file.
        name: String,
        /// What is wrong, and where.
        problem: String,
    },
}

#[derive(Serialize)]
struct Versioned<'a> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    model: &'a Model,
}

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u32>,
}

impl Model {
    /// The text of its file.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        let mut serializer = serde_json::Serializer::with_formatter(&mut json, Outline::default());
        let versioned = Versioned { format: FORMAT, version: VERSION, model: self };
        versioned.serialize(&mut serializer).expect("a model is plain data");
        String::from_utf8(json).expect("JSON is UTF-8") + "\n"
    }

    /// Reads the text of a model file. `name` stands for it in errors.
    pub fn from_json(json: &[u8], name: &str) -> Result<Self, FileError> {
        let refuse = |problem: String| FileError::Content { name: name.to_owned(), problem };
        let damaged = |error: serde_json::Error| {
            refuse(format!("not a model file, or a damaged one: {error}"))
        };
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let header: Header = serde_json::from_slice(json).map_err(damaged)?;
        match (header.format.as_deref(), header.version) {
            (Some(FORMAT), Some(VERSION)) => {}
            (Some(FORMAT), Some(version)) => {
                return Err(refuse(format!(
                    "the model has format version {version}, and this tracelore reads version {VERSION}; upgrade tracelore"
                )));
            }
            _ => {
                return Err(refuse(
                    "not a model file; `tracelore learn -o FILE` writes one".into(),
                ));
            }
        }
        let model: Model = serde_json::from_slice(json).map_err(damaged)?;
        if model.clock.is_some_and(|clock| clock.decimals > Time::MAX_DECIMALS) {
            return Err(refuse("the model is damaged: its clock has too many decimals".into()));
        }
        model.checks.validate().map_err(|error| refuse(error.to_string()))?;
        Ok(model)
    }

    /// Writes its file. If that fails, a file already there is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        write_atomically(path.as_ref(), self.to_json().as_bytes())
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let json = fs::read(path).map_err(|cause| FileError::Io { path: path.into(), cause })?;
        Self::from_json(&json, &path.display().to_string())
    }
}

/// Replaces a file in one step, so that nobody ever sees half of it.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<(), FileError> {
    let write = || {
        // A link stays a link, and a device or pipe such as /dev/stdout is not replaced.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return fs::write(path, content);
        }
        let mut file = atomic_write_file::AtomicWriteFile::open(target)?;
        file.write_all(content)?;
        file.commit()
    };
    write().map_err(|cause| FileError::Io { path: path.into(), cause })
}

/// Gives the first three levels a line for each item and keeps deeper ones on that line, so that
/// the file is readable without being mostly indentation.
#[derive(Default)]
struct Outline {
    depth: usize,
    has_items: bool,
}

impl Outline {
    const LEVELS: usize = 3;

    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &str) -> io::Result<()> {
        (self.depth, self.has_items) = (self.depth + 1, false);
        out.write_all(bracket.as_bytes())
    }

    fn item(&mut self, out: &mut (impl Write + ?Sized), is_first: bool) -> io::Result<()> {
        out.write_all(if is_first { b"" } else { b"," })?;
        if self.depth <= Self::LEVELS { write!(out, "\n{:1$}", "", 2 * self.depth) } else { Ok(()) }
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &str) -> io::Result<()> {
        self.depth -= 1;
        if self.has_items && self.depth < Self::LEVELS {
            write!(out, "\n{:1$}", "", 2 * self.depth)?;
        }
        out.write_all(bracket.as_bytes())
    }
}

impl serde_json::ser::Formatter for Outline {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, "[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn end_array_value<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.has_items = true;
        Ok(())
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, "]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, "{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if self.depth <= Self::LEVELS { b": " } else { b":" })
    }

    fn end_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.end_array_value(out)
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, "}")
    }
}
