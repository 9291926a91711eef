//! Fault injection: the interpreter substitutes a mutation when it evaluates the mutated expression.

use super::{Infection, Probe};
use crate::ir::{Expr, ExprKind, FunctionId, LocalId};
use fencepost_solver::domain::VariableId;

/// A mutation of the expression `site`, which is identified by its address.
#[derive(Clone, Debug)]
pub struct Fault<'p> {
    pub site: &'p Expr,
    pub change: Change,
}

impl Fault<'_> {
    /// Returns whether `local` occurs in the site or in its replacement.
    pub fn mentions_local(&self, local: LocalId) -> bool {
        let contains_local =
            |expr: &Expr| expr.contains_kind(|kind| matches!(kind, ExprKind::Local(id) if *id == local));
        contains_local(self.site) || matches!(&self.change, Change::Replace(replacement) if contains_local(replacement))
    }
}

#[derive(Clone, Debug)]
pub enum Change {
    Replace(Expr),
    /// The read returns its value from the previous step.
    Delay,
    /// Negates the condition in one evaluation, whose zero-based index is the value of this variable.
    NegateOnce(VariableId),
}

/// The faults that a run injects.
#[derive(Clone, Copy)]
pub enum Injection<'a> {
    None,
    /// The fault is active throughout the run.
    Fault(&'a Fault<'a>),
    /// The original program runs, and each fault is executed speculatively at its statement. The probes must be sorted
    /// by function and statement.
    Probes(&'a [Probe<'a>]),
}

pub struct FaultInjector<'a, I> {
    /// The fault of the run, or that of the probe being executed.
    pub active_fault: Option<&'a Fault<'a>>,
    is_site_reached: bool,
    pub is_probing: bool,
    pub probes: &'a [Probe<'a>],
    /// The infections found so far for each of `probes`.
    pub infections: Vec<Vec<Infection<I>>>,
    /// How often a concrete run has executed the region of each of `probes`.
    pub execution_counts: Vec<u32>,
    /// Whether the run has executed the statement of each of `probes`.
    pub is_reached: Vec<bool>,
}

impl<'a, I> FaultInjector<'a, I> {
    pub fn new(injection: Injection<'a>) -> Self {
        let (active_fault, probes) = match injection {
            Injection::None => (None, &[][..]),
            Injection::Fault(fault) => (Some(fault), &[][..]),
            Injection::Probes(probes) => (None, probes),
        };
        let infections = probes.iter().map(|_| Vec::new()).collect();
        Self {
            active_fault,
            is_site_reached: false,
            is_probing: false,
            probes,
            infections,
            execution_counts: vec![0; probes.len()],
            is_reached: vec![false; probes.len()],
        }
    }

    /// Returns the change to apply if `expr` is the site of the active fault, and records that the site was reached.
    #[inline]
    pub fn trigger_fault(&mut self, expr: &Expr) -> Option<&'a Change> {
        let fault = self.active_fault.filter(|fault| std::ptr::eq(fault.site, expr))?;
        self.is_site_reached = true;
        Some(&fault.change)
    }

    /// Returns the probes in `function`.
    #[inline]
    pub fn get_probes(&self, function: FunctionId) -> &'a [Probe<'a>] {
        let probes = &self.probes[self.probes.partition_point(|probe| probe.function < function)..];
        &probes[..probes.partition_point(|probe| probe.function == function)]
    }

    #[inline]
    pub fn has_fault(&self) -> bool {
        self.active_fault.is_some()
    }

    /// Returns whether the run may have diverged from that of the original program.
    pub fn has_triggered_fault(&self) -> bool {
        self.is_site_reached && self.has_fault()
    }

    /// Starts a probe's execution of a region with `fault`, or of the original region for `None`.
    pub fn begin_probe(&mut self, fault: Option<&'a Fault<'a>>) {
        self.active_fault = fault;
        self.is_probing = true;
    }

    pub fn end_probe(&mut self) {
        self.active_fault = None;
        self.is_probing = false;
    }
}
