//! The learnt clauses, with two watched literals each.

use super::gate::{FALSE, Literal, TRUE};
use super::trail::{Reason, Trail};

/// A clause with at most this many decision levels is never deleted.
const MAX_PERMANENT_GLUE: u16 = 2;
/// The clauses are reduced when this many have been learnt since the last reduction. The interval then grows by the increment.
const INITIAL_REDUCTION_INTERVAL: usize = 1_500;
const REDUCTION_INTERVAL_INCREMENT: usize = 600;

/// Reading a clause counts as this many visits, and one more for each two literals that are searched.
const CLAUSE_VISIT_WEIGHT: u64 = 4;

#[derive(Clone, Copy)]
struct Clause {
    /// The range in [`ClauseStore::literals`]. The first two literals are watched.
    start: u32,
    end: u32,
    /// The number of decision levels among the literals when the clause was learnt.
    glue: u16,
    /// The clause has contributed to a conflict since the last reduction.
    is_used: bool,
}

#[derive(Clone, Copy)]
struct Watch {
    clause: u32,
    /// Another literal of the clause. If it is true, the clause isn't read.
    blocker: Literal,
}

#[derive(Default)]
pub struct ClauseStore {
    clauses: Vec<Clause>,
    literals: Vec<Literal>,
    /// For each literal: the clauses that watch it.
    watches: Vec<Vec<Watch>>,
    /// For each literal: whether it may have watches. Most have none, and this list is more likely to be in the cache.
    is_watched: Vec<bool>,
    reduction_count: usize,
    /// The number of clauses that the last reduction has left.
    retained_count: usize,
    /// The number of watches that have been read, with [`CLAUSE_VISIT_WEIGHT`] for their clauses.
    pub visit_count: u64,
}

impl ClauseStore {
    pub fn reserve_variables(&mut self, variable_count: usize) {
        self.watches.resize_with(2 * variable_count, Vec::new);
        self.is_watched.resize(2 * variable_count, false);
    }

    /// Returns whether [`Self::reduce_clauses`] is due.
    pub fn is_full(&self) -> bool {
        self.clauses.len() - self.retained_count
            > INITIAL_REDUCTION_INTERVAL + REDUCTION_INTERVAL_INCREMENT * self.reduction_count
    }

    #[inline(always)]
    pub fn get_literals(&self, clause: u32) -> &[Literal] {
        let Clause { start, end, .. } = self.clauses[clause as usize];
        &self.literals[start as usize..end as usize]
    }

    pub fn mark_used(&mut self, clause: u32) {
        self.clauses[clause as usize].is_used = true;
    }

    /// Returns the index of the new clause, which watches the first two of `literals`.
    pub fn add_clause(&mut self, literals: impl IntoIterator<Item = Literal>, glue: u16) -> u32 {
        let (clause, start) = (self.clauses.len() as u32, self.literals.len());
        self.literals.extend(literals);
        self.clauses.push(Clause { start: start as u32, end: self.literals.len() as u32, glue, is_used: false });
        let (first, second) = (self.literals[start], self.literals[start + 1]);
        for (watched, blocker) in [(first, second), (second, first)] {
            self.watches[watched.index()].push(Watch { clause, blocker });
            self.is_watched[watched.index()] = true;
        }
        clause
    }

    /// Visits the clauses that watch `literal`, which has become false. The error is a clause that is false.
    #[inline(always)]
    pub fn propagate_literal(&mut self, literal: Literal, trail: &mut Trail) -> Result<(), Reason> {
        if self.is_watched[literal.index()] { self.visit_watches(literal, trail) } else { Ok(()) }
    }

    fn visit_watches(&mut self, literal: Literal, trail: &mut Trail) -> Result<(), Reason> {
        let (mut watches, mut result) = (std::mem::take(&mut self.watches[literal.index()]), Ok(()));
        self.visit_count += watches.len() as u64;
        watches.retain_mut(|Watch { clause, blocker }| {
            if trail.get_value(*blocker) == TRUE || result.is_err() {
                return true;
            }
            let Clause { start, end, .. } = self.clauses[*clause as usize];
            let [first, second, others @ ..] = &mut self.literals[start as usize..end as usize] else { return true };
            *blocker = Literal(first.0 ^ second.0 ^ literal.0);
            let value = trail.get_value(*blocker);
            if value == TRUE {
                return true;
            }
            let index = others.iter().position(|&other| trail.get_value(other) != FALSE);
            self.visit_count += CLAUSE_VISIT_WEIGHT + index.unwrap_or(others.len()) as u64 / 2;
            if let Some(index) = index {
                *first = *blocker;
                *second = std::mem::replace(&mut others[index], literal);
                self.watches[second.index()].push(Watch { clause: *clause, blocker: *blocker });
                self.is_watched[second.index()] = true;
            } else if value == FALSE {
                result = Err(Reason::Clause(*clause));
            } else {
                trail.assign_literal(*blocker, Reason::Clause(*clause));
            }
            index.is_none()
        });
        self.is_watched[literal.index()] = !watches.is_empty();
        self.watches[literal.index()] = watches;
        result
    }

    /// Deletes the less useful half of the clauses, and simplifies the others. `trail` must be propagated, and at level 0.
    pub fn reduce_clauses(&mut self, trail: &Trail) {
        let (mut clauses, literals) = (std::mem::take(&mut self.clauses), std::mem::take(&mut self.literals));
        self.visit_count += literals.len() as u64;
        for clause in &clauses {
            literals[clause.start as usize..][..2].iter().for_each(|literal| self.watches[literal.index()].clear());
        }
        clauses.sort_by_key(|clause| (!clause.is_used, clause.glue, clause.end - clause.start));
        for (rank, clause) in clauses.iter().enumerate() {
            let literals = literals[clause.start as usize..clause.end as usize].iter().copied();
            let is_satisfied = literals.clone().any(|literal| trail.get_value(literal) == TRUE);
            if !is_satisfied && (rank < clauses.len() / 2 || clause.glue <= MAX_PERMANENT_GLUE) {
                self.add_clause(literals.filter(|&literal| trail.get_value(literal) != FALSE), clause.glue);
            }
        }
        self.reduction_count += 1;
        self.retained_count = self.clauses.len();
    }
}
