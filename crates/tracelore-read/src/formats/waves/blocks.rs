//! A look at the blocks of an FST file before its library reads them. That reserves memory for any
//! size that a block states, so a damaged one would end the process.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

const HEADER: u8 = 0;
const GEOMETRY: u8 = 3;
const HIERARCHIES: [u8; 2] = [4, 6];
const HIERARCHY_PACKED_TWICE: u8 = 7;
const CHANGES: [u8; 3] = [1, 5, 8];
/// A whole file in gzip, after its packed and unpacked lengths.
const WRAPPER: u8 = 254;
/// What a simulator was writing when it stopped.
const UNFINISHED: u8 = 255;
/// The most that zlib or LZ4 can shrink by.
const PACKING: u64 = 1032;

/// The file, unwrapped, if its blocks fit in it and state sizes that they could hold.
pub(super) fn checked(file: File) -> io::Result<BufReader<File>> {
    let mut file = BufReader::new(file);
    if read::<1>(&mut file)? == [WRAPPER] {
        file.seek_relative(16)?;
        let mut plain = tempfile::tempfile()?;
        io::copy(&mut flate2::bufread::GzDecoder::new(file), &mut plain)?;
        file = BufReader::new(plain);
    }
    let (mut start, end) = (0, file.seek(SeekFrom::End(0))?);
    while start < end {
        file.seek(SeekFrom::Start(start))?;
        let ([kind], length) = (read(&mut file)?, fixed(&mut file)?);
        if kind == UNFINISHED && length == 0 {
            break;
        } else if length >= end - start {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let is_misplaced = kind == WRAPPER || (kind == HEADER) != (start == 0);
        start += 1 + length;
        if is_misplaced || length < 8 || largest_size(&mut file, kind, start)? / PACKING > length {
            return Err(io::Error::other("a block does not fit its own description"));
        }
    }
    file.rewind()?;
    Ok(file)
}

/// The largest count of bytes or entries that a block states, read from just after its length.
fn largest_size(file: &mut BufReader<File>, kind: u8, end: u64) -> io::Result<u64> {
    Ok(match kind {
        GEOMETRY => fixed(file)?.max(fixed(file)?),
        HIERARCHY_PACKED_TWICE => (fixed(file)? / PACKING).max(variable(file)?),
        _ if HIERARCHIES.contains(&kind) => fixed(file)?,
        _ if CHANGES.contains(&kind) => {
            // Two times and a size, then the first values, then the number of signals.
            file.seek_relative(24)?;
            let (unpacked, packed, signals) = (variable(file)?, variable(file)?, variable(file)?);
            file.seek_relative(packed.min(end) as i64)?;
            let signals = signals.max(variable(file)?);
            // The sizes of the table of times come last.
            file.seek(SeekFrom::Start(end.saturating_sub(24)))?;
            let times = fixed(file)?.max(fixed(file)?).max(fixed(file)?);
            unpacked.max(packed).max(signals).max(times)
        }
        _ => 0,
    })
}

fn read<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn fixed(file: &mut impl Read) -> io::Result<u64> {
    read(file).map(u64::from_be_bytes)
}

/// Seven bits a byte, the lowest first.
fn variable(file: &mut impl Read) -> io::Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let [byte] = read(file)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Ok(u64::MAX)
}
