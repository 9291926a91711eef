//! A seeded pseudorandom number generator (SplitMix64), which makes random choices reproducible.

#[derive(Clone, Debug, Default)]
pub struct Random(pub u64);

impl Random {
    pub fn generate_bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    /// Returns a value in `0..limit`.
    pub fn sample_index(&mut self, limit: usize) -> usize {
        (self.generate_bits() % limit as u64) as usize
    }

    /// Returns true with probability `1 / inverse_probability`.
    pub fn sample_bernoulli(&mut self, inverse_probability: usize) -> bool {
        self.sample_index(inverse_probability) == 0
    }

    /// Returns a value in `low..=high`.
    pub fn sample_range(&mut self, low: i128, high: i128) -> i128 {
        low + i128::from(self.generate_bits()) % (high - low + 1)
    }

    /// Permutes `items` with the Fisher-Yates algorithm.
    pub fn shuffle_slice<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.sample_index(last + 1));
        }
    }
}
