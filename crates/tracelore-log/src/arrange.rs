//! Putting a new log's rows in order, with one spare 32-bit column at a time.

use crate::{Letter, Log};

impl Log {
    /// Groups the rows by their owners (none if they are grouped already) and sorts each trace
    /// stably by time. Heads come in holding their number of steps.
    pub(crate) fn arrange(&mut self, mut owners: Vec<u32>) {
        let mut end = 0;
        for head in &mut self.heads {
            let count = head.steps_end;
            // Handing out places moves each head from its trace's start to its end.
            head.steps_end = if owners.is_empty() { end + count } else { end };
            end += count;
        }
        for owner in &mut owners {
            let next = &mut self.heads[*owner as usize].steps_end;
            *owner = *next;
            *next += 1;
        }
        let mut spare = Vec::new();
        self.scatter(0, &owners, &mut spare);
        if self.times.is_empty() {
            return;
        }
        let (mut places, mut start) = (owners, 0);
        for index in 0..self.heads.len() {
            let end = self.heads[index].steps_end as usize;
            let times = &self.times[start..end];
            if !times.is_sorted() {
                spare.clear();
                spare.extend(0..times.len() as u32);
                spare.sort_by_key(|&row| times[row as usize]);
                places.resize(times.len(), 0);
                (0..).zip(&spare).for_each(|(place, &row)| places[row as usize] = place);
                self.scatter(start, &places, &mut spare);
            }
            start = end;
        }
    }

    /// Moves each row from `start` on to its place, counted from `start`.
    fn scatter(&mut self, start: usize, places: &[u32], spare: &mut Vec<u32>) {
        let rows = start..start + places.len();
        spare.resize(places.len(), 0);
        let letters = &mut self.letters[rows.clone()];
        scatter(letters, places, spare, |letter| letter.0, |_, word| Letter(word));
        scatter(&mut self.lines[rows.clone()], places, spare, |line| line, |_, word| word);
        if let Some(times) = self.times.get_mut(rows) {
            // Each pass moves the low half and swaps the halves.
            for _ in 0..2 {
                let swap = |old: i64, word| i64::from(word) << 32 | (old as u64 >> 32) as i64;
                scatter(times, places, spare, |ticks| ticks as u32, swap);
            }
        }
    }
}

fn scatter<T: Copy>(
    column: &mut [T],
    places: &[u32],
    spare: &mut [u32],
    take: impl Fn(T) -> u32,
    put: impl Fn(T, u32) -> T,
) {
    column.iter().zip(places).for_each(|(&value, &place)| spare[place as usize] = take(value));
    column.iter_mut().zip(spare).for_each(|(value, word)| *value = put(*value, *word));
}
