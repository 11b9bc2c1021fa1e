//! The last few events of a trace, packed in one word.

use std::collections::VecDeque;

/// The most events in a sequence.
pub const LONGEST: usize = 5;

/// How sequences over some event types are packed: the newest event in the lowest bits.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    /// Stands before the first event and after the last.
    pub boundary: u32,
    /// The most events in a window.
    pub longest: usize,
    bits: usize,
}

impl Packing {
    /// For symbols up to `events`, which stands for any unknown event.
    pub fn new(events: usize) -> Self {
        let boundary = events as u32 + 1;
        let bits = boundary.ilog2() as usize + 1;
        Self { boundary, longest: LONGEST.min(63 / bits), bits }
    }

    /// The window before the first event.
    pub fn start(self) -> u64 {
        self.pack(std::iter::repeat_n(self.boundary, self.longest))
    }

    pub fn pack(self, symbols: impl IntoIterator<Item = u32>) -> u64 {
        symbols.into_iter().fold(0, |window, symbol| self.push(window, symbol))
    }

    #[inline]
    pub fn push(self, window: u64, symbol: u32) -> u64 {
        self.suffix(window << self.bits | u64::from(symbol), self.longest)
    }

    #[inline]
    pub fn suffix(self, window: u64, length: usize) -> u64 {
        window & ((1 << (self.bits * length)) - 1)
    }

    /// What came before the newest event, and that event.
    #[inline]
    pub fn split(self, window: u64) -> (u64, u32) {
        (window >> self.bits, self.suffix(window, 1) as u32)
    }

    /// The last `length` symbols, oldest first.
    pub fn symbols(self, window: u64, length: usize) -> impl Iterator<Item = u32> {
        (0..length).rev().map(move |age| self.suffix(window >> (self.bits * age), 1) as u32)
    }
}

/// The steps over which a burst of new sequences is counted.
pub const FRAME: u64 = 64;

/// The new sequences of the latest steps. A new loop counts once, however often it turns.
#[derive(Clone, Debug, Default)]
pub struct Frame(VecDeque<(u64, u64)>);

impl Frame {
    /// Notes a new sequence. Unless it is here already, tells how many now are.
    pub fn add(&mut self, step: u64, sequence: u64) -> Option<u32> {
        while self.0.pop_front_if(|&mut (then, _)| step - then >= FRAME).is_some() {}
        if self.0.iter().any(|&(_, known)| known == sequence) {
            return None;
        }
        self.0.push_back((step, sequence));
        Some(self.0.len() as u32)
    }
}
