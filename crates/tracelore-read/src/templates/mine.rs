//! Merging masked messages into templates.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracelore_log::Names;

use super::{Matcher, WILDCARD, bare, body, is_level, is_outcome, is_plain_word, words};

/// So many different words in one place are values, however often each comes.
const MANY: usize = 12;
/// So many are, if some of them are rare: an open vocabulary keeps bringing new words.
const SEVERAL: usize = 4;
const RARE: u64 = 2;
/// Rare messages that start alike are one template if they agree in this share of their words.
const SIMILARITY: f64 = 0.6;
/// What follows one of these is a name.
const CUES: [&str; 14] = [
    "user", "username", "ruser", "logname", "account", "host", "rhost", "hostname", "file", "path",
    "name", "id", "customer", "client",
];

const WILD: u32 = 0;

#[derive(Clone)]
struct Group {
    words: Vec<u32>,
    lines: u64,
}

/// The templates of distinct masked messages, each given with its number of lines.
pub(crate) fn mine<'a>(messages: impl Iterator<Item = (&'a str, u64)>) -> Vec<String> {
    let bodies = messages.map(|(message, lines)| (body(message), lines)).into_grouping_map().sum();
    let mut vocabulary = Names::default();
    vocabulary.intern(WILDCARD);
    let group = |(message, lines)| Group {
        words: words(message).map(|word| vocabulary.intern(word)).collect(),
        lines,
    };
    let groups =
        bodies.iter().map(|(&body, &lines)| (body, lines)).sorted().map(group).collect_vec();
    let kinds = vocabulary.iter().map(Kind::of).collect();
    let miner = Miner { vocabulary, kinds };
    let by_length = groups.into_iter().into_group_map_by(|group| group.words.len());
    let merged = by_length.into_iter().flat_map(|(length, groups)| miner.merge(groups, length));
    let templates: Vec<String> = merged.map(|group| miner.text(&group)).sorted().dedup().collect();
    // A template that only spells out a value of another is left out, so the other takes its lines.
    let (literal, general): (Vec<String>, Vec<String>) =
        templates.into_iter().partition(|template| bodies.contains_key(&template[..]));
    let matcher = Matcher::new(&general);
    let stands_alone = |template: &String| {
        let found = matcher.template(template);
        found == template || words(found).count() == words(template).count()
    };
    let literal: Vec<String> = literal.into_iter().filter(stands_alone).collect();
    general.into_iter().chain(literal).sorted().collect()
}

/// What a word says about its place.
#[derive(Clone, Copy)]
struct Kind {
    is_plain: bool,
    is_key: bool,
    is_cue: bool,
    /// It has a digit, or could be hex.
    may_be_id: bool,
    tells_events_apart: bool,
}

impl Kind {
    fn of(word: &str) -> Self {
        let is_key = word.ends_with('=');
        Self {
            is_plain: is_plain_word(word),
            is_key,
            is_cue: CUES.iter().any(|cue| cue.eq_ignore_ascii_case(bare(word))),
            may_be_id: word.contains(|c: char| c.is_ascii_digit())
                || bare(word).len() >= 4 && bare(word).chars().all(|c| c.is_ascii_hexdigit()),
            tells_events_apart: is_key || is_outcome(word) || is_level(word),
        }
    }
}

struct Miner {
    vocabulary: Names,
    kinds: Vec<Kind>,
}

impl Miner {
    fn merge(&self, mut groups: Vec<Group>, length: usize) -> Vec<Group> {
        loop {
            let before = groups.len();
            for place in (0..length).rev() {
                self.merge_at(&mut groups, place);
            }
            if groups.len() == before {
                return self.merge_rare(groups);
            }
        }
    }

    fn kind(&self, word: &u32) -> Kind {
        self.kinds[*word as usize]
    }

    /// Merges the groups that differ only at one place, where their words there are values.
    fn merge_at(&self, groups: &mut Vec<Group>, place: usize) {
        if groups.iter().map(|group| group.words[place]).all_equal() {
            return;
        }
        let mut alike = FxHashMap::<_, Vec<&Group>>::default();
        for group in groups.iter() {
            alike
                .entry((&group.words[..place], &group.words[place + 1..]))
                .or_default()
                .push(group);
        }
        let mut merged = Vec::new();
        for ((before, after), alike) in alike.into_iter().filter(|(_, alike)| alike.len() > 1) {
            let values = self.values(before, after, &alike);
            if values.len() > 1 {
                let words = [before, &[WILD], after].concat();
                merged.push((
                    Group { words, lines: values.iter().map(|group| group.lines).sum() },
                    values,
                ));
            }
        }
        let index = |group: &&Group| groups.element_offset(group);
        let gone: FxHashSet<usize> =
            merged.iter().flat_map(|(_, values)| values).filter_map(index).collect();
        let merged: Vec<Group> = merged.into_iter().map(|(group, _)| group).collect();
        let mut indices = 0..;
        groups.retain(|_| indices.next().is_some_and(|index| !gone.contains(&index)));
        groups.extend(merged);
    }

    /// Of groups with the same words before and after one place, those that have a value there.
    fn values<'g>(&self, before: &[u32], after: &[u32], alike: &[&'g Group]) -> Vec<&'g Group> {
        let word = |group: &Group| group.words[before.len()];
        let mut values = alike.to_vec();
        values.retain(|group| !self.kind(&word(group)).tells_events_apart);
        let rare = values.iter().filter(|group| group.lines <= RARE).count();
        let (is_open, is_many) =
            (values.len() >= SEVERAL && 3 * rare >= values.len(), values.len() >= MANY);
        let plain_after = after.iter().filter(|word| self.kind(word).is_plain).count();
        let are_values = match before.last().map(|word| self.kind(word)) {
            Some(last) if last.is_cue => true,
            Some(last) if before.iter().any(|word| self.kind(word).is_plain) => {
                is_open || is_many && !last.is_key && plain_after > 0
            }
            // The first word of a message usually says what happened.
            _ => is_open && is_many && plain_after > 1,
        };
        if !are_values {
            // `user7` goes with `user12`, which was masked.
            let has_masked = values.iter().any(|group| word(group) == WILD);
            values.retain(|group| {
                has_masked && (word(group) == WILD || self.kind(&word(group)).may_be_id)
            });
        }
        values
    }

    /// Drain's own step, for rare messages with several values that change together.
    fn merge_rare(&self, groups: Vec<Group>) -> Vec<Group> {
        let (mut rare, mut merged): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|group| group.lines <= RARE);
        rare.sort_unstable_by(|a, b| a.words.cmp(&b.words));
        let mut leaves = FxHashMap::<Vec<u32>, Vec<(Group, Vec<Group>)>>::default();
        for group in rare {
            let Some(first) = group.words.iter().position(|word| self.kind(word).is_plain) else {
                merged.push(group);
                continue;
            };
            let outcomes =
                group.words[first..].iter().filter(|word| self.kind(word).tells_events_apart);
            let clusters = leaves
                .entry(group.words[..=first].iter().chain(outcomes).copied().collect())
                .or_default();
            let is_similar = |(cluster, _): &&mut (Group, Vec<Group>)| {
                let same = cluster
                    .words
                    .iter()
                    .zip(&group.words)
                    .skip(first)
                    .filter(|(a, b)| a == b)
                    .count();
                same as f64 >= SIMILARITY * (group.words.len() - first) as f64
            };
            // Looking only at the latest clusters keeps the work linear.
            match clusters.iter_mut().rev().take(32).find(is_similar) {
                Some((cluster, members)) => {
                    let differing =
                        cluster.words.iter_mut().zip(&group.words).filter(|(a, b)| *a != *b);
                    differing.for_each(|(word, _)| *word = WILD);
                    members.push(group);
                }
                None => clusters.push((group.clone(), vec![group])),
            }
        }
        for (cluster, members) in leaves.into_values().flatten() {
            if members.len() >= SEVERAL { merged.push(cluster) } else { merged.extend(members) }
        }
        merged
    }

    fn text(&self, group: &Group) -> String {
        let mut text = String::new();
        for word in group.words.iter().map(|&word| self.vocabulary.get(word)) {
            let is_value_of_key =
                text.ends_with('=') && !text.ends_with(" =") && !word.ends_with('=');
            text.extend([if text.is_empty() || is_value_of_key { "" } else { " " }, word]);
        }
        text
    }
}
