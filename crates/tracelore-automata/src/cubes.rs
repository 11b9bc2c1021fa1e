//! Sets of Boolean steps as short alternatives, for people to read.

use crate::{Class, Machine};

impl Machine {
    /// Conjunctions of literals, each as short as it can be, that together hold in exactly the
    /// Boolean steps of the wanted classes. It tries every valuation, so the atoms must be few.
    pub fn cubes(&self, wanted: impl Fn(Class) -> bool) -> impl Iterator<Item = Vec<(&str, bool)>> {
        let atoms = self.atoms().iter().map(String::as_str).enumerate();
        let value = |step: usize, atom: usize| step >> atom & 1 == 1;
        let (mut uncovered, outside): (Vec<usize>, Vec<usize>) =
            (0..1 << atoms.len()).partition(|&step| wanted(self.class(|atom| value(step, atom))));
        std::iter::from_fn(move || {
            let step = *uncovered.first()?;
            let differs = |other: usize, fixed: usize| (other ^ step) & fixed != 0;
            let fixed = (0..atoms.len()).fold(usize::MAX, |fixed, atom| {
                let fewer = fixed & !(1 << atom);
                if outside.iter().all(|&other| differs(other, fewer)) { fewer } else { fixed }
            });
            uncovered.retain(|&other| differs(other, fixed));
            let literals = atoms.clone().filter(|&(atom, _)| value(fixed, atom));
            Some(literals.map(|(atom, name)| (name, value(step, atom))).collect())
        })
    }
}
