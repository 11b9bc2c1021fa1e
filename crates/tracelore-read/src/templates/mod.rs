//! Message templates, after Drain (He et al. 2017): mask what is plainly a value, group messages of
//! one length, and put a wildcard where those of a group differ.
//!
//! Unlike Drain it works on all distinct messages at once, so the result does not depend on their
//! order, and no line is labelled with a template that changes later. It also asks for evidence
//! that a word is a value before it merges, because rules cannot be learned about two events that
//! were given one name.

mod mask;
mod mine;

use rustc_hash::FxHashMap;

pub(crate) use mask::{mask, named_ids};
pub(crate) use mine::mine;

const WILDCARD: &str = "<*>";

pub(crate) fn is_level(word: &str) -> bool {
    const LEVELS: [&str; 11] = [
        "trace", "debug", "info", "notice", "warn", "warning", "error", "err", "severe",
        "critical", "fatal",
    ];
    let word = word.trim_matches(|c: char| !c.is_alphabetic());
    LEVELS.iter().any(|level| level.eq_ignore_ascii_case(word))
}

/// The words of a masked message. A key keeps its `=`, and its value is the next word.
fn words(message: &str) -> impl Iterator<Item = &str> {
    message.split(' ').flat_map(|word| {
        let (key, value) = word.split_at(word.find('=').map_or(0, |at| at + 1));
        [key, value].into_iter().filter(|part| !part.is_empty())
    })
}

/// Words that tell events apart wherever they stand.
const OUTCOMES: [&str; 22] = [
    "in", "out", "on", "off", "up", "down", "not", "ok", "start", "stop", "begin", "end", "open",
    "close", "login", "logout", "read", "write", "success", "failure", "done", "timeout",
];

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

fn is_outcome(word: &str) -> bool {
    let word = bare(word).rsplit(['.', '_']).next().unwrap_or_default().to_lowercase();
    word.len() > 5 && (word.ends_with("ed") || word.ends_with("ing"))
        || OUTCOMES.contains(&&word[..])
}

/// A word of a sentence, unlike a level, a component or a key.
fn is_plain_word(word: &str) -> bool {
    word.chars().all(char::is_alphabetic) && word.contains(char::is_lowercase) && !is_level(word)
}

/// A masked line without its level, logger, thread and program, if what is left is a sentence. That
/// comes from one place in the source, whoever prints it; a shorter message needs its header.
fn body(line: &str) -> &str {
    let is_marked_level =
        |word: &str| is_level(word) && (!word.contains(char::is_lowercase) || word != bare(word));
    let level =
        line.split(' ').take_while(|word| !is_plain_word(word)).take(8).position(is_marked_level);
    let is_header = |word: &str| {
        let is_source = word.starts_with('[')
            || word.ends_with("]:")
            || bare(word).contains('.') && !word.contains('=');
        is_source && !is_outcome(word) || !word.contains(char::is_alphabetic)
    };
    let words = line.split(' ').enumerate();
    let header = words
        .take_while(|&(place, word)| level.is_some_and(|level| place <= level) || is_header(word));
    let body = line.get(header.map(|(_, word)| word.len() + 1).sum()..).unwrap_or_default();
    let sentence = body.split(' ').filter(|word| !word.contains('=') && is_plain_word(bare(word)));
    if sentence.count() >= 3 { body } else { line }
}

/// Finds the template of a masked message.
pub(crate) struct Matcher<'a> {
    /// Each with its words.
    templates: Vec<(&'a str, Vec<&'a str>)>,
    /// Each template is listed under its rarest word.
    by_word: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Matcher<'a> {
    pub fn new(templates: &'a [String]) -> Self {
        let templates: Vec<_> =
            templates.iter().map(|text| (&text[..], words(text).collect::<Vec<_>>())).collect();
        let mut counts = FxHashMap::<&str, usize>::default();
        templates
            .iter()
            .flat_map(|(_, words)| words)
            .for_each(|word| *counts.entry(word).or_default() += 1);
        let mut by_word = FxHashMap::<_, Vec<_>>::default();
        for (index, (_, words)) in templates.iter().enumerate() {
            let rarest =
                words.iter().filter(|&&word| word != WILDCARD).min_by_key(|word| counts[*word]);
            by_word.entry(*rarest.unwrap_or(&WILDCARD)).or_default().push(index);
        }
        Self { templates, by_word }
    }

    /// The matching template with the most fixed words, or else the message itself.
    pub fn template<'m>(&self, message: &'m str) -> &'m str
    where
        'a: 'm,
    {
        let message = body(message);
        let message_words: Vec<&str> = words(message).collect();
        let listed = message_words.iter().filter_map(|word| self.by_word.get(word)).flatten();
        let matching = listed
            .map(|&index| &self.templates[index])
            .filter(|(_, words)| matches(words, &message_words));
        let fixed = |words: &[&str]| words.iter().filter(|&&word| word != WILDCARD).count();
        matching.max_by_key(|(text, words)| (fixed(words), *text)).map_or(message, |(text, _)| text)
    }
}

/// A wildcard stands for one word. Masking joins neighbouring values, so a run of wildcards may
/// stand for fewer.
fn matches(template: &[&str], message: &[&str]) -> bool {
    let mut rest = message;
    let mut runs = template.chunk_by(|a, b| *a == WILDCARD && *b == WILDCARD).peekable();
    while let Some(run) = runs.next() {
        let Some((_, others)) =
            rest.split_first().filter(|(word, _)| [WILDCARD, word].contains(&run[0]))
        else {
            return false;
        };
        let next = runs.peek().map(|run| &run[0]);
        rest = &others
            [others.iter().take(run.len() - 1).take_while(|&word| Some(word) != next).count()..];
    }
    rest.is_empty()
}
