//! One trace's events, counted.

use tracelore_log::Letter;

/// How often each event happens in a trace, and where. Reused from trace to trace.
pub struct Tally {
    /// The events that happen, in order of first appearance.
    pub present: Vec<usize>,
    pub counts: Vec<u32>,
    /// Valid for the events that happen.
    pub first: Vec<u32>,
    pub last: Vec<u32>,
}

impl Tally {
    pub fn new(events: usize) -> Self {
        Self {
            present: Vec::new(),
            counts: vec![0; events],
            first: vec![0; events],
            last: vec![0; events],
        }
    }

    pub fn count(&mut self, letters: &[Letter]) {
        self.present.drain(..).for_each(|event| self.counts[event] = 0);
        for (step, letter) in (0..).zip(letters) {
            let event = letter.index();
            if self.counts[event] == 0 {
                self.present.push(event);
                self.first[event] = step;
            }
            self.counts[event] += 1;
            self.last[event] = step;
        }
    }
}
