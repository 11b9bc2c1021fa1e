//! Guards as text.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracelore_logic::Formula;

use super::Notation;
use crate::diagram::{Diagrams, FALSE, Id, TRUE};

/// A conjunction of variables with their values.
type Cube = Vec<(u32, bool)>;

/// A function, and cubes whose sum it is.
type Cover = (Id, Vec<Cube>);

pub(super) struct Guards<'a> {
    names: &'a [String],
    notation: Notation,
    diagrams: Diagrams,
    covers: FxHashMap<(Id, Id), Option<Cover>>,
    /// Guards too long to spell out are defined node by node. Those that one uses have smaller ids.
    pub aliases: BTreeMap<Id, String>,
}

impl<'a> Guards<'a> {
    pub fn new(names: &'a [String], notation: Notation, diagrams: Diagrams) -> Self {
        Self { names, notation, diagrams, covers: FxHashMap::default(), aliases: BTreeMap::new() }
    }

    /// A sum of products, or the name of an alias.
    pub fn label(&mut self, guard: Id) -> String {
        let mut undefined = Vec::new();
        let label = self.mention(guard, &mut undefined);
        while let Some(id) = undefined.pop() {
            let (node, mut cases) = (self.diagrams[id], Vec::new());
            if self.aliases.contains_key(&id) {
                continue;
            }
            for (value, rest) in [(false, node.low), (true, node.high)] {
                if rest != FALSE {
                    let rest = self.mention(rest, &mut undefined);
                    cases.push(format!("{} & ({rest})", self.literal(node.variable, value)));
                }
            }
            self.aliases.insert(id, cases.join(" | "));
        }
        label
    }

    fn mention(&mut self, guard: Id, aliases: &mut Vec<Id>) -> String {
        if guard <= TRUE {
            let constants = if self.notation == Notation::Hoa { ["f", "t"] } else { ["0", "1"] };
            return constants[guard as usize].to_owned();
        }
        let Some((_, cubes)) = self.cover(guard, guard, 0) else {
            aliases.push(guard);
            return format!("@g{guard}");
        };
        let product = |cube: &Cube| {
            cube.iter().rev().map(|&(variable, value)| self.literal(variable, value)).join(" & ")
        };
        cubes.iter().map(product).join(" | ")
    }

    fn literal(&self, variable: u32, value: bool) -> String {
        let sign = if value { "" } else { "!" };
        match self.notation {
            Notation::Hoa => format!("{sign}{variable}"),
            Notation::Dot => format!("{sign}{}", Formula::atom(&self.names[variable as usize])),
        }
    }

    /// An irredundant sum of products between two bounds, and its function (Minato 1992); `None`
    /// if it is long.
    fn cover(&mut self, lower: Id, upper: Id, depth: usize) -> Option<Cover> {
        const MAX_CUBES: usize = 64;
        const MAX_DEPTH: usize = 256;
        if lower == FALSE || upper == TRUE {
            return Some(if lower == FALSE {
                (FALSE, Vec::new())
            } else {
                (TRUE, vec![Vec::new()])
            });
        }
        if let Some(known) = self.covers.get(&(lower, upper)) {
            return known.clone();
        }
        self.covers.insert((lower, upper), None);
        (depth < MAX_DEPTH).then_some(())?;
        let variable = self.diagrams[lower].variable.min(self.diagrams[upper].variable);
        let (needed, allowed) =
            (self.diagrams.branches(lower, variable), self.diagrams.branches(upper, variable));
        let (mut cubes, mut sides, mut rest) = (Vec::new(), [FALSE; 2], FALSE);
        for (value, needed, here, there) in
            [(true, needed.1, allowed.1, allowed.0), (false, needed.0, allowed.0, allowed.1)]
        {
            let only_here = self.diagrams.and_not(needed, there);
            self.diagrams.check().ok()?;
            let (covered, found) = self.cover(only_here, here, depth + 1)?;
            cubes.extend(found.into_iter().map(|cube| [cube, vec![(variable, value)]].concat()));
            let left = self.diagrams.and_not(needed, covered);
            (sides[usize::from(value)], rest) = (covered, self.diagrams.or(rest, left));
        }
        let both = self.diagrams.and(allowed.0, allowed.1);
        self.diagrams.check().ok()?;
        let (covered, found) = self.cover(rest, both, depth + 1)?;
        cubes.extend(found);
        let sides = self.diagrams.branch(variable, sides[0], sides[1]);
        let function = self.diagrams.or(sides, covered);
        let cover = (cubes.len() <= MAX_CUBES && self.diagrams.check().is_ok())
            .then_some((function, cubes));
        self.covers.insert((lower, upper), cover.clone());
        cover
    }
}
