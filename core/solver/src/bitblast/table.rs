//! Table lookups: a read of an array at a symbolic index is a chain of selections, each of which compares that index with a
//! constant. Its circuit is a tree of multiplexers on the bits of the index, in which a value propagates in logarithmic time.

use super::BitBlaster;
use super::circuit::{Bit, Word, get_bit};
use crate::domain::{Domain, Op};
use crate::term::{Node, Term, TermStore, range};

/// A shorter chain is encoded as it is.
const MIN_ENTRY_COUNT: usize = 8;
/// A table ends before its keys span this many strides for each entry. The tree for sparse keys would be larger than the chain.
const MAX_STRIDES_PER_ENTRY: usize = 4;
/// A lookup in a table of this many entries is deferred. See [`crate::sat::SatSolver::defer_gate`].
const MIN_DEFERRED_ENTRY_COUNT: usize = 32;

pub struct TableLookup {
    pub index: Term,
    /// The keys and their values. Of two entries with the same key, the first applies.
    entries: Vec<(i128, Term)>,
    default: Term,
}

impl TableLookup {
    /// Returns the lookup that the node of `term` performs, if it is one.
    pub fn from_term(terms: &TermStore, term: Term) -> Option<Self> {
        let match_entry = |term: Term| match terms.get_node(term) {
            Node::Select(condition, value, rest)
                if !term.is_negated()
                    && let Some((Op::Equal, index, key)) = terms.match_operation(condition) =>
            {
                Some((index, (terms.as_constant(key)?, value), rest))
            }
            _ => None,
        };
        let mut default = Term::new(term.index(), false);
        let (index, (first_key, _), _) = match_entry(default)?;
        let mut entries = Vec::new();
        let (mut low, mut high, mut varying_bits) = (first_key, first_key, 0);
        while let Some((_, (key, value), rest)) = match_entry(default).filter(|&(other_index, ..)| other_index == index)
        {
            (low, high) = range::compute_hull((low, high), (key, key));
            varying_bits |= key ^ first_key;
            let stride_count = high.abs_diff(low).unbounded_shr(varying_bits.trailing_zeros());
            if stride_count >= (MAX_STRIDES_PER_ENTRY * entries.len().max(MIN_ENTRY_COUNT)) as u128 {
                break;
            }
            entries.push((key, value));
            default = rest;
        }
        (entries.len() >= MIN_ENTRY_COUNT).then_some(Self { index, entries, default })
    }

    /// Returns the terms that must be encoded before the lookup.
    pub fn list_operands(&self) -> Vec<Term> {
        self.entries.iter().map(|&(_, value)| value).chain([self.default, self.index]).collect()
    }

    /// Returns the result of the lookup if its index equals `key`.
    pub fn get_value(&self, key: i128) -> Term {
        self.entries.iter().find(|entry| entry.0 == key).map_or(self.default, |entry| entry.1)
    }
}

impl BitBlaster {
    /// Returns the low `width` bits of the result of `lookup`.
    pub(super) fn encode_lookup(&mut self, lookup: &TableLookup, width: usize) -> Word {
        let index = self.get_word(lookup.index);
        // A key that the word of the index can't represent must not be confused with its low bits.
        let entries = lookup.entries.iter().copied().filter(|(key, _)| matches!(key >> (index.len() - 1), 0 | -1));
        let result = self.encode_subtree(&index, entries.collect(), lookup.default, width);
        if lookup.entries.len() >= MIN_DEFERRED_ENTRY_COUNT {
            result.iter().for_each(|&bit| self.circuit.defer_gate(bit));
        }
        result
    }

    /// Selects among `entries`, whose keys agree with the index in all but its `low_bits`.
    fn encode_subtree(&mut self, low_bits: &[Bit], entries: Vec<(i128, Term)>, default: Term, width: usize) -> Word {
        let Some((&selector, lower_bits)) = low_bits.split_last().filter(|_| !entries.is_empty()) else {
            let word = self.get_word(entries.first().map_or(default, |entry| entry.1));
            return (0..width).map(|index| get_bit(&word, index)).collect();
        };
        let (ones, zeros) = entries.into_iter().partition(|(key, _)| key >> lower_bits.len() & 1 != 0);
        let [then, otherwise] = [ones, zeros].map(|entries| self.encode_subtree(lower_bits, entries, default, width));
        then.into_iter()
            .zip(otherwise)
            .map(|(then, otherwise)| self.circuit.encode_select(selector, then, otherwise))
            .collect()
    }
}
