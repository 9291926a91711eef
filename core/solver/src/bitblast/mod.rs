//! Bit-blasting to a circuit for [`crate::sat`]. Each term is encoded with the minimum width that its range permits.
//!
//! Wide products and quotients use counterexample-guided abstraction refinement: they start as unconstrained words, and
//! are encoded only when a model assigns them an inconsistent value. Floating-point operations are refined in two
//! stages (see `float_refinement`).

mod circuit;
mod float;
mod float_refinement;
mod table;

use rustc_hash::FxHashMap;

use crate::domain::{Assignment, Domain, Op};
use crate::term::range::Range;
use crate::term::{Cone, ConeVariable, Node, Term, TermStore};
use crate::{SolveResult, SolveStatus};
use circuit::{Bit, Circuit, Word, get_bit};
use float_refinement::FloatAbstraction;
use table::TableLookup;

/// An incremental SAT encoding of the terms of one term store.
#[derive(Default)]
pub struct BitBlaster {
    circuit: Circuit,
    /// The encoding of each node, by node index.
    words: FxHashMap<usize, Word>,
    /// The quotient and remainder for each pair of dividend and divisor.
    divisions: FxHashMap<(Term, Term), (Word, Word)>,
    /// The integer nodes whose words are not yet constrained by their operands.
    abstracted_terms: Vec<Term>,
    floats: FloatAbstraction,
    truncated_count: usize,
}

/// Products and quotients with more partial product bits than this are initially abstracted.
const MAX_EAGER_PARTIAL_PRODUCT_BITS: usize = 100;
/// The number of stages of the barrel shifter, for shift counts up to 63.
const SHIFT_STAGE_COUNT: usize = 6;

/// The limits on the cost of one query.
#[derive(Clone, Copy)]
pub struct CostLimits {
    pub max_cost: u64,
    /// Also applies once the query has an exact floating-point circuit.
    pub max_float_cost: u64,
}

impl BitBlaster {
    pub fn get_cost(&self) -> u64 {
        self.circuit.get_cost() + self.floats.cost
    }

    /// Returns the number of encoded nodes, including truncated nodes.
    pub fn count_encoded_nodes(&self) -> usize {
        self.words.len() + self.truncated_count
    }

    /// Discards the words of terms with an index of at least `term_count`. Their clauses only define fresh bits, so the
    /// clauses remain.
    pub fn truncate_terms(&mut self, term_count: usize) {
        let previous_count = self.words.len();
        self.words.retain(|&index, _| index < term_count);
        self.divisions.retain(|(left, right), _| left.index().max(right.index()) < term_count);
        self.abstracted_terms.retain(|term| term.index() < term_count);
        self.floats.truncate_terms(term_count);
        self.truncated_count += previous_count - self.words.len();
    }

    /// Checks the conjunction of `goals` within the given limits. `cone` must be the cone of `goals`.
    /// The search starts from its `initial_values`, if there are any.
    pub fn check_sat(
        &mut self,
        terms: &TermStore,
        cone: &Cone,
        goals: &[Term],
        initial_values: &[i128],
        CostLimits { max_cost, max_float_cost }: CostLimits,
    ) -> SolveResult {
        let mut cost_limit = self.get_cost() + max_cost;
        let float_cost_limit = self.get_cost() + max_cost.min(max_float_cost);
        let mut assumptions = Vec::new();
        for &goal in goals {
            if !self.encode_formula(terms, goal, cost_limit) {
                return SolveResult::Unknown;
            }
            assumptions.push(self.get_word(goal)[0]);
        }
        self.circuit.set_word_phases(cone.variables.iter().filter_map(|&ConeVariable { id, index, .. }| {
            self.words.get(&terms.get_variable_entry(id).0.index()).zip(initial_values.get(index).copied())
        }));
        loop {
            if self.floats.has_circuit_in(cone) {
                cost_limit = float_cost_limit;
            }
            match self.circuit.check_sat(&assumptions, cost_limit.saturating_sub(self.floats.cost)) {
                SolveStatus::Sat => {}
                SolveStatus::Unsat => return SolveResult::Unsat,
                SolveStatus::Unknown => return SolveResult::Unknown,
            }
            let mut assignment = Assignment::default();
            for &ConeVariable { id, .. } in &cone.variables {
                if let Some(word) = self.words.get(&terms.get_variable_entry(id).0.index()) {
                    assignment.set(id, self.circuit.read_word(word));
                }
            }
            let values = cone.evaluate_assignment(&assignment);
            if goals.iter().all(|&goal| Cone::read_value(&values, cone.to_local_term(goal)) == 1) {
                return SolveResult::Sat(assignment);
            }
            // Both kinds of refinement read the last model, which has no values for the bits that they create.
            let refinements = self.select_float_refinements(terms, goals);
            let is_refined = self.refine_abstraction(terms, cone) || !refinements.is_empty();
            if !is_refined
                || !self.apply_float_refinements(terms, cone, refinements, cost_limit, float_cost_limit)
                || self.get_cost() > cost_limit
            {
                return SolveResult::Unknown;
            }
        }
    }

    /// Encodes the abstracted nodes of `cone` whose values are inconsistent in the last model. Returns false if no node
    /// was refined.
    fn refine_abstraction(&mut self, terms: &TermStore, cone: &Cone) -> bool {
        let read_value = |term| self.circuit.read_word(&self.get_word(term));
        let is_inconsistent = |term: Term| match terms.get_node(term) {
            Node::Apply(op, left, right) => {
                cone.contains(term) && op.evaluate_operands(read_value(left), read_value(right)) != read_value(term)
            }
            _ => false,
        };
        let (inconsistent, consistent): (Vec<Term>, _) =
            self.abstracted_terms.iter().partition(|&&term| is_inconsistent(term));
        self.abstracted_terms = consistent;
        for &term in &inconsistent {
            let (exact_word, abstract_word) = (self.encode_node(terms, term), self.get_word(term));
            self.circuit.assert_equal(&exact_word, &abstract_word);
        }
        !inconsistent.is_empty()
    }

    fn get_word(&self, term: Term) -> Word {
        let word = &self.words[&term.index()];
        if term.is_negated() { vec![!word[0], Bit::FALSE] } else { word.clone() }
    }

    /// Returns the operands of the circuit for `term`. A comparison of a difference with 0 or −1 compares the operands
    /// of the difference directly, without a subtractor.
    fn get_encoding_operands(terms: &TermStore, term: Term) -> [Term; 3] {
        if let Node::Apply(op @ (Op::LessEqual | Op::Equal), difference, limit) = terms.get_node(term)
            && let Node::Apply(Op::Subtract, left, right) = terms.get_node(difference)
            && (limit == Term::FALSE || op == Op::LessEqual && terms.as_constant(limit) == Some(-1))
            && terms.get_range(difference) != (0, 1)
        {
            return [left, right, limit];
        }
        terms.get_node(term).get_operands()
    }

    /// Encodes `goal` and its operands in post-order. Returns false if the cost exceeds `cost_limit` first.
    fn encode_formula(&mut self, terms: &TermStore, goal: Term, cost_limit: u64) -> bool {
        let mut stack = vec![Term::new(goal.index(), false)];
        while let Some(&term) = stack.last() {
            let previous_length = stack.len();
            if !self.words.contains_key(&term.index()) {
                let is_missing = |operand: &Term| term != Term::FALSE && !self.words.contains_key(&operand.index());
                let lookup = TableLookup::from_term(terms, term);
                let operands = match &lookup {
                    Some(lookup) => &lookup.list_operands()[..],
                    None => &Self::get_encoding_operands(terms, term),
                };
                stack.extend(
                    operands.iter().copied().filter(is_missing).map(|operand| Term::new(operand.index(), false)),
                );
                if stack.len() > previous_length {
                    continue;
                } else if self.get_cost() > cost_limit {
                    return false;
                }
                let word = if let Some(lookup) = &lookup {
                    let low_bits = self.encode_lookup(lookup, compute_width(terms.get_range(term)));
                    self.resize_word(low_bits, terms.get_range(term))
                } else if let Node::Apply(Op::Float(..), ..) = terms.get_node(term) {
                    self.floats.add_term(term);
                    self.create_unconstrained_word(terms.get_range(term))
                } else if self.should_abstract(terms, term) {
                    self.abstracted_terms.push(term);
                    self.create_unconstrained_word(terms.get_range(term))
                } else {
                    self.encode_node(terms, term)
                };
                self.words.insert(term.index(), word);
            }
            stack.pop();
        }
        true
    }

    fn should_abstract(&self, terms: &TermStore, term: Term) -> bool {
        match terms.get_node(term) {
            Node::Apply(op @ (Op::Multiply | Op::Divide | Op::Remainder), left, right) => {
                let partial_product_count = match terms.as_constant(right) {
                    Some(constant) if op == Op::Multiply || is_power_of_two(constant) => constant.count_ones() as usize,
                    _ => compute_width(terms.get_range(right)),
                };
                partial_product_count * compute_width(terms.get_range(left)) > MAX_EAGER_PARTIAL_PRODUCT_BITS
            }
            _ => false,
        }
    }

    /// Returns a word of fresh bits that is constrained only to `range`.
    fn create_unconstrained_word(&mut self, range: Range) -> Word {
        let bits = (0..compute_width(range)).map(|_| self.circuit.create_bit()).collect();
        let word = self.resize_word(bits, range);
        let (low, high) = (self.circuit.encode_constant(range.0), self.circuit.encode_constant(range.1));
        for (a, b) in [(&low, &word), (&word, &high)] {
            let ordered = self.circuit.encode_less_equal(a, b);
            self.circuit.add_clause(&[ordered]);
        }
        word
    }

    /// Returns the word for a value in `range`, given its `low_bits`. Appends a zero sign bit if `range` is
    /// non-negative.
    fn resize_word(&self, low_bits: Word, range: Range) -> Word {
        let mut word: Word = (0..compute_width(range)).map(|index| get_bit(&low_bits, index)).collect();
        if range.0 >= 0 {
            word.push(Bit::FALSE);
        }
        word
    }

    fn encode_node(&mut self, terms: &TermStore, term: Term) -> Word {
        let range = terms.get_range(term);
        let op = match terms.get_node(term) {
            Node::Constant => return self.circuit.encode_constant(range.0),
            Node::Variable(_) => return self.create_unconstrained_word(range),
            Node::Apply(op, ..) => Some(op),
            Node::Select(..) => None,
        };
        let operands = Self::get_encoding_operands(terms, term);
        let [a, b, c] = operands.map(|operand| self.get_word(operand));
        let width = compute_width(range);
        let circuit = &mut self.circuit;
        let mut map_bits = |encode_bit: &dyn Fn(&mut Circuit, usize) -> Bit| {
            (0..width).map(|index| encode_bit(circuit, index)).collect()
        };
        let low_bits = match op {
            None => map_bits(&|circuit, index| circuit.encode_select(a[0], get_bit(&b, index), get_bit(&c, index))),
            Some(Op::And | Op::BitAnd) => {
                map_bits(&|circuit, index| circuit.encode_and(get_bit(&a, index), get_bit(&b, index)))
            }
            Some(Op::BitOr) => map_bits(&|circuit, index| circuit.encode_or(get_bit(&a, index), get_bit(&b, index))),
            Some(Op::BitXor) => map_bits(&|circuit, index| circuit.encode_xor(get_bit(&a, index), get_bit(&b, index))),
            Some(Op::Wrap(_)) => a,
            Some(Op::Add) => circuit.encode_add(&a, &b, Bit::FALSE, width),
            Some(Op::Subtract) => circuit.encode_add(&a, &b, Bit::TRUE, width),
            Some(Op::Multiply) => circuit.encode_multiply(&a, &b, width),
            Some(Op::Equal) => vec![circuit.encode_equal(&a, &b)],
            Some(Op::LessEqual) if operands[2] == Term::FALSE => vec![circuit.encode_less_equal(&a, &b)],
            Some(Op::LessEqual) => vec![!circuit.encode_less_equal(&b, &a)],
            Some(op @ (Op::ShiftLeft | Op::ShiftRight)) => self.encode_shift(op, a, &b, width),
            Some(Op::Divide) => self.encode_division(terms, operands[0], operands[1]).0,
            Some(Op::Remainder) => self.encode_division(terms, operands[0], operands[1]).1,
            Some(Op::Not | Op::Float(..)) => {
                unreachable!("`Not` is a flag of `Term`, and `float_refinement` encodes `Float` operations")
            }
        };
        self.resize_word(low_bits, range)
    }

    fn encode_shift(&mut self, op: Op, mut word: Word, count: &[Bit], width: usize) -> Word {
        let (length, zero) = (if op == Op::ShiftLeft { width } else { word.len() }, Bit::FALSE);
        for stage in 0..SHIFT_STAGE_COUNT {
            let get_shifted_bit = |index: usize| match op {
                Op::ShiftLeft => index.checked_sub(1 << stage).map_or(zero, |from| get_bit(&word, from)),
                _ => get_bit(&word, index + (1 << stage)),
            };
            word = (0..length)
                .map(|index| {
                    self.circuit.encode_select(get_bit(count, stage), get_shifted_bit(index), get_bit(&word, index))
                })
                .collect();
        }
        word
    }

    /// Returns the quotient and remainder of `left` and `right`. Uses restoring division of the magnitudes, so that
    /// unit propagation alone computes the results from assigned operands.
    fn encode_division(&mut self, terms: &TermStore, left: Term, right: Term) -> (Word, Word) {
        if let Some(cached) = self.divisions.get(&(left, right)) {
            return cached.clone();
        }
        let (a, b) = (self.get_word(left), self.get_word(right));
        let circuit = &mut self.circuit;
        if let Some(divisor) = terms.as_constant(right).filter(|&divisor| is_power_of_two(divisor)) {
            return circuit.encode_shifting_division(&a, divisor.ilog2() as usize);
        }
        let (dividend, divisor) = (circuit.encode_abs(&a), circuit.encode_abs(&b));
        let (low, high) = terms.get_range(right);
        let remainder_width = compute_width((0, low.abs().max(high.abs())));
        let (mut quotient, mut remainder) = (vec![Bit::FALSE; dividend.len()], vec![Bit::FALSE]);
        for index in (0..dividend.len() - 1).rev() {
            remainder.insert(0, dividend[index]);
            let reduced = circuit.encode_add(&remainder, &divisor, Bit::TRUE, remainder.len().max(divisor.len()));
            quotient[index] = !reduced[reduced.len() - 1];
            let length = remainder_width.min(remainder.len() - 1);
            remainder = (0..length)
                .map(|bit_index| circuit.encode_select(quotient[index], reduced[bit_index], remainder[bit_index]))
                .chain([Bit::FALSE])
                .collect();
        }
        let (is_dividend_negative, is_divisor_zero) = (a[a.len() - 1], circuit.encode_equal(&b, &[Bit::FALSE]));
        let signs_differ = circuit.encode_xor(is_dividend_negative, b[b.len() - 1]);
        let quotient = circuit.encode_add(&[Bit::FALSE], &quotient, signs_differ, quotient.len());
        let remainder = circuit.encode_add(&[Bit::FALSE], &remainder, is_dividend_negative, remainder.len());
        let results: (Word, Word) = (
            quotient.iter().map(|&bit| circuit.encode_and(bit, !is_divisor_zero)).collect(),
            (0..a.len())
                .map(|index| circuit.encode_select(is_divisor_zero, a[index], get_bit(&remainder, index)))
                .collect(),
        );
        self.divisions.insert((left, right), results.clone());
        results
    }
}

fn is_power_of_two(value: i128) -> bool {
    u128::try_from(value).is_ok_and(u128::is_power_of_two)
}

/// Returns the number of bits that distinguish the values in `low..=high`. Includes a sign bit only if `low` is
/// negative.
fn compute_width((low, high): Range) -> usize {
    let count_bits = |value: i128| 128 - (value ^ value >> 127).leading_zeros() as usize;
    (count_bits(low).max(count_bits(high)) + usize::from(low < 0)).max(1)
}
