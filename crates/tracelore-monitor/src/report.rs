//! The findings of a whole log, and the few causes that they come down to.

use std::mem::discriminant;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Finding, Sequel, Summary};

/// What checking a log found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The most telling first; among equals, in the order of the log.
    pub findings: Vec<Finding>,
    /// What was still owed when streams ended. These are not violations.
    pub open: Vec<Finding>,
    /// The totals.
    pub summary: Summary,
    /// What the user should know about how the checks applied to this log.
    pub notes: Vec<String>,
    /// Whether traces are streams, in which each finding stands for itself.
    pub is_of_streams: bool,
}

/// Traces that went wrong in the same way: their most telling findings are alike. In a stream, the
/// findings that are alike.
#[derive(Clone, Debug)]
pub struct Cause<'a> {
    /// The most telling finding of each trace.
    pub leads: Vec<&'a Finding>,
    /// All findings of the first of those traces, in the order of its steps.
    pub story: Vec<&'a Finding>,
}

impl Cause<'_> {
    /// The rule that was broken, and how if that tells it from another cause.
    pub fn title(&self) -> String {
        let how = match self.leads[0].sequel {
            None => "",
            Some(Sequel::WentOn(_)) => "Too slow: ",
            Some(Sequel::Stopped(_)) => "Stopped short: ",
            Some(Sequel::MayBeCut) => {
                return "Perhaps only cut off by the start or the end of the log.".to_owned();
            }
        };
        format!("{how}{}", self.leads[0].text)
    }
}

impl Report {
    /// The findings by their cause, the commonest first; traces that may only be cut off come last.
    pub fn causes(&self) -> Vec<Cause<'_>> {
        let mut causes = IndexMap::<_, Cause<'_>, FxBuildHasher>::default();
        // For each trace that has a lead, the cause whose story it tells, if any.
        let mut told = FxHashMap::<_, Option<usize>>::default();
        for finding in &self.findings {
            if let Some(&cause) = told.get(&finding.trace).filter(|_| !self.is_of_streams) {
                cause.into_iter().for_each(|cause| causes[cause].story.push(finding));
                continue;
            }
            let key = (&finding.text, finding.kind, finding.sequel.as_ref().map(discriminant));
            let entry = causes.entry((finding.sequel != Some(Sequel::MayBeCut)).then_some(key));
            let index = entry.index();
            let cause = entry.or_insert_with(|| Cause { leads: Vec::new(), story: vec![finding] });
            told.insert(finding.trace, cause.leads.is_empty().then_some(index));
            cause.leads.push(finding);
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        for cause in &mut causes {
            cause.story.sort_by_key(|finding| (finding.position, finding.at_end));
        }
        causes.sort_by_key(|Cause { leads, .. }| {
            (leads[0].sequel == Some(Sequel::MayBeCut), std::cmp::Reverse(leads.len()))
        });
        causes
    }
}
