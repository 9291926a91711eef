//! Round-robin partitioning of the functions among several machines (`--shard`).

use std::str::FromStr;

use crate::FunctionId;

/// The `K`th of `N` disjoint subsets of the functions. It is parsed from `K/N`.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// `K - 1`, which is less than `count`.
    index: usize,
    count: usize,
}

impl Shard {
    pub(super) fn select_functions(self, functions: &[FunctionId]) -> Vec<FunctionId> {
        functions.iter().copied().skip(self.index).step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_shard = || {
            let (ordinal, count) = text.split_once('/')?;
            let index = ordinal.parse::<usize>().ok()?.checked_sub(1)?;
            let count = count.parse().ok()?;
            (index < count).then_some(Self { index, count })
        };
        parse_shard().ok_or("expected K/N, with K from 1 to N")
    }
}
