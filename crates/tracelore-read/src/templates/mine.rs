//! Merging masked messages into templates.

use itertools::Itertools;
use rustc_hash::FxHashMap;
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
    let miner = Miner { vocabulary };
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

struct Miner {
    vocabulary: Names,
}

impl Miner {
    fn merge(&self, mut groups: Vec<Group>, length: usize) -> Vec<Group> {
        loop {
            let before = groups.len();
            for place in (0..length).rev() {
                groups = self.merge_at(groups, place);
            }
            if groups.len() == before {
                return self.merge_rare(groups);
            }
        }
    }

    /// Merges the groups that differ only at one place, where their words there are values.
    fn merge_at(&self, mut groups: Vec<Group>, place: usize) -> Vec<Group> {
        if groups.iter().map(|group| group.words[place]).all_equal() {
            return groups;
        }
        fn around(group: &Group, place: usize) -> (&[u32], &[u32]) {
            (&group.words[..place], &group.words[place + 1..])
        }
        groups.sort_by(|a, b| around(a, place).cmp(&around(b, place)));
        for alike in groups.chunk_by_mut(|a, b| around(a, place) == around(b, place)) {
            if alike.len() > 1 {
                self.mask_values(alike, place);
            }
        }
        groups.sort_by(|a, b| a.words.cmp(&b.words));
        let join = |a: Group, b: Group| match a.words == b.words {
            true => Ok(Group { lines: a.lines + b.lines, ..a }),
            false => Err((a, b)),
        };
        groups.into_iter().coalesce(join).collect()
    }

    fn mask_values(&self, alike: &mut [Group], place: usize) {
        let word = |group: &Group| self.vocabulary.get(group.words[place]);
        let may_be_value = |group: &&mut Group| !tells_events_apart(word(group));
        let before = alike[0].words[..place].to_vec();
        let after = alike[0].words[place + 1..]
            .iter()
            .filter(|&&word| is_plain_word(self.vocabulary.get(word)))
            .count();
        let mut values: Vec<&mut Group> = alike.iter_mut().filter(may_be_value).collect();
        let cue = before.last().map(|&word| bare(self.vocabulary.get(word)).to_lowercase());
        let is_cued = cue.is_some_and(|cue| CUES.contains(&&cue[..]));
        let has_masked = values.iter().any(|group| group.words[place] == WILD);
        let rare = values.iter().filter(|group| group.lines <= RARE).count();
        let is_open = values.len() >= SEVERAL && 3 * rare >= values.len();
        // The first word of a message says what happened; a long list of those is still no value.
        let follows_word = before.iter().any(|&word| is_plain_word(self.vocabulary.get(word)));
        let is_key = before.last().is_some_and(|&word| self.vocabulary.get(word).ends_with('='));
        let is_many = values.len() >= MANY && (is_open || follows_word && !is_key && after > 0);
        if values.len() > 1 && is_cued
            || follows_word && is_open
            || is_many && (follows_word || after > 1)
        {
            values.iter_mut().for_each(|group| group.words[place] = WILD);
        } else if has_masked {
            let has_digit =
                |group: &&mut &mut Group| word(group).contains(|c: char| c.is_ascii_digit());
            values.iter_mut().filter(has_digit).for_each(|group| group.words[place] = WILD);
        }
    }

    /// Drain's own step, for rare messages with several values that change together.
    fn merge_rare(&self, groups: Vec<Group>) -> Vec<Group> {
        let (rare, mut merged): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|group| group.lines <= RARE);
        let mut leaves = FxHashMap::<Vec<u32>, Vec<(Group, Vec<Group>)>>::default();
        for group in rare {
            let word = |word: &u32| self.vocabulary.get(*word);
            let Some(first) = group.words.iter().position(|known| is_plain_word(word(known)))
            else {
                merged.push(group);
                continue;
            };
            let outcomes =
                group.words[first..].iter().filter(|known| tells_events_apart(word(known)));
            let clusters = leaves
                .entry(group.words.iter().take(first + 1).chain(outcomes).copied().collect())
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

fn tells_events_apart(word: &str) -> bool {
    is_outcome(word) || word.ends_with('=') || is_level(word)
}
