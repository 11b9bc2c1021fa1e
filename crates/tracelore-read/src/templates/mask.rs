//! Masking the words of a message that are plainly values: numbers, ids, addresses, paths, dates.

use super::WILDCARD;

/// Words past this many are not part of a template.
const WORDS: usize = 100;
/// A longer word is data.
const WORD_BYTES: usize = 200;

const LETTER: u8 = 1;
const DIGIT: u8 = 2;
const SPACE: u8 = 4;
/// Found in paths, hosts and mail addresses.
const JOINT: u8 = 8;
const NOT_HEX: u8 = 16;

const CLASSES: [u8; 256] = {
    let mut classes = [NOT_HEX; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' | b'A'..=b'F' => LETTER,
            b'g'..=b'z' | b'G'..=b'Z' | 128.. => LETTER | NOT_HEX,
            ..=b' ' => SPACE,
            b'/' | b'\\' | b'@' | b'.' => JOINT | NOT_HEX,
            _ => NOT_HEX,
        };
        byte += 1;
    }
    classes
};

/// Writes the words of the parts, with a wildcard for each run of values and for the case id.
pub(crate) fn mask(parts: &[&str], case: Option<&str>, masked: &mut String) {
    masked.clear();
    // An id with digits is masked anyway.
    let case = case.filter(|case| case.bytes().filter(u8::is_ascii_digit).count() < 2);
    // Values before the first word belong to the header.
    let (mut after_value, mut count) = (true, 0);
    for part in parts {
        let (bytes, mut end) = (part.as_bytes(), 0);
        while end < bytes.len() && count < WORDS {
            let (start, mut classes) = (end, 0);
            while let Some(class) = bytes
                .get(end)
                .map(|&byte| CLASSES[usize::from(byte)])
                .filter(|&class| class != SPACE)
            {
                (classes, end) = (classes | class, end + 1);
            }
            let word = &part[start..end];
            end += 1;
            if word.is_empty() || after_value && classes & LETTER == 0 {
                continue;
            }
            let label = case
                .and_then(|case| label_before(word, case))
                .or_else(|| label_of_value(word, classes));
            if after_value && label == Some("") {
                continue;
            }
            masked.push_str(label.unwrap_or(word));
            if let Some(label) = label {
                masked.push_str(WILDCARD);
                if label.contains(['[', '(']) {
                    masked.push_str(
                        &word[word.trim_end_matches([']', ')', ':']).len().max(label.len())..],
                    );
                }
            }
            masked.push(' ');
            (after_value, count) = (label == Some(""), count + 1);
        }
    }
    if masked.pop().is_none() {
        masked.push_str(WILDCARD);
    }
}

/// What stands before a value in its word, if that is a name such as `uid=` or `sshd[`.
fn label(word: &str, value: usize) -> &str {
    let before = &word.as_bytes()[..value];
    let end = before
        .iter()
        .rposition(|byte| matches!(byte, b'=' | b':' | b'[' | b'('))
        .map_or(0, |at| at + 1);
    let is_name = before[..end].iter().any(|&byte| CLASSES[usize::from(byte)] & LETTER != 0);
    &word[..if is_name { end } else { 0 }]
}

fn label_before<'a>(word: &'a str, id: &str) -> Option<&'a str> {
    let start = word.find(id)?;
    let is_whole = !word[..start].ends_with(char::is_alphanumeric)
        && !word[start + id.len()..].starts_with(char::is_alphanumeric);
    is_whole.then(|| label(word, start))
}

/// The label of a word that holds a value; nothing for a plain word.
#[inline]
fn label_of_value(word: &str, classes: u8) -> Option<&str> {
    if word.len() > WORD_BYTES {
        return Some("");
    } else if classes & (DIGIT | JOINT) == 0 {
        let is_hex = classes & NOT_HEX == 0 && word.len() >= 8;
        return (is_hex || word.len() <= 4 && is_part_of_date(word)).then_some("");
    } else if classes & LETTER == 0 {
        return (classes & DIGIT != 0).then_some("");
    }
    let bytes = word.as_bytes();
    let class = |at: usize| bytes.get(at).map_or(SPACE, |&byte| CLASSES[usize::from(byte)]);
    let is_letter = |at: usize| class(at) & LETTER != 0;
    let starts_value = |at: usize| match bytes[at] {
        // One digit after a word is part of it, as in `ssh2` and `step1`.
        b'0'..=b'9' => {
            let follows_word = is_letter(at.wrapping_sub(1)) && is_letter(at.wrapping_sub(2));
            !follows_word
                || class(at + 1) & (DIGIT | LETTER | JOINT) != 0
                || bytes.get(at + 1) == Some(&b'-')
        }
        // `I/O` and `pam_unix(sshd:auth)` are words.
        b'/' | b'\\' => {
            !is_letter(at.wrapping_sub(1)) && at + 1 < bytes.len()
                || bytes[at + 1..].contains(&bytes[at])
        }
        b'@' => is_letter(at + 1) && bytes[at..].contains(&b'.'),
        b'.' => [".com", ".net", ".org", ".edu", ".gov", ".io"].iter().any(|domain| {
            bytes[at..].starts_with(domain.as_bytes())
                && !is_letter(at + domain.len())
                && bytes[at + domain.len()..].len() <= 4
        }),
        _ => false,
    };
    (0..bytes.len())
        .find(|&at| class(at) & (DIGIT | JOINT) != 0 && starts_value(at))
        .map(|at| label(word, at))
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

/// The ids in a line that have a name, each with a regular expression for those of its kind.
pub(crate) fn named_ids(line: &str) -> impl Iterator<Item = (String, &str)> {
    let is_id = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let ids = line.split(move |c| !is_id(c)).filter(|id| id.contains(|c: char| c.is_ascii_digit()));
    ids.take(WORDS).filter_map(move |id| {
        let start = id.as_ptr().addr() - line.as_ptr().addr();
        let (before, after) = (&line[..start], &line[start + id.len()..]);
        let prefix = &id[..id.bytes().take_while(u8::is_ascii_lowercase).count()];
        let marks = before.len() - before.trim_end_matches(['=', ':', ' ', '"', '#']).len();
        let (key, marks) = before.split_at(before.len() - marks);
        let key = &key[key.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_').len()..];
        let names_case = [
            "id", "session", "request", "user", "job", "order", "instance", "thread", "task",
            "client",
        ];
        let names_case = names_case.iter().any(|name| key.to_ascii_lowercase().ends_with(name))
            && !key.ends_with("uid");
        let pattern = match id[prefix.len()..].chars().next() {
            _ if names_case && !marks.is_empty() => format!(r"\b{key}{marks}([\w-]+)"),
            Some(joint @ ('_' | '-')) if prefix.len() > 1 => format!(r"\b{prefix}{joint}[\w-]+"),
            _ if prefix.is_empty() && before.ends_with('[') && after.starts_with(']') => {
                r"\[(\d[\w-]*)\]".to_owned()
            }
            _ => return None,
        };
        Some((pattern, id))
    })
}
