//! Traces as the search handles them: one machine word a step.

use tracelore_log::Semantics;

/// What follows a word's last step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    /// Nothing.
    Stop,
    /// The step at this place, for ever.
    Loop(usize),
    /// Unknown steps; a formula holds unless the known ones refute it.
    Open,
    /// Unknown steps; a formula holds only if the known ones prove it.
    Proof,
}

impl End {
    pub fn of(semantics: Semantics, loop_start: Option<usize>) -> Self {
        match semantics {
            Semantics::Complete => Self::Stop,
            Semantics::Lasso => Self::Loop(loop_start.unwrap_or(0)),
            Semantics::Existential => Self::Open,
            Semantics::Universal => Self::Proof,
        }
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Open | Self::Proof)
    }
}

/// A trace with at least one step. Bit `i` of a step is atom `i`.
#[derive(Clone, Debug)]
pub struct Word {
    pub steps: Vec<u64>,
    pub end: End,
}

impl Word {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// At most so many steps from a place. What holds on the word is not refuted by its start.
    pub fn window(&self, start: usize, length: usize) -> Word {
        let stop = self.len().min(start + length);
        let end = match self.end {
            _ if stop < self.len() => End::Open,
            End::Loop(back) => back.checked_sub(start).map_or(End::Open, End::Loop),
            end => end,
        };
        Word { steps: self.steps[start..stop].to_vec(), end }
    }

    /// The length and the end of a word of the same kind that has at most so many steps.
    pub fn shape_within(&self, most: usize) -> (usize, End) {
        let length = self.len().min(most);
        match self.end {
            End::Loop(back) if length < self.len() => {
                (length, End::Loop(length - (self.len() - back).min(length / 2)))
            }
            end => (length, end),
        }
    }

    /// Steps from a place, closed as a word of the same kind. It need not satisfy what this one does.
    pub fn excerpt(&self, start: usize, most: usize) -> Word {
        let (length, end) = self.shape_within(most);
        Word { steps: self.steps[start..start + length].to_vec(), end }
    }
}
