//! Guessing what picks out the cases of a raw log.

use itertools::Itertools;

use crate::source::{Block, offset};

/// A regular expression that may pick out the cases of a raw log.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct CaseHint {
    /// What to give to `--case`.
    pub pattern: String,
    /// The share of the first lines that it matches.
    pub share: f64,
    /// The distinct ids among them.
    pub cases: usize,
}

/// Ids with a name before them that are in many lines and take many values, some more than once.
pub(super) fn likely_cases(head: &Block) -> Vec<CaseHint> {
    let lines: Vec<&str> = head.lines().take(500).map(|(_, line)| line).collect();
    let ids =
        lines.iter().flat_map(|line| named_ids(line).unique_by(|(pattern, _)| pattern.clone()));
    let hint = |(pattern, ids): (String, Vec<&str>)| {
        let (share, cases) = (ids.len() as f64 / lines.len() as f64, ids.iter().unique().count());
        (share >= 0.2 && cases >= 3 && cases < ids.len()).then_some(CaseHint {
            pattern,
            share,
            cases,
        })
    };
    let hints = ids.into_group_map().into_iter().filter_map(hint);
    hints
        .sorted_by(|a, b| b.share.total_cmp(&a.share).then(a.pattern.cmp(&b.pattern)))
        .take(3)
        .collect()
}

/// The ids in a line that have a name, each with a regular expression for those of its kind.
fn named_ids(line: &str) -> impl Iterator<Item = (String, &str)> {
    let is_id = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let ids = line.split(move |c| !is_id(c)).filter(|id| id.contains(|c: char| c.is_ascii_digit()));
    ids.take(100).filter_map(move |id| {
        let start = offset(line, id);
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
