//! Bringing logs that were read apart to one schema.

use itertools::Itertools;

use crate::{Alphabet, Clock, Letter, Log, Schema};

/// Why two logs cannot be parts of one.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SchemaError {
    /// Their steps are of different kinds.
    #[error("one part holds events and another Boolean steps")]
    Steps,
    /// Their times are of different kinds.
    #[error("the parts must all have dates, all plain numbers or all no times")]
    Clocks,
    /// Their traces are of different kinds.
    #[error("the parts have different semantics")]
    Semantics,
    /// The schema is not a merge that includes the log's own.
    #[error("the schema does not cover this part")]
    NotCovered,
    /// The shared resolution is too fine.
    #[error("at the resolution of the finest part, a time needs more than 18 digits")]
    TimeRange,
}

impl Schema {
    /// The schema of both logs together, the same in either order. A part without steps fits any.
    pub fn merge(&self, other: &Schema) -> Result<Schema, SchemaError> {
        if self.semantics != other.semantics {
            return Err(SchemaError::Semantics);
        }
        let (ours, theirs) = (&self.alphabet, &other.alphabet);
        if ours.is_empty() != theirs.is_empty() {
            return Ok(if ours.is_empty() { other } else { self }.clone());
        }
        let clock = match (self.clock, other.clock) {
            (None, None) => None,
            (Some(a), Some(b)) if a.dated == b.dated => {
                Some(Clock { decimals: a.decimals.max(b.decimals), ..a })
            }
            _ => return Err(SchemaError::Clocks),
        };
        let mut names: Vec<String> = ours.names().to_vec();
        if ours.names() != theirs.names() {
            names = names.into_iter().chain(theirs.names().to_vec()).sorted().dedup().collect();
        }
        let alphabet = match (ours.is_boolean(), theirs.is_boolean()) {
            (false, false) => Alphabet::of_events(names),
            (true, true) => {
                let mut both = ours.over(&names);
                theirs.over(&names).iter().for_each(|bits| _ = both.add(bits));
                Alphabet::numbering(names, both).0
            }
            _ => return Err(SchemaError::Steps),
        };
        Ok(Schema { alphabet, clock, semantics: self.semantics })
    }
}

impl Log {
    /// Rewrites letters and times for a schema that [`Schema::merge`] made from this log's and
    /// others. After an error the log is unchanged.
    pub fn align(&mut self, schema: &Schema) -> Result<(), SchemaError> {
        if !self.letters.is_empty() {
            let renamed = self.letters_in(&schema.alphabet).ok_or(SchemaError::NotCovered)?;
            match (self.schema.clock, schema.clock) {
                (None, None) => {}
                (Some(from), Some(to))
                    if from.dated == to.dated && from.decimals <= to.decimals =>
                {
                    let factor = to.ticks_per_unit() / from.ticks_per_unit();
                    if self.times.iter().any(|ticks| ticks.checked_mul(factor).is_none()) {
                        return Err(SchemaError::TimeRange);
                    }
                    self.times.iter_mut().for_each(|ticks| *ticks *= factor);
                }
                _ => return Err(SchemaError::NotCovered),
            }
            self.letters.iter_mut().for_each(|letter| *letter = renamed[letter.index()]);
        }
        self.schema = schema.clone();
        Ok(())
    }

    fn letters_in(&self, other: &Alphabet) -> Option<Vec<Letter>> {
        let own = self.alphabet();
        match (own.is_boolean(), other.is_boolean()) {
            (false, false) => {
                own.names().iter().map(|name| Some(Letter(other.find(name)? as u32))).collect()
            }
            (true, true) if own.names().iter().all(|name| other.find(name).is_some()) => {
                own.over(other.names()).iter().map(|bits| other.find_valuation(bits)).collect()
            }
            _ => None,
        }
    }
}
