//! Masking the words of a message that are plainly values: numbers, ids, addresses, paths, dates.

use wide::u8x16;

use super::{WILDCARD, bare};

/// Words past this many are not part of a template.
const WORDS: usize = 100;
/// A longer word is data.
const WORD_BYTES: usize = 200;
/// So many letters from `a` to `f` are a hex id that happens to have no digit, or one of these words.
const HEX_LETTERS: usize = 6;
const HEX_WORDS: [&str; 10] = [
    "accede", "acceded", "beaded", "bedded", "decade", "deface", "defaced", "efface", "effaced",
    "facade",
];

/// Writes the words of the parts, with a wildcard for each run of values and for the case id. A
/// field that holds only the case id, as in `request_id=7`, is left out.
pub(crate) fn mask(parts: &[&str], case: Option<&str>, masked: &mut String) {
    masked.clear();
    // An id with digits is masked anyway.
    let wordlike_case = case.filter(|case| case.bytes().filter(u8::is_ascii_digit).count() < 2);
    // Values before the first word belong to the header.
    let (mut after_value, mut count) = (true, 0);
    for part in parts {
        let (bytes, mut next) = (part.as_bytes(), 0);
        while next < bytes.len() && count < WORDS {
            let (start, end) = (next, find(bytes, next, spaces));
            let word = &part[start..end];
            next = end + 1;
            if word.is_empty() || after_value && find(bytes, start, letters) >= end {
                continue;
            }
            let label = (wordlike_case.and_then(|case| label_before(word, case)))
                .or_else(|| label_of_value(word, &bytes[start..]));
            match label {
                None => masked.push_str(word),
                Some("") if after_value => continue,
                Some("") => masked.push_str(WILDCARD),
                Some(label) if label.ends_with('=') && Some(bare(&word[label.len()..])) == case => {
                    continue;
                }
                Some(label) => {
                    masked.extend([label, WILDCARD]);
                    if label.bytes().any(|byte| matches!(byte, b'[' | b'(')) {
                        let closing = word.trim_end_matches([']', ')', ':']).len();
                        masked.push_str(&word[closing.max(label.len())..]);
                    }
                }
            }
            masked.push(' ');
            (after_value, count) = (label.is_some_and(str::is_empty), count + 1);
        }
    }
    if masked.pop().is_none() {
        masked.push_str(WILDCARD);
    }
}

/// The place of the first byte of a kind from `at` on, or else the end; 16 bytes at a time.
#[inline(always)]
fn find(bytes: &[u8], mut at: usize, kind: impl Fn(u8x16) -> u32) -> usize {
    while let Some(&lane) = bytes[at..].first_chunk() {
        match kind(lane.into()) {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    let left = bytes.len() - at;
    let lane = bytes.last_chunk().copied().unwrap_or_else(|| {
        std::array::from_fn(|place| {
            bytes.get((place + bytes.len()).wrapping_sub(16)).map_or(0, |&b| b)
        })
    });
    at + (kind(lane.into()) >> (16 - left) | 1 << left).trailing_zeros() as usize
}

#[inline(always)]
fn at_most(lane: u8x16, most: u8) -> u32 {
    lane.min(u8x16::splat(most)).simd_eq(lane).to_bitmask()
}

#[inline(always)]
fn spaces(lane: u8x16) -> u32 {
    at_most(lane, b' ')
}

/// As [`is_letter`].
#[inline(always)]
fn letters(lane: u8x16) -> u32 {
    at_most((lane | u8x16::splat(0x20)) - u8x16::splat(b'a'), 25) | lane.to_bitmask()
}

#[inline(always)]
fn non_letters(lane: u8x16) -> u32 {
    letters(lane) ^ 0xffff
}

/// All that is not ASCII counts as a letter.
fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}

/// What stands before a value in its word, if that is a name such as `uid=` or `sshd[`.
#[inline]
fn label(word: &str, value: usize) -> &str {
    let before = &word.as_bytes()[..value];
    let mark = before.iter().rposition(|byte| matches!(byte, b'=' | b':' | b'[' | b'('));
    let mark = mark.filter(|&mark| before[..mark].iter().copied().any(is_letter));
    &word[..mark.map_or(0, |mark| mark + 1)]
}

fn label_before<'a>(word: &'a str, id: &str) -> Option<&'a str> {
    let start = word.find(id)?;
    let is_whole = !word[..start].ends_with(char::is_alphanumeric)
        && !word[start + id.len()..].starts_with(char::is_alphanumeric);
    is_whole.then(|| label(word, start))
}

/// The label of a word that holds a value; nothing for a plain word. `onward` is the word and the
/// text after it.
#[inline(always)]
fn label_of_value<'a>(word: &'a str, onward: &[u8]) -> Option<&'a str> {
    let mut at = find(onward, 0, non_letters);
    if word.len() > WORD_BYTES || word.len() <= 4 && is_part_of_date(word) {
        return Some("");
    } else if at == word.len() {
        return is_hex_id(word).then_some("");
    } else if at == 0 && find(onward, 0, letters) >= word.len() {
        return word.bytes().any(|byte| byte.is_ascii_digit()).then_some("");
    }
    while at < word.len() {
        if starts_value(word.as_bytes(), at) {
            return Some(label(word, at));
        }
        at = find(onward, at + 1, non_letters);
    }
    hex_ending(word).map(|at| label(word, at))
}

#[inline(always)]
fn starts_value(word: &[u8], at: usize) -> bool {
    let is_letter = |at: usize| word.get(at).is_some_and(|&byte| is_letter(byte));
    let after = &word[at + 1..];
    match word[at] {
        // One digit after a word is part of it, as in `ssh2` and `step1`.
        b'0'..=b'9' => {
            !(is_letter(at.wrapping_sub(1)) && is_letter(at.wrapping_sub(2)))
                || is_letter(at + 1)
                || matches!(after, [b'0'..=b'9' | b'/' | b'\\' | b'@' | b'.' | b'-', ..])
        }
        // `I/O` and `pam_unix(sshd:auth)` are words.
        slash @ (b'/' | b'\\') => {
            !is_letter(at.wrapping_sub(1)) && !after.is_empty() || after.contains(&slash)
        }
        b'@' => is_letter(at + 1) && after.contains(&b'.'),
        b'.' if after.len() <= 7 => {
            ["com", "net", "org", "edu", "gov", "io"].iter().any(|domain| {
                after.strip_prefix(domain.as_bytes()).is_some_and(|rest| rest.len() <= 4)
                    && !is_letter(at + 1 + domain.len())
            })
        }
        _ => false,
    }
}

#[inline]
fn is_hex_id(text: &str) -> bool {
    text.len() >= HEX_LETTERS
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !HEX_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Where the hex id at the end of a word such as `[req-fedcba]` starts. After a key such as
/// `span_id=` it may be of any length.
fn hex_ending(word: &str) -> Option<usize> {
    let up_to = |text: &str, is_tail: fn(&u8) -> bool| {
        text.len() - text.bytes().rev().take_while(is_tail).count()
    };
    let word = &word[..up_to(word, u8::is_ascii_punctuation)];
    let before = &word[..up_to(word, u8::is_ascii_hexdigit)];
    let follows_key = || {
        let key = before.trim_end_matches(['"', '\'']).strip_suffix('=').unwrap_or_default();
        key == "id" || ["_id", "-id", ".id", "Id"].iter().any(|end| key.ends_with(end))
    };
    let is_whole = before.len() < word.len() && !before.ends_with(char::is_alphanumeric);
    (is_whole && (is_hex_id(&word[before.len()..]) || follows_key())).then_some(before.len())
}

#[inline]
fn is_part_of_date(word: &str) -> bool {
    matches!(
        word.strip_suffix(',').unwrap_or(word),
        "Jan"
            | "Feb"
            | "Mar"
            | "Apr"
            | "May"
            | "Jun"
            | "Jul"
            | "Aug"
            | "Sep"
            | "Oct"
            | "Nov"
            | "Dec"
            | "Mon"
            | "Tue"
            | "Wed"
            | "Thu"
            | "Fri"
            | "Sat"
            | "Sun"
    )
}
