//! Paths to blocks of text: directories, decompression, decoding, and files that grow.

use std::{
    borrow::Cow,
    fs::{self, File},
    io::{self, Cursor, Read, Seek},
    path::{Path, PathBuf},
    sync::LazyLock,
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread,
    time::Duration,
};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;

use crate::{Problem, ReadError, ReadOptions};

/// Small enough to stay in a core's cache, large enough that handing it over costs nothing.
const BLOCK_BYTES: usize = 256 << 10;
/// How often a followed file is looked at, and a silent one reported.
pub(crate) const TICK: Duration = Duration::from_millis(50);

pub(crate) type Bytes = Box<dyn Read + Send>;

/// The ends of the thread that cuts a file into blocks.
pub(crate) struct Blocks {
    pub full: Receiver<Result<Block, ReadError>>,
    spent: SyncSender<String>,
}

impl Blocks {
    /// Offers the memory of a block for a later one.
    pub fn give_back(&self, text: String) {
        let _ = self.spent.try_send(text);
    }
}

/// Some text of a file. It ends with a line, unless a line is longer than a block.
#[derive(Clone, Default)]
pub(crate) struct Block {
    pub text: String,
    /// The line on which it starts.
    pub line: u64,
    /// Whether the file ends with it.
    pub last: bool,
}

impl Block {
    /// Drops the first bytes.
    pub fn advance(&mut self, bytes: usize) {
        if bytes < self.text.len() {
            self.line += count_lines(&self.text.as_bytes()[..bytes]);
        }
        self.text.drain(..bytes);
    }

    /// Adds the block that follows.
    pub fn append(&mut self, next: Block) {
        if self.text.is_empty() {
            *self = next;
        } else {
            self.text.push_str(&next.text);
            self.last = next.last;
        }
    }

    /// The block as several of the usual size.
    pub fn pieces(&self) -> impl Iterator<Item = Block> {
        let (mut rest, mut line) = (Some(&self.text[..]), self.line);
        std::iter::from_fn(move || {
            let text = rest.take()?;
            let mut end = text.floor_char_boundary(2 * BLOCK_BYTES);
            if end < text.len() {
                end = line_end(&text.as_bytes()[..end]).unwrap_or(end);
                rest = Some(&text[end..]);
            }
            let piece = Block { text: text[..end].into(), line, last: self.last && rest.is_none() };
            line += count_lines(piece.text.as_bytes());
            Some(piece)
        })
    }

    /// The block without the codes that colour a terminal.
    pub fn without_colours(&self) -> Cow<'_, Block> {
        static COLOUR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*[mK]").expect("it is valid"));
        match memchr::memchr(0x1b, self.text.as_bytes()) {
            None => Cow::Borrowed(self),
            Some(_) => {
                Cow::Owned(Block { text: COLOUR.replace_all(&self.text, "").into(), ..*self })
            }
        }
    }

    /// The text up to the end of its last whole line.
    pub fn whole_lines(&self) -> &str {
        let end = if self.last { Some(self.text.len()) } else { line_end(self.text.as_bytes()) };
        &self.text[..end.unwrap_or(0)]
    }

    /// The whole lines that are not blank, with their numbers, trimmed.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        let text = self.whole_lines();
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
        let lines = ends.map(move |end| text[std::mem::replace(&mut start, end)..end].trim_ascii());
        (self.line..).zip(lines).filter(|(_, line)| !line.is_empty())
    }
}

pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Where a part of a text starts in it.
#[inline]
pub(crate) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

fn line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', bytes).map(|at| at + 1)
}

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

/// The first four bytes, and all bytes.
pub(crate) fn peek(mut bytes: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(bytes))))
}

fn decompress(bytes: Bytes) -> io::Result<Bytes> {
    let (magic, bytes) = peek(bytes)?;
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
        [0x28, 0xb5, 0x2f, 0xfd] => Box::new(zstd::Decoder::new(bytes)?),
        _ => bytes,
    })
}

/// Decompresses and decodes on a thread of its own. When `live`, lines are passed on as they come;
/// otherwise blocks are full, so that they are the same in every run.
pub(crate) fn blocks(bytes: Bytes, options: &ReadOptions, live: bool) -> Result<Blocks, ReadError> {
    let find = |label: &str| {
        let unknown = || Problem::Options(format!("there is no encoding called `{label}`"));
        Encoding::for_label(label.replace("latin-", "latin").as_bytes()).ok_or_else(unknown)
    };
    let earlier = options.earlier.encoding.as_deref().map(find).transpose()?;
    let encoding = options.layout.encoding.as_deref().map(find).transpose()?;
    let encoding = encoding.or(earlier.filter(|earlier| !earlier.is_ascii_compatible()));
    let (sender, full) = sync_channel(4 * rayon::current_num_threads());
    let (spent, spare) = sync_channel::<String>(8 * rayon::current_num_threads());
    let send_all = move |send: &dyn Fn(Block) -> bool| -> Result<(), ReadError> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true).strip_bom(true);
        let text = decoder.utf8_passthru(encoding.is_none()).build(decompress(bytes)?);
        let mut cutter =
            Cutter { text, rest: Vec::new(), line: 1, live, earlier, ends_lines_with_cr: None };
        loop {
            let block = cutter.next(spare.try_recv().unwrap_or_default().into_bytes())?;
            let last = block.last;
            if !send(block) || last {
                return Ok(());
            }
        }
    };
    thread::Builder::new().spawn(move || {
        if let Err(error) = send_all(&|block| sender.send(Ok(block)).is_ok()) {
            let _ = sender.send(Err(error));
        }
    })?;
    Ok(Blocks { full, spent })
}

struct Cutter<R> {
    text: R,
    rest: Vec<u8>,
    line: u64,
    live: bool,
    /// The encoding of an earlier log, which a new one in another format need not share.
    earlier: Option<&'static Encoding>,
    /// As old Macs and their spreadsheets do.
    ends_lines_with_cr: Option<bool>,
}

impl<R: Read> Cutter<R> {
    fn next(&mut self, mut bytes: Vec<u8>) -> Result<Block, ReadError> {
        bytes.resize(BLOCK_BYTES.max(2 * self.rest.len()), 0);
        let (mut filled, mut last) = (self.rest.len(), false);
        bytes[..filled].copy_from_slice(&self.rest);
        while filled < bytes.len() && !last {
            let count = match self.text.read(&mut bytes[filled..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            };
            (filled, last) = (filled + count, count == 0);
            if self.live && bytes[filled - count..filled].contains(&b'\n') {
                break;
            }
        }
        bytes.truncate(filled);
        if *self.ends_lines_with_cr.get_or_insert_with(|| {
            line_end(&bytes).is_none() && bytes[..filled.saturating_sub(1)].contains(&b'\r')
        }) {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        let last_character = || bytes.iter().rposition(|byte| byte & 0xc0 != 0x80);
        let end = line_end(&bytes).or_else(last_character).filter(|&end| end > 0 && !last);
        self.rest = bytes.split_off(end.unwrap_or(filled));
        let line = self.line;
        self.line += count_lines(&bytes);
        let text = match (String::from_utf8(bytes), self.earlier) {
            (Ok(text), _) => text,
            (Err(error), Some(earlier)) => earlier.decode(error.as_bytes()).0.into(),
            (Err(error), None) => {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                return Err(Problem::Encoding.at(line + count_lines(valid)));
            }
        };
        Ok(Block { text, line, last })
    }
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
