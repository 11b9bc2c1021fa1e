//! What a trace stands for.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// How a trace relates to the run that it records, and so what it means to satisfy a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Semantics {
    /// A whole run: standard LTLf, where `X` is strong.
    Complete,
    /// A run cut short, such as one long stream: it satisfies a formula unless it is a bad prefix.
    Existential,
    /// A run cut short that satisfies a formula only if it is a good prefix.
    Universal,
    /// An infinite word: a stem, then a loop for ever.
    Lasso,
}

impl Semantics {
    fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Existential => "existential",
            Self::Universal => "universal",
            Self::Lasso => "lasso",
        }
    }
}

impl fmt::Display for Semantics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Semantics {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Complete, Self::Existential, Self::Universal, Self::Lasso]
            .into_iter()
            .find(|semantics| semantics.name() == text)
            .ok_or("the semantics are complete, existential, universal and lasso")
    }
}
