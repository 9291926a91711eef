//! Local search by the alternating variable method: changes one variable at a time to minimise the branch distance of
//! the goals, and perturbs the assignment at local minima.
//!
//! Operations are only evaluated forwards, so nonlinear and floating-point arithmetic need no special handling. The
//! procedure finds satisfying assignments, but cannot prove unsatisfiability.

use crate::Random;
use crate::domain::{Assignment, Op, ValueKind};
use crate::term::{Cone, ConeVariable, Node, Term};

/// The inverse probability of accepting a local minimum that is worse than the best one.
const ACCEPT_WORSE_INVERSE_PROBABILITY: usize = 8;
/// The inverse probability that a perturbation is large.
const LARGE_PERTURBATION_INVERSE_PROBABILITY: usize = 8;
/// The maximum number of variables that a large perturbation changes.
const MAX_LARGE_PERTURBATION_SIZE: usize = 64;
/// The maximum number of variables that a small perturbation changes.
const MAX_SMALL_PERTURBATION_SIZE: usize = 2;
/// The number of equally likely perturbation choices. Each choice after the first three yields a value near zero.
const PERTURBATION_CHOICE_COUNT: usize = 5;
/// A random floating-point value is an integer of at most this magnitude times one of [`FLOAT_SCALES`].
const MAX_FLOAT_MULTIPLIER: i128 = 1000;
const FLOAT_SCALES: [f64; 4] = [0.001, 0.1, 1.0, 100.0];
/// A pattern search stops once a step has failed in each of this many directions.
const DIRECTION_COUNT: u32 = 2;
/// The divisor of the step size after both directions overshoot the minimum.
const STEP_REDUCTION_FACTOR: i128 = 4;
/// At most the cost limit divided by this value is spent on selecting the starting point.
const START_SELECTION_COST_DIVISOR: u64 = 2;
/// The cost limit for minimising one assignment.
const MAX_MINIMISATION_COST: u64 = 2_000_000;
/// The maximum number of enumerators that minimisation tries for one variable.
const MAX_ENUMERATOR_TRIAL_COUNT: usize = 64;
/// The number of nodes that one cost unit covers in a full evaluation or a distance computation.
const EVALUATED_NODES_PER_COST_UNIT: u64 = 2;
/// The number of nodes that one cost unit covers in an incremental evaluation.
const UPDATED_NODES_PER_COST_UNIT: u64 = 3;
/// The number of nodes that one cost unit covers in a dependency scan.
const SCANNED_NODES_PER_COST_UNIT: u64 = 4;

pub struct LocalSearch<'c> {
    cone: &'c Cone<'c>,
    /// The formulas that must both hold, as local terms of `cone`.
    goals: [Term; 2],
    /// The current value of each node.
    values: Vec<i128>,
    /// For each node of `boolean_skeleton`: the branch distances to false and to true.
    distances: Vec<[f64; 2]>,
    /// The indices of the nodes that `goals` reach through only `And` and `Select` nodes, in ascending order.
    boolean_skeleton: Vec<u32>,
    /// For each variable: the indices of the nodes that depend on it, computed on first use.
    dependants: Vec<Option<Vec<u32>>>,
    pub cost: u64,
}

impl<'c> LocalSearch<'c> {
    pub fn new(cone: &'c Cone<'c>, goals: [Term; 2]) -> Self {
        let goals = goals.map(|goal| cone.to_local_term(goal));
        let mut marked = vec![false; cone.nodes.len()];
        goals.iter().for_each(|goal| marked[goal.index()] = true);
        for (index, node) in cone.nodes.iter().enumerate().rev() {
            if marked[index] && matches!(node, Node::Select(..) | Node::Apply(Op::And, ..)) {
                node.get_operands().iter().for_each(|operand| marked[operand.index()] = true);
            }
        }
        let boolean_skeleton = (0..marked.len() as u32).filter(|&index| marked[index as usize]).collect();
        let distances = vec![[0.0; 2]; marked.len()];
        let dependants = vec![None; cone.variables.len()];
        Self { cone, goals, values: Vec::new(), distances, boolean_skeleton, dependants, cost: 0 }
    }

    /// Returns a satisfying assignment, if one is found within `max_cost`. Starts from the default assignment or the
    /// element of `starting_points` with the least distance, and restarts from perturbations of the best assignment.
    pub fn find_assignment(
        &mut self,
        starting_points: &[Assignment],
        random: &mut Random,
        max_cost: u64,
    ) -> Option<Assignment> {
        let cost_limit = self.cost + max_cost;
        let mut best_distance = self.load_assignment(&Assignment::default());
        let mut best_values = self.values.clone();
        for assignment in starting_points.iter().rev() {
            let distance = self.load_assignment(assignment);
            if distance < best_distance {
                best_distance = distance;
                best_values.clone_from(&self.values);
            }
            if self.cost > cost_limit - max_cost / START_SELECTION_COST_DIVISOR {
                break;
            }
        }
        let mut distance = best_distance;
        self.values.clone_from(&best_values);
        while distance > 0.0 && self.cost < cost_limit && !self.cone.variables.is_empty() {
            distance = self.descend_coordinates(distance, random, cost_limit);
            if distance == 0.0 {
                break;
            } else if distance <= best_distance || random.sample_bernoulli(ACCEPT_WORSE_INVERSE_PROBABILITY) {
                best_distance = distance;
                best_values.clone_from(&self.values);
            }
            self.values.clone_from(&best_values);
            let variable_count = self.cone.variables.len();
            let perturbation_size = if random.sample_bernoulli(LARGE_PERTURBATION_INVERSE_PROBABILITY) {
                variable_count.min(MAX_LARGE_PERTURBATION_SIZE)
            } else {
                1 + random.sample_index(MAX_SMALL_PERTURBATION_SIZE)
            };
            for _ in 0..perturbation_size {
                let variable = random.sample_index(variable_count);
                let value = self.perturb_variable(variable, random);
                distance = self.try_value(variable, value);
            }
        }
        if distance > 0.0 {
            self.values = best_values;
            return None;
        }
        Some(self.cone.extract_assignment(&self.values))
    }

    /// Returns the value of each node in the best assignment of an unsuccessful search. It is empty before any search.
    pub fn values(&self) -> &[i128] {
        &self.values
    }

    /// Returns `assignment` with each variable moved towards its default value by bisection, while the goals still
    /// hold.
    pub fn minimise_assignment(&mut self, assignment: &Assignment) -> Assignment {
        self.load_assignment(assignment);
        let cost_limit = self.cost + MAX_MINIMISATION_COST;
        for (variable, &ConeVariable { index, domain, .. }) in self.cone.variables.iter().enumerate() {
            let mut satisfying = self.values[index];
            if satisfying == domain.default_value
                || self.cost > cost_limit
                || self.try_value(variable, domain.default_value) == 0.0
            {
                continue;
            }
            let mut failing = domain.default_value;
            let enumerators = if let ValueKind::Enumerators(members) = &domain.kind { &members[..] } else { &[] };
            if let Some(&value) = enumerators
                .iter()
                .take(MAX_ENUMERATOR_TRIAL_COUNT)
                .find(|&&value| (domain.low..=domain.high).contains(&value) && self.try_value(variable, value) == 0.0)
            {
                satisfying = value;
                failing = value;
            }
            while (satisfying - failing).abs() > 1 {
                let (low, high) = (satisfying.min(failing) + 1, satisfying.max(failing) - 1);
                let middle = low + (high - low) / 2;
                let is_float = matches!(domain.kind, ValueKind::Float(_));
                let rounded = domain.pick_simplest_value(low, high);
                if is_float && self.try_value(variable, rounded) == 0.0 {
                    satisfying = rounded;
                    break;
                }
                if self.try_value(variable, middle) == 0.0 {
                    satisfying = middle;
                } else {
                    failing = middle;
                }
            }
            self.try_value(variable, satisfying);
        }
        self.cone.extract_assignment(&self.values)
    }

    /// Evaluates all nodes under `assignment`. Returns the distance.
    fn load_assignment(&mut self, assignment: &Assignment) -> f64 {
        self.values = self.cone.evaluate_assignment(assignment);
        self.cost += self.values.len() as u64 / EVALUATED_NODES_PER_COST_UNIT;
        self.compute_distance()
    }

    /// Runs a pattern search on each variable in turn, doubling the step while `distance` decreases. Stops at a local
    /// minimum or at `cost_limit`. Returns the final distance.
    fn descend_coordinates(&mut self, mut distance: f64, random: &mut Random, cost_limit: u64) -> f64 {
        let variable_count = self.cone.variables.len();
        let mut variable = random.sample_index(variable_count);
        let mut stalled_count = 0;
        while stalled_count < variable_count && distance > 0.0 && self.cost < cost_limit {
            let ConeVariable { index, domain, .. } = self.cone.variables[variable];
            let initial_distance = distance;
            let mut current = self.values[index];
            // The second, random initial step escapes the plateaus that division and rounding cause.
            for initial_step in [1, 1 << random.sample_index((domain.high - domain.low).ilog2() as usize + 1)] {
                let mut step: i128 = initial_step;
                let mut failure_count = 0;
                while failure_count < DIRECTION_COUNT && distance > 0.0 && self.cost < cost_limit {
                    let next = (current + step).clamp(domain.low, domain.high);
                    let next_distance = if next == current { distance } else { self.try_value(variable, next) };
                    if next_distance < distance {
                        current = next;
                        distance = next_distance;
                        failure_count = 0;
                        step *= 2;
                    } else if failure_count == 1 && distance < initial_distance && step.abs() > 1 {
                        step = step / STEP_REDUCTION_FACTOR
                            + step.signum() * i128::from(step.abs() < STEP_REDUCTION_FACTOR);
                        failure_count = 0;
                    } else {
                        step = -step;
                        failure_count += 1;
                    }
                }
            }
            if self.values[index] != current {
                self.try_value(variable, current);
            }
            stalled_count = if distance < initial_distance { 1 } else { stalled_count + 1 };
            variable = (variable + 1) % variable_count;
        }
        distance
    }

    /// Returns a random value for `variable`: uniform, copied from another variable, near the current value, or near
    /// zero.
    fn perturb_variable(&self, variable: usize, random: &mut Random) -> i128 {
        let ConeVariable { index, domain, .. } = self.cone.variables[variable];
        let (low, high) = (domain.low, domain.high);
        let radius = 1 << random.sample_index((high - low).ilog2() as usize + 1);
        let value = match (random.sample_index(PERTURBATION_CHOICE_COUNT), &domain.kind) {
            (0, _) => random.sample_range(low, high),
            (1, _) => self.values[self.cone.variables[random.sample_index(self.cone.variables.len())].index],
            (2, _) => self.values[index] + random.sample_range(-radius, radius),
            (_, ValueKind::Float(kind)) => {
                let multiplier = random.sample_range(-MAX_FLOAT_MULTIPLIER, MAX_FLOAT_MULTIPLIER) as f64;
                kind.encode_ordinal(multiplier * FLOAT_SCALES[random.sample_index(FLOAT_SCALES.len())])
            }
            _ => random.sample_range((-radius).max(low.min(0)), radius),
        };
        value.clamp(low, high)
    }

    /// Assigns `value` to `variable` and re-evaluates the dependent nodes. Returns the new distance.
    fn try_value(&mut self, variable: usize, value: i128) -> f64 {
        let cone = self.cone;
        let index = cone.variables[variable].index;
        let dependants = self.dependants[variable].get_or_insert_with(|| {
            self.cost += cone.nodes.len() as u64 / SCANNED_NODES_PER_COST_UNIT;
            let mut is_dependent = vec![false; cone.nodes.len()];
            is_dependent[index] = true;
            let mut indices = Vec::new();
            for (user, node) in cone.nodes.iter().enumerate().skip(index + 1) {
                if node.get_operands().iter().any(|operand| is_dependent[operand.index()]) {
                    is_dependent[user] = true;
                    indices.push(user as u32);
                }
            }
            indices
        });
        self.values[index] = value;
        for &user in dependants.iter() {
            self.values[user as usize] = cone.evaluate_node(&self.values, user as usize);
        }
        self.cost += dependants.len() as u64 / UPDATED_NODES_PER_COST_UNIT + 1;
        self.compute_distance()
    }

    /// Returns the sum of the branch distances of the goals, which is 0 if and only if both goals hold.
    fn compute_distance(&mut self) -> f64 {
        self.cost += self.boolean_skeleton.len() as u64 / EVALUATED_NODES_PER_COST_UNIT;
        for &index in &self.boolean_skeleton {
            let index = index as usize;
            let get_distances = |term: Term| {
                let [to_false, to_true] = self.distances[term.index()];
                if term.is_negated() { [to_true, to_false] } else { [to_false, to_true] }
            };
            let make_distances =
                |distance: f64| if self.values[index] == 0 { [0.0, distance] } else { [distance, 0.0] };
            self.distances[index] = match self.cone.nodes[index] {
                Node::Apply(Op::And, left, right) => [
                    get_distances(left)[0].min(get_distances(right)[0]),
                    get_distances(left)[1] + get_distances(right)[1],
                ],
                Node::Select(condition, then, otherwise) => [0, 1].map(|target| {
                    (get_distances(condition)[1] + get_distances(then)[target])
                        .min(get_distances(condition)[0] + get_distances(otherwise)[target])
                }),
                Node::Apply(op @ (Op::LessEqual | Op::Equal), left, right) => {
                    let gap =
                        (Cone::read_value(&self.values, left) - Cone::read_value(&self.values, right)).unsigned_abs();
                    let gap = u64::try_from(gap).unwrap_or(u64::MAX) as f64;
                    let gap = if self.values[index] == 0 {
                        gap
                    } else if op == Op::LessEqual {
                        gap + 1.0
                    } else {
                        1.0
                    };
                    make_distances(gap.sqrt().sqrt())
                }
                _ => make_distances(1.0),
            };
        }
        self.goals.iter().map(|goal| self.distances[goal.index()][usize::from(!goal.is_negated())]).sum()
    }
}
