//! Translates a cone to clauses over bounds on linear forms. A nonlinear operation is an unknown within its range, so the
//! clauses over-approximate the cone.

use std::collections::BTreeMap;

use batsat::{Lit, SolverInterface};
use rustc_hash::FxHashMap;

use super::SatSolver;
use super::rational::compute_gcd;
use super::simplex::Simplex;
use crate::domain::{IntKind, Op};
use crate::term::{Cone, Node, Term};

/// A sum with more variables, or with a greater factor or constant, is an unknown.
const MAX_FORM_LENGTH: usize = 32;
const MAX_FACTOR: i128 = 1 << 40;
const MAX_CONSTANT: i128 = 1 << 100;

/// The sum of `constant` and of each variable times its factor. The variables are sorted, and no factor is 0.
#[derive(Clone, Default)]
struct Form {
    terms: Vec<(usize, i128)>,
    constant: i128,
}

impl Form {
    fn from_constant(constant: i128) -> Self {
        Self { terms: Vec::new(), constant }
    }

    /// Returns `self + factor * other`, unless that exceeds a limit.
    fn add_multiple(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut terms = BTreeMap::from_iter(self.terms.iter().copied());
        for &(variable, coefficient) in &other.terms {
            let sum = terms.entry(variable).or_insert(0);
            *sum = factor
                .checked_mul(coefficient)?
                .checked_add(*sum)
                .filter(|sum| sum.unsigned_abs() <= MAX_FACTOR as u128)?;
        }
        let constant = factor.checked_mul(other.constant)?.checked_add(self.constant)?;
        let terms = Vec::from_iter(terms.into_iter().filter(|term| term.1 != 0));
        (terms.len() <= MAX_FORM_LENGTH && constant.unsigned_abs() <= MAX_CONSTANT as u128)
            .then_some(Self { terms, constant })
    }
}

pub struct Encoder<'c> {
    cone: &'c Cone<'c>,
    pub sat_solver: SatSolver,
    pub simplex: Simplex,
    /// The literal that each variable of `simplex` is at most a limit.
    pub atoms: BTreeMap<(usize, i128), Lit>,
    true_literal: Lit,
    slack_variables: FxHashMap<Vec<(usize, i128)>, usize>,
    /// Each node has at least one of these two.
    literals: Vec<Option<Lit>>,
    forms: Vec<Option<Form>>,
}

impl<'c> Encoder<'c> {
    pub fn new(cone: &'c Cone<'c>, mut sat_solver: SatSolver) -> Self {
        let true_literal = Lit::new(sat_solver.new_var_default(), true);
        let (literals, forms) = (vec![None; cone.nodes.len()], vec![None; cone.nodes.len()]);
        let (simplex, atoms, slack_variables) = Default::default();
        let mut encoder = Self { cone, sat_solver, simplex, atoms, true_literal, slack_variables, literals, forms };
        encoder.add_clause(&[true_literal]);
        (0..cone.nodes.len()).for_each(|index| encoder.encode_node(index));
        encoder
    }

    /// Adds the implications between the atoms of each variable. Must follow the creation of all literals.
    pub fn order_atoms(&mut self) {
        for [((variable, _), lower), ((next_variable, _), upper)] in Vec::from_iter(self.atoms.clone()).array_windows()
        {
            if variable == next_variable {
                self.add_clause(&[!*lower, *upper]);
            }
        }
    }

    /// Returns the value of the variable at the node `index` in the last model, rounded down.
    pub fn read_variable(&self, index: usize) -> i128 {
        match (self.literals[index], &self.forms[index]) {
            (Some(literal), _) => (self.sat_solver.value_lit(literal) == batsat::lbool::TRUE).into(),
            (_, form) => {
                form.iter().flat_map(|form| &form.terms).map(|term| self.simplex.get_value(term.0).round_down()).sum()
            }
        }
    }

    fn add_clause(&mut self, literals: &[Lit]) {
        self.sat_solver.add_clause_reuse(&mut literals.to_vec());
    }

    fn create_literal(&mut self) -> Lit {
        Lit::new(self.sat_solver.new_var_default(), true)
    }

    /// Returns a new variable with the range of the node at `index`.
    fn create_unknown(&mut self, index: usize) -> Form {
        Form { terms: vec![(self.simplex.add_variable(self.cone.ranges[index]), 1)], constant: 0 }
    }

    fn get_constant(&self, term: Term) -> Option<i128> {
        let (low, high) = term.orient_range(self.cone.ranges[term.index()]);
        (low == high).then_some(low)
    }

    /// Returns the literal of the Boolean local `term`.
    pub fn get_literal(&mut self, term: Term) -> Lit {
        let literal = self.literals[term.index()].unwrap_or_else(|| {
            let form = self.get_form(Term::new(term.index(), false));
            !self.make_upper_bound(&form, 0)
        });
        self.literals[term.index()] = Some(literal);
        if term.is_negated() { !literal } else { literal }
    }

    fn get_form(&mut self, term: Term) -> Form {
        let form = self.forms[term.index()].clone().unwrap_or_else(|| {
            let (literal, form) = (self.get_literal(Term::new(term.index(), false)), self.create_unknown(term.index()));
            let is_zero = self.make_upper_bound(&form, 0);
            self.add_clause(&[literal, is_zero]);
            self.add_clause(&[!literal, !is_zero]);
            self.forms[term.index()].insert(form).clone()
        });
        if !term.is_negated() {
            return form;
        }
        Form {
            terms: form.terms.iter().map(|&(variable, factor)| (variable, -factor)).collect(),
            constant: 1 - form.constant,
        }
    }

    /// Returns the literal of `form <= limit`.
    fn make_upper_bound(&mut self, form: &Form, limit: i128) -> Lit {
        let Some(&(first_variable, first_factor)) = form.terms.first() else {
            return if form.constant <= limit { self.true_literal } else { !self.true_literal };
        };
        // All variables are integers, so the limit is rounded after the division.
        let divisor = form.terms.iter().fold(0, |divisor, term| compute_gcd(divisor, term.1));
        let limit = (limit - form.constant).div_euclid(divisor);
        let terms = Vec::from_iter(form.terms.iter().map(|term| (term.0, term.1 / divisor * first_factor.signum())));
        let variable = match self.slack_variables.get(&terms) {
            _ if terms.len() == 1 => first_variable,
            Some(&slack) => slack,
            None => {
                let Some(slack) = self.simplex.add_slack_variable(&terms) else { return self.create_literal() };
                *self.slack_variables.entry(terms).or_insert(slack)
            }
        };
        let key = (variable, if first_factor > 0 { limit } else { -limit - 1 });
        let atom = self.atoms.get(&key).copied().unwrap_or_else(|| self.create_literal());
        self.atoms.insert(key, atom);
        if first_factor > 0 { atom } else { !atom }
    }

    /// Returns two literals whose conjunction is `low <= form <= high`.
    fn make_range(&mut self, form: &Form, low: i128, high: i128) -> [Lit; 2] {
        [!self.make_upper_bound(form, low - 1), self.make_upper_bound(form, high)]
    }

    fn make_conjunction(&mut self, [left, right]: [Lit; 2]) -> Lit {
        let result = self.create_literal();
        self.add_clause(&[!result, left]);
        self.add_clause(&[!result, right]);
        self.add_clause(&[result, !left, !right]);
        result
    }

    /// Adds that `difference`, if there is one, is in `low..=high` where all `premises` hold.
    fn require_range(&mut self, premises: &[Lit], difference: Option<Form>, low: i128, high: i128) {
        for bound in difference.map(|difference| self.make_range(&difference, low, high)).into_iter().flatten() {
            self.add_clause(&Vec::from_iter(premises.iter().map(|&premise| !premise).chain([bound])));
        }
    }

    fn encode_node(&mut self, index: usize) {
        let is_boolean = self.cone.ranges[index] == (0, 1);
        let literal = match self.cone.nodes[index] {
            Node::Variable(_) if is_boolean => self.create_literal(),
            Node::Apply(Op::And, left, right) => {
                let operands = [left, right].map(|operand| self.get_literal(operand));
                self.make_conjunction(operands)
            }
            Node::Apply(op @ (Op::LessEqual | Op::Equal), left, right)
                if let Some(limit) = self.get_constant(right) =>
            {
                let form = self.get_form(left);
                if op == Op::LessEqual {
                    self.make_upper_bound(&form, limit)
                } else {
                    let bounds = self.make_range(&form, limit, limit);
                    self.make_conjunction(bounds)
                }
            }
            Node::Select(condition, then, otherwise)
                if [then, otherwise].iter().all(|arm| matches!(self.cone.ranges[arm.index()], (0..=1, 0..=1))) =>
            {
                let ([condition, then, otherwise], result) =
                    ([condition, then, otherwise].map(|operand| self.get_literal(operand)), self.create_literal());
                for (is_skipped, arm) in [(!condition, then), (condition, otherwise)] {
                    self.add_clause(&[is_skipped, !arm, result]);
                    self.add_clause(&[is_skipped, arm, !result]);
                }
                result
            }
            _ => {
                let form = self.find_linear_form(index).unwrap_or_else(|| self.encode_unknown(index));
                self.forms[index] = Some(form);
                return;
            }
        };
        self.literals[index] = Some(literal);
    }

    fn find_linear_form(&mut self, index: usize) -> Option<Form> {
        match self.cone.nodes[index] {
            Node::Constant => Some(Form::from_constant(self.cone.ranges[index].0)),
            Node::Apply(Op::Add, left, right) => self.get_form(left).add_multiple(1, &self.get_form(right)),
            Node::Apply(Op::Subtract, left, right) => self.get_form(left).add_multiple(-1, &self.get_form(right)),
            Node::Apply(Op::Multiply, left, right) => {
                Form::default().add_multiple(self.get_constant(right)?, &self.get_form(left))
            }
            _ => None,
        }
    }

    /// Returns a new variable for the node at `index`, with the linear cases of its operation as constraints.
    fn encode_unknown(&mut self, index: usize) -> Form {
        let result = self.create_unknown(index);
        match self.cone.nodes[index] {
            Node::Select(condition, then, otherwise) => {
                for (condition, arm) in [(condition, then), (!condition, otherwise)] {
                    let (premise, arm) = (self.get_literal(condition), self.get_form(arm));
                    self.require_range(&[premise], result.add_multiple(-1, &arm), 0, 0);
                }
            }
            Node::Apply(Op::Wrap(kind), operand, _) => self.constrain_wrap(&result, kind, operand),
            Node::Apply(Op::ShiftRight, operand, count) if let Some(count @ 0..64) = self.get_constant(count) => {
                let remainder = self.get_form(operand).add_multiple(-(1 << count), &result);
                self.require_range(&[], remainder, 0, (1 << count) - 1);
            }
            Node::Apply(Op::ShiftLeft, operand, count) => {
                let (low, high) = count.orient_range(self.cone.ranges[count.index()]);
                let (operand, count) = (self.get_form(operand), self.get_form(count));
                for value in low.max(0)..=high.min(63) {
                    let premises = self.make_range(&count, value, value);
                    self.require_range(&premises, result.add_multiple(-(1 << value), &operand), 0, 0);
                }
            }
            _ => {}
        }
        result
    }

    /// Defines `result`, which is `operand` wrapped to `kind`, where that wraps at most once.
    fn constrain_wrap(&mut self, result: &Form, kind: IntKind, operand: Term) {
        let ((low, high), operand) = (operand.orient_range(self.cone.ranges[operand.index()]), self.get_form(operand));
        for offset in [-1, 0, 1].map(|count: i128| count << kind.bits) {
            let (first, last) = (kind.get_min_value() + offset, kind.get_max_value() + offset);
            if first <= high && low <= last {
                let mut premises = Vec::from_iter((first > low).then(|| !self.make_upper_bound(&operand, first - 1)));
                premises.extend((last < high).then(|| self.make_upper_bound(&operand, last)));
                self.require_range(&premises, operand.add_multiple(-1, result), offset, offset);
            }
        }
    }
}
