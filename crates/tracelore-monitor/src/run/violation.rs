//! A violation before it is put into words, which most never are.

use tracelore_automata::{Class, State};

use super::{
    learned::Link,
    moment::{Spot, Ticks},
};

/// Which check failed, by its place in its list, and how.
#[derive(Clone, Copy, Debug)]
pub enum Breach {
    UnseenEvent,
    /// A step of this class, or the end, broke an automaton in this state.
    Automaton {
        runner: usize,
        state: State,
        class: Option<Class>,
    },
    /// A lasso goes round for ever without meeting a rule.
    Loop {
        rule: usize,
    },
    Overdue {
        runner: usize,
        state: State,
    },
    Hasty {
        runner: usize,
        delay: Ticks,
    },
    /// A rule with a time condition: a step broke it, or time ran out.
    Timed {
        timed: usize,
        is_overdue: bool,
    },
    Relation(Link),
    Count {
        check: usize,
        event: u32,
    },
    Sum {
        check: usize,
    },
    Period {
        check: usize,
        delay: Option<Ticks>,
        follows_another: bool,
    },
    Crowding {
        check: usize,
        delay: Ticks,
        follows_another: bool,
    },
    Neighbour {
        check: usize,
        delay: Ticks,
    },
    Context {
        context: usize,
    },
    Novelty {
        check: usize,
        new: u64,
        steps: u64,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Violation {
    pub breach: Breach,
    pub trigger: Option<Spot>,
}

impl Breach {
    pub fn triggered_by(self, trigger: impl Into<Option<Spot>>) -> Violation {
        Violation { breach: self, trigger: trigger.into() }
    }

    /// Findings at one step are led by the lowest.
    pub fn precedence(&self) -> u8 {
        match self {
            Self::UnseenEvent => 0,
            Self::Automaton { .. }
            | Self::Loop { .. }
            | Self::Timed { .. }
            | Self::Overdue { .. } => 1,
            Self::Count { .. } | Self::Relation(_) | Self::Sum { .. } => 2,
            Self::Period { .. } | Self::Crowding { .. } => 3,
            Self::Context { .. } => 4,
            Self::Hasty { .. } | Self::Neighbour { .. } => 5,
            Self::Novelty { .. } => 6,
        }
    }
}
