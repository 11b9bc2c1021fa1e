//! Numbers on a logarithmic scale.

/// Cuts each doubling into `2^bits` bins, so that small numbers have a bin each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub bits: u32,
}

impl Scale {
    #[inline]
    pub fn bin(self, number: u64) -> u32 {
        let shift = (number | 1).ilog2().saturating_sub(self.bits);
        (shift << self.bits) + (number >> shift) as u32
    }

    /// The least number in a bin.
    pub fn start(self, bin: u32) -> u64 {
        let shift = (bin >> self.bits).saturating_sub(1);
        u64::from(bin - (shift << self.bits)) << shift
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_adjoin() {
        for scale in [0, 1, 2, 5].map(|bits| Scale { bits }) {
            for bin in 1..=scale.bin(u64::MAX) {
                assert_eq!(
                    [scale.start(bin) - 1, scale.start(bin)].map(|n| scale.bin(n)),
                    [bin - 1, bin]
                );
            }
        }
    }
}
