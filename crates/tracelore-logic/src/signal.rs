//! What a proposition's name says about a waveform.

/// A proposition, as the waveform reader names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal<'a> {
    /// Any other name.
    Bit(&'a str),
    /// `state == 2`: a vector and one of its values, which exclude each other.
    Equals(&'a str, &'a str),
    /// `$changed(address)`: a vector has another value than at the step before.
    Changed(&'a str),
}

impl<'a> Signal<'a> {
    /// Reads a name.
    pub fn of(name: &'a str) -> Self {
        let is_word = |text: &str| !text.is_empty() && !text.contains(char::is_whitespace);
        let changed = name.strip_prefix("$changed(").and_then(|rest| rest.strip_suffix(')'));
        match (changed, name.split_once(" == ")) {
            (Some(vector), _) if is_word(vector) => Self::Changed(vector),
            (_, Some((vector, value))) if is_word(vector) && is_word(value) => {
                Self::Equals(vector, value)
            }
            _ => Self::Bit(name),
        }
    }

    /// Whether it says nothing about a vector.
    pub fn is_bit(self) -> bool {
        matches!(self, Self::Bit(_))
    }

    /// The vector that it gives a value.
    pub fn compared(self) -> Option<&'a str> {
        if let Self::Equals(vector, _) = self { Some(vector) } else { None }
    }
}
