//! Message templates, after Drain (He et al. 2017): mask what is plainly a value, group messages of
//! one length, and put a wildcard where those of a group differ.
//!
//! Unlike Drain it works on all distinct messages at once, so the result does not depend on their
//! order, and no line is labelled with a template that changes later. It also asks for evidence
//! that a word is a value before it merges, because rules cannot be learned about two events that
//! were given one name.

mod mask;
mod mine;

use std::iter::successors;

use rustc_hash::FxHashMap;

pub(crate) use mask::mask;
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

fn is_abbreviation(word: &str) -> bool {
    word.len() > 1 && word.chars().all(char::is_uppercase) && !is_level(word)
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
    // A sentence may have abbreviations, as in `Charging <*> EUR`.
    let spelt = body.split(' ').filter(|word| !word.contains('=')).map(bare);
    let mut spelt = spelt.filter(|word| is_plain_word(word) || is_abbreviation(word));
    if spelt.clone().count() >= 2 && spelt.any(is_plain_word) { body } else { line }
}

/// Finds the template of a masked message, in a trie of the templates' words.
pub(crate) struct Matcher<'a> {
    children: FxHashMap<(usize, &'a str), usize>,
    /// The template that ends at each node, after the number of its fixed words.
    ends: Vec<Option<(usize, &'a str)>>,
}

impl<'a> Matcher<'a> {
    pub fn new(templates: &'a [String]) -> Self {
        let (mut children, mut ends) = (FxHashMap::default(), vec![None]);
        for template in templates {
            let descend = |node, word| {
                *children.entry((node, word)).or_insert_with(|| {
                    ends.push(None);
                    ends.len() - 1
                })
            };
            let node = words(template).fold(0, descend);
            ends[node] =
                Some((words(template).filter(|&word| word != WILDCARD).count(), &template[..]));
        }
        Self { children, ends }
    }

    /// The matching template with the most fixed words, or else the message itself. A wildcard
    /// stands for one word; masking joins neighbouring values, so a run of them may stand for fewer.
    pub fn template<'m>(&self, message: &'m str) -> &'m str
    where
        'a: 'm,
    {
        let message = body(message);
        let child = |node, word| self.children.get(&(node, word)).copied();
        let (mut nodes, mut next) = (vec![0], Vec::new());
        for word in words(message) {
            for node in nodes.drain(..) {
                next.extend(child(node, word));
                next.extend(successors(child(node, WILDCARD), |&node| child(node, WILDCARD)));
            }
            next.sort_unstable();
            next.dedup();
            std::mem::swap(&mut nodes, &mut next);
        }
        nodes
            .iter()
            .filter_map(|&node| self.ends[node])
            .max()
            .map_or(message, |(_, template)| template)
    }
}
