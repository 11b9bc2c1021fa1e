//! Bytes to blocks of text: decompression, decoding, and cutting at the ends of lines.

mod block;
mod files;

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Problem, ReadError};
use block::{BLOCK_BYTES, line_end};
pub(crate) use block::{Block, count_lines, offset};
pub use files::files;
pub(crate) use files::{TICK, is_stdin, open};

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
pub(crate) fn blocks(
    bytes: Bytes,
    encoding: Option<&str>,
    live: bool,
) -> Result<Blocks, ReadError> {
    let find = |label: &str| {
        let unknown = || Problem::Options(format!("there is no encoding called `{label}`"));
        Encoding::for_label(label.replace("latin-", "latin").as_bytes()).ok_or_else(unknown)
    };
    let encoding = encoding.map(find).transpose()?;
    let (sender, full) = sync_channel(4 * rayon::current_num_threads());
    let (spent, spare) = sync_channel::<String>(8 * rayon::current_num_threads());
    let send_all = move |send: &dyn Fn(Block) -> bool| -> Result<(), ReadError> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true).strip_bom(true);
        let text = decoder.utf8_passthru(encoding.is_none()).build(decompress(bytes)?);
        let mut cutter = Cutter { text, rest: Vec::new(), line: 1, live, ends_lines_with_cr: None };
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
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Problem::Encoding.at(line + count_lines(valid))
        })?;
        Ok(Block { text, line, last })
    }
}
