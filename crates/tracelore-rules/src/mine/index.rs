//! Where each name is true in each distinct trace, so that a binding reads only its own steps.

use tracelore_log::{Log, Semantics, Variant};

/// Ends each list of positions, so that merging lists needs no test for their ends.
pub const NO_MORE: u32 = u32::MAX;

pub struct Index {
    pub traces: Vec<Distinct>,
    /// One for each name of the alphabet, and a last one for a name that never occurs.
    pub names: Vec<Occurrences>,
}

pub struct Distinct {
    /// The first trace of the log that is like this.
    pub first: usize,
    pub length: u32,
    pub weight: u64,
}

#[derive(Clone, Default)]
pub struct Occurrences {
    /// The distinct traces that have the name, and where their positions start.
    pub traces: Vec<(u32, u32)>,
    pub positions: Vec<u32>,
    /// The traces of the log that have it; on a stream, the steps.
    pub units: u64,
}

impl Index {
    /// With `backwards`, positions count from the end of their trace.
    pub fn new(log: &Log, backwards: bool) -> Self {
        let (alphabet, is_stream) = (log.alphabet(), log.semantics() == Semantics::Existential);
        // Equal streams can differ in their times.
        let variants = match is_stream {
            true => (0..log.trace_count()).map(|first| Variant { first, count: 1 }).collect(),
            false => log.variants(),
        };
        let distinct = |Variant { first, count }| Distinct {
            first,
            length: log.trace(first).len() as u32,
            weight: count,
        };
        let traces: Vec<Distinct> = variants.into_iter().map(distinct).collect();

        let mut names = vec![Occurrences::default(); alphabet.names().len() + 1];
        let mut last_trace = vec![u32::MAX; names.len()];
        for (number, trace) in (0..).zip(&traces) {
            let mut add = |name: usize, position: u32| {
                let found = &mut names[name];
                if std::mem::replace(&mut last_trace[name], number) != number {
                    found.positions.push(NO_MORE);
                    found.traces.push((number, found.positions.len() as u32));
                    found.units += trace.weight;
                }
                found.positions.push(position);
            };
            let letters = log.trace(trace.first).letters();
            let letter = |position: u32| {
                letters[if backwards { trace.length - 1 - position } else { position } as usize]
            };
            if !alphabet.is_boolean() {
                (0..trace.length).for_each(|position| add(letter(position).index(), position));
                continue;
            }
            for group in 0..alphabet.names().len().div_ceil(64) {
                // A loop of its own lets the reads, which miss the cache, overlap.
                let words =
                    (0..trace.length).map(|position| alphabet.word(letter(position), group));
                for (position, mut word) in (0..).zip(words.collect::<Vec<_>>()) {
                    while word != 0 {
                        add(64 * group + word.trailing_zeros() as usize, position);
                        word &= word - 1;
                    }
                }
            }
        }
        for found in &mut names {
            if is_stream {
                found.units = (found.positions.len() - found.traces.len()) as u64;
            }
            found.positions.push(NO_MORE);
        }
        Self { traces, names }
    }
}

/// The names of a binding, followed through the traces in order.
pub struct Cursor<'a, const ATOMS: usize> {
    names: [&'a Occurrences; ATOMS],
    traces: [&'a [(u32, u32)]; ATOMS],
}

impl<'a, const ATOMS: usize> Cursor<'a, ATOMS> {
    pub fn new(index: &'a Index, binding: &[usize]) -> Self {
        let names = std::array::from_fn(|atom| {
            &index.names[binding.get(atom).copied().unwrap_or(index.names.len() - 1)]
        });
        Self { names, traces: names.map(|name| &name.traces[..]) }
    }

    /// The first trace from this one on that has one of the atoms in a mask.
    #[inline]
    pub fn next_with(&mut self, atoms: u32, from: u32) -> u32 {
        let among = (0..ATOMS).filter(|atom| atoms >> atom & 1 == 1);
        among
            .filter_map(|atom| self.seek(atom, from))
            .fold(NO_MORE, |first, (trace, _)| first.min(trace))
    }

    #[inline]
    fn seek(&mut self, atom: usize, trace: u32) -> Option<(u32, u32)> {
        let rest = &mut self.traces[atom];
        let is_before = |&(other, _): &(u32, u32)| other < trace;
        let skipped = rest
            .iter()
            .take(4)
            .position(|entry| !is_before(entry))
            .unwrap_or_else(|| rest.partition_point(is_before));
        *rest = &rest[skipped..];
        rest.first().copied()
    }

    /// The steps of a trace at which some atom is true.
    #[inline]
    pub fn hits(&mut self, trace: u32) -> Hits<'a, ATOMS> {
        let list = |atom: usize| match self.seek(atom, trace) {
            Some((found, start)) if found == trace => {
                let positions = &self.names[atom].positions;
                let end = self.traces[atom].get(1).map_or(positions.len(), |next| next.1 as usize);
                &positions[start as usize..end]
            }
            _ => &[NO_MORE][..],
        };
        Hits { lists: std::array::from_fn(list), next: [0; ATOMS] }
    }
}

/// Positions in order, each with the mask of the atoms that are true there.
#[derive(Clone)]
pub struct Hits<'a, const ATOMS: usize> {
    lists: [&'a [u32]; ATOMS],
    next: [usize; ATOMS],
}

impl<const ATOMS: usize> Hits<'_, ATOMS> {
    /// Those from a position on.
    pub fn from(&self, position: u32) -> Self {
        let next = self.lists.map(|list| list.partition_point(|&at| at < position));
        Self { lists: self.lists, next }
    }

    /// How many of those still to come have an atom.
    pub fn count_of(&self, atom: usize) -> usize {
        self.lists[atom].len() - 1 - self.next[atom]
    }

    /// The mask of the atoms that are still to come.
    #[inline]
    pub fn atoms(&self) -> u32 {
        (0..ATOMS).map(|atom| u32::from(self.lists[atom][self.next[atom]] != NO_MORE) << atom).sum()
    }
}

impl<const ATOMS: usize> Iterator for Hits<'_, ATOMS> {
    type Item = (u32, usize);

    #[inline]
    fn next(&mut self) -> Option<(u32, usize)> {
        let heads: [u32; ATOMS] = std::array::from_fn(|atom| self.lists[atom][self.next[atom]]);
        let position = heads.into_iter().min().filter(|&position| position != NO_MORE)?;
        let mut mask = 0;
        for (atom, head) in heads.into_iter().enumerate() {
            // No branch: which atom comes next is as good as random.
            self.next[atom] += usize::from(head == position);
            mask |= usize::from(head == position) << atom;
        }
        Some((position, mask))
    }
}
