//! The general simplex of Dutertre and de Moura: decides whether bounds on linear forms have a rational solution.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use batsat::Lit;

use super::rational::Rational;
use crate::term::range::Range;

/// After this many pivots in one check, Bland's rule selects the entering variable, which excludes cycles.
const MAX_HEURISTIC_PIVOT_COUNT: usize = 100;

/// The index of a bound in [`Variable::bounds`].
pub const LOWER: usize = 0;
pub const UPPER: usize = 1;

#[derive(Clone, Copy)]
struct Bound {
    limit: i128,
    /// The literal that asserts the bound, or `None` if it always holds.
    reason: Option<Lit>,
}

struct Variable {
    value: Rational,
    bounds: [Option<Bound>; 2],
    /// For a basic variable: its value as a sum over non-basic variables, sorted by index.
    row: Option<Vec<(usize, Rational)>>,
    /// For a non-basic variable: the basic variables whose rows contain it.
    column: Vec<usize>,
}

pub enum Failure {
    /// These literals, which have been asserted, contradict each other.
    Conflict(Vec<Lit>),
    CostLimit,
    /// The tableau is no longer valid.
    Overflow,
}

#[derive(Default)]
pub struct Simplex {
    variables: Vec<Variable>,
    /// A superset of the basic variables that violate a bound. A non-basic variable never does.
    suspects: BTreeSet<usize>,
    /// The variable, side and previous bound of each assertion.
    trail: Vec<(usize, usize, Option<Bound>)>,
    /// The number of tableau entries visited so far.
    pub cost: u64,
}

impl Simplex {
    pub fn add_variable(&mut self, (low, high): Range) -> usize {
        let bounds = [low, high].map(|limit| Some(Bound { limit, reason: None }));
        self.variables.push(Variable { value: 0.clamp(low, high).into(), bounds, row: None, column: Vec::new() });
        self.variables.len() - 1
    }

    /// Adds a variable that equals the sum of `terms`, which are sorted. Must precede the first assertion.
    pub fn add_slack_variable(&mut self, terms: &[(usize, i128)]) -> Option<usize> {
        let (slack, mut value) = (self.variables.len(), Rational::from(0));
        let row = Vec::from_iter(terms.iter().map(|&(variable, factor)| (variable, Rational::from(factor))));
        for &(variable, factor) in &row {
            value = value.checked_add(factor.checked_mul(self.variables[variable].value)?)?;
        }
        row.iter().for_each(|&(variable, _)| self.variables[variable].column.push(slack));
        self.variables.push(Variable { value, bounds: [None; 2], row: Some(row), column: Vec::new() });
        Some(slack)
    }

    pub fn get_value(&self, variable: usize) -> Rational {
        self.variables[variable].value
    }

    pub fn count_assertions(&self) -> usize {
        self.trail.len()
    }

    /// Retracts all but the first `count` assertions.
    pub fn truncate_assertions(&mut self, count: usize) {
        for (variable, side, bound) in self.trail.drain(count..).rev() {
            self.variables[variable].bounds[side] = bound;
        }
    }

    /// Asserts that `limit` bounds `variable` on `side`, because of `reason`.
    pub fn assert_bound(&mut self, variable: usize, side: usize, limit: i128, reason: Lit) -> Result<(), Failure> {
        let (entry, outside) = (&mut self.variables[variable], get_outward_order(side));
        if entry.bounds[side].is_some_and(|bound| bound.limit.cmp(&limit) != outside) {
            return Ok(());
        } else if let Some(opposite) = entry.bounds[1 - side].filter(|bound| bound.limit.cmp(&limit) == outside) {
            return Err(Failure::Conflict(Vec::from_iter(opposite.reason.into_iter().chain([reason]))));
        }
        self.trail.push((variable, side, entry.bounds[side].replace(Bound { limit, reason: Some(reason) })));
        if entry.value.compare_integer(limit) != outside {
            return Ok(());
        } else if entry.row.is_some() {
            self.suspects.insert(variable);
            return Ok(());
        }
        self.move_to_limit(variable, limit).ok_or(Failure::Overflow)
    }

    /// Pivots until all bounds hold, or until [`Self::cost`] exceeds `max_cost`.
    pub fn check_bounds(&mut self, max_cost: u64) -> Result<(), Failure> {
        let mut pivot_count = 0;
        while let Some(&basic) = self.suspects.first() {
            let Variable { value, bounds, row, .. } = &self.variables[basic];
            let is_violated = |&side: &usize| {
                bounds[side].is_some_and(|bound| value.compare_integer(bound.limit) == get_outward_order(side))
            };
            let violation = [LOWER, UPPER].into_iter().find(is_violated).and_then(|side| Some((side, bounds[side]?)));
            let (Some(row), Some((side, bound))) = (row, violation) else {
                self.suspects.pop_first();
                continue;
            };
            if self.cost > max_cost {
                return Err(Failure::CostLimit);
            }
            self.cost += row.len() as u64;
            // Returns the bound that keeps a variable of the row from moving `basic` towards `bound`.
            let find_blocking_bound = |&(variable, factor): &(usize, Rational)| {
                let entry = &self.variables[variable];
                let blocking_side = if factor.is_positive() { 1 - side } else { side };
                entry.bounds[blocking_side].filter(|bound| entry.value == bound.limit.into())
            };
            let mut candidates = row.iter().filter(|entry| find_blocking_bound(entry).is_none()).map(|entry| entry.0);
            let entering = match pivot_count < MAX_HEURISTIC_PIVOT_COUNT {
                true => candidates.min_by_key(|&variable| self.variables[variable].column.len()),
                false => candidates.next(),
            };
            let Some(entering) = entering else {
                let bounds = row.iter().filter_map(find_blocking_bound).chain([bound]);
                return Err(Failure::Conflict(bounds.filter_map(|bound| bound.reason).collect()));
            };
            self.pivot_variables(basic, entering).ok_or(Failure::Overflow)?;
            self.move_to_limit(basic, bound.limit).ok_or(Failure::Overflow)?;
            pivot_count += 1;
        }
        Ok(())
    }

    /// Assigns `limit` to the non-basic `variable`, and updates the basic variables.
    fn move_to_limit(&mut self, variable: usize, limit: i128) -> Option<()> {
        let old_value = std::mem::replace(&mut self.variables[variable].value, limit.into());
        let change = Rational::from(limit).checked_add(-old_value)?;
        for index in 0..self.variables[variable].column.len() {
            let basic = self.variables[variable].column[index];
            let entry = &mut self.variables[basic];
            let row = entry.row.as_ref()?;
            let factor = row[row.binary_search_by_key(&variable, |entry| entry.0).ok()?].1;
            entry.value = entry.value.checked_add(factor.checked_mul(change)?)?;
            if entry.bounds.iter().any(Option::is_some) {
                self.suspects.insert(basic);
            }
            self.cost += 1;
        }
        Some(())
    }

    /// Makes `entering` basic in place of `leaving`, whose row contains it.
    fn pivot_variables(&mut self, leaving: usize, entering: usize) -> Option<()> {
        let mut row = self.variables[leaving].row.take()?;
        row.iter().for_each(|&(variable, _)| self.variables[variable].column.retain(|&basic| basic != leaving));
        let scale = row.remove(row.binary_search_by_key(&entering, |entry| entry.0).ok()?).1.to_reciprocal();
        for (_, factor) in &mut row {
            *factor = -scale.checked_mul(*factor)?;
        }
        row.insert(row.partition_point(|entry| entry.0 < leaving), (leaving, scale));
        let mut cancelled_entries = Vec::new();
        for basic in std::mem::take(&mut self.variables[entering].column) {
            self.substitute_row(basic, entering, &row, &mut cancelled_entries)?;
        }
        // A column may lose thousands of entries, so it is scanned once for all of them.
        cancelled_entries.sort_unstable();
        for entries in cancelled_entries.chunk_by(|left, right| left.0 == right.0) {
            let variable = entries[0].0;
            self.variables[variable].column.retain(|&basic| entries.binary_search(&(variable, basic)).is_err());
        }
        row.iter().for_each(|&(variable, _)| self.variables[variable].column.push(entering));
        self.variables[entering].row = Some(row);
        self.suspects.insert(entering);
        Some(())
    }

    /// Replaces `replaced` by the sum `replacement` in the row of `basic`. Each variable that cancels is added to
    /// `cancelled_entries` with `basic`, which the caller must remove from its column.
    fn substitute_row(
        &mut self,
        basic: usize,
        replaced: usize,
        replacement: &[(usize, Rational)],
        cancelled_entries: &mut Vec<(usize, usize)>,
    ) -> Option<()> {
        let mut old_row = self.variables[basic].row.take()?;
        let scale = old_row.remove(old_row.binary_search_by_key(&replaced, |entry| entry.0).ok()?).1;
        self.cost += (old_row.len() + replacement.len()) as u64;
        let mut row = Vec::with_capacity(old_row.len() + replacement.len());
        let mut old_entries = old_row.into_iter().peekable();
        for &(variable, factor) in replacement {
            row.extend(std::iter::from_fn(|| old_entries.next_if(|entry| entry.0 < variable)));
            let (mut factor, column) = (scale.checked_mul(factor)?, &mut self.variables[variable].column);
            match old_entries.next_if(|entry| entry.0 == variable) {
                Some((_, old_factor)) => factor = factor.checked_add(old_factor)?,
                None => column.push(basic),
            }
            if factor.is_zero() {
                cancelled_entries.push((variable, basic));
            } else {
                row.push((variable, factor));
            }
        }
        row.extend(old_entries);
        self.variables[basic].row = Some(row);
        Some(())
    }
}

/// Returns how a value compares with a bound on `side` that it violates.
fn get_outward_order(side: usize) -> Ordering {
    if side == LOWER { Ordering::Less } else { Ordering::Greater }
}
