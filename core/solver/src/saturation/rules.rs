//! The rewrite rules: identities of the mathematical integers. Propagation adds commutativity and the neutral elements.

use std::sync::LazyLock;

use egg::{FromOp, FromOpError, Id, Pattern, Searcher, Subst, Var};

use super::graph::{ENode, Graph};
use crate::domain::Op;
use crate::term::range::{self, Range};

/// One rule is applied at most this often to one class in one pass.
const MAX_MATCH_COUNT: usize = 8;
/// Neither a sum of two such values nor its product with a third overflows `i128`.
const NARROW_RANGE: Range = (-1 << 62, 1 << 62);

#[derive(Clone, Copy)]
enum Condition {
    Always,
    /// `?d` is not 0.
    NonZeroDivisor,
    /// `?a` is at least 0, and less than `?d`.
    SmallDividend,
    /// `?c` is a constant. For any other term, the rule would only enlarge the graph.
    ConstantOffset,
    /// All variables are within [`NARROW_RANGE`], as the rule creates a product.
    NarrowOperands,
}

const RULE_TEXTS: [(&str, &str, Condition); 21] = {
    use Condition::*;
    [
        ("(- ?a ?b)", "(- 0 (- ?b ?a))", Always),
        ("(+ (- ?a ?b) ?b)", "?a", Always),
        ("(- (+ ?a ?b) ?b)", "?a", Always),
        ("(- ?a (- ?a ?b))", "?b", Always),
        ("(- (+ ?a ?b) (+ ?a ?c))", "(- ?b ?c)", Always),
        ("(- (- ?a ?b) (- ?a ?c))", "(- ?c ?b)", Always),
        ("(- (- ?a ?c) (- ?b ?c))", "(- ?a ?b)", Always),
        ("(- ?a (- 0 ?b))", "(+ ?a ?b)", Always),
        ("(+ ?a (- 0 ?b))", "(- ?a ?b)", Always),
        ("(- ?a (+ ?b ?c))", "(- (- ?a ?b) ?c)", ConstantOffset),
        ("(* ?a (- 0 ?b))", "(- 0 (* ?a ?b))", NarrowOperands),
        ("(+ (* ?a ?c) (* ?b ?c))", "(* (+ ?a ?b) ?c)", NarrowOperands),
        ("(- (* ?a ?c) (* ?b ?c))", "(* (- ?a ?b) ?c)", NarrowOperands),
        ("(* (/ ?a ?d) ?d)", "(- ?a (% ?a ?d))", Always),
        ("(/ ?a ?d)", "0", SmallDividend),
        ("(% ?a ?d)", "?a", SmallDividend),
        ("(% ?d ?d)", "0", Always),
        ("(% (* ?a ?d) ?d)", "0", Always),
        ("(/ ?d ?d)", "1", NonZeroDivisor),
        ("(/ (* ?a ?d) ?d)", "?a", NonZeroDivisor),
        ("(/ (- 0 (* ?a ?d)) ?d)", "(- 0 ?a)", NonZeroDivisor),
    ]
};

static RULES: LazyLock<[Rule; RULE_TEXTS.len()]> = LazyLock::new(|| {
    let parse_pattern = |text: &str| text.parse().expect("`RULE_TEXTS` has valid patterns");
    RULE_TEXTS.map(|(from, to, condition)| Rule { from: parse_pattern(from), to: parse_pattern(to), condition })
});

static CONDITION_VARIABLES: LazyLock<[Var; 3]> =
    LazyLock::new(|| ["?a", "?c", "?d"].map(|name| name.parse().expect("`name` starts with `?`")));

struct Rule {
    from: Pattern<ENode>,
    to: Pattern<ENode>,
    condition: Condition,
}

impl Rule {
    fn is_applicable(&self, graph: &Graph, substitution: &Subst) -> bool {
        let [a, c, d] = *CONDITION_VARIABLES;
        let get_range = |variable: Var| graph[substitution[variable]].data;
        match self.condition {
            Condition::Always => true,
            Condition::NonZeroDivisor => is_nonzero(graph, substitution[d]),
            Condition::SmallDividend => {
                let difference = graph.lookup(ENode::Apply(Op::Subtract, [substitution[a], substitution[d]]));
                get_range(a).0 >= 0 && difference.is_some_and(|class| graph[class].data.1 < 0)
            }
            Condition::ConstantOffset => matches!(get_range(c), (low, high) if low == high),
            Condition::NarrowOperands => {
                self.from.vars().into_iter().all(|variable| range::is_subrange(get_range(variable), NARROW_RANGE))
            }
        }
    }
}

impl FromOp for ENode {
    type Error = FromOpError;

    fn from_op(op: &str, children: Vec<Id>) -> Result<Self, FromOpError> {
        Ok(match (op, &children[..]) {
            ("+", &[left, right]) => Self::Apply(Op::Add, [left, right]),
            ("-", &[left, right]) => Self::Apply(Op::Subtract, [left, right]),
            ("*", &[left, right]) => Self::Apply(Op::Multiply, [left, right]),
            ("/", &[left, right]) => Self::Apply(Op::Divide, [left, right]),
            ("%", &[left, right]) => Self::Apply(Op::Remainder, [left, right]),
            (_, []) if let Ok(value) = op.parse() => Self::from_constant(value),
            _ => return Err(FromOpError::new(op, children)),
        })
    }
}

/// Applies each rule to each class of the rebuilt `graph`. Returns whether it changed.
pub fn apply_rules(graph: &mut Graph) -> bool {
    let mut rewrites = Vec::new();
    for class in graph.classes() {
        for rule in RULES.iter() {
            let matches = rule.from.search_eclass_with_limit(graph, class.id, MAX_MATCH_COUNT);
            let substitutions = matches.into_iter().flat_map(|matches| matches.substs);
            let applicable = substitutions.filter(|substitution| rule.is_applicable(graph, substitution));
            rewrites.extend(applicable.map(|substitution| (class.id, &rule.to.ast, substitution)));
        }
    }
    rewrites.into_iter().fold(false, |is_changed, (class, pattern, substitution)| {
        let result = graph.add_instantiation(pattern, &substitution);
        graph.union(class, result) | is_changed
    })
}

fn is_nonzero(graph: &Graph, class: Id) -> bool {
    let find_comparison = || graph.lookup(ENode::Apply(Op::Equal, [class, graph.lookup(ENode::from_constant(0))?]));
    !range::has_overlap(graph[class].data, (0, 0)) || find_comparison().is_some_and(|id| graph[id].data == (0, 0))
}

#[cfg(test)]
mod tests {
    use egg::ENodeOrVar;

    use super::*;

    /// Returns the value of `pattern` if the variables from `?a` on have `values`.
    fn evaluate_pattern(pattern: &Pattern<ENode>, values: [i128; 4]) -> i128 {
        let mut results = Vec::new();
        for node in &pattern.ast {
            results.push(match *node {
                ENodeOrVar::Var(variable) => values[usize::from(variable.to_string().as_bytes()[1] - b'a')],
                ENodeOrVar::ENode(ENode::Leaf(_, (value, _))) => value,
                ENodeOrVar::ENode(ENode::Apply(op, [left, right])) => {
                    op.evaluate_operands(results[usize::from(left)], results[usize::from(right)])
                }
                ENodeOrVar::ENode(ENode::Select(_)) => unreachable!("no pattern has a selection"),
            });
        }
        results[results.len() - 1]
    }

    #[test]
    fn each_rule_holds_for_all_3_bit_values() {
        for bits in 0..1 << 12 {
            let values = [0, 3, 6, 9].map(|shift| (bits >> shift & 7) - 4);
            for Rule { from, to, condition } in RULES.iter() {
                let is_applicable = match condition {
                    Condition::NonZeroDivisor => values[3] != 0,
                    Condition::SmallDividend => (0..values[3]).contains(&values[0]),
                    _ => true,
                };
                if is_applicable {
                    assert_eq!(
                        evaluate_pattern(from, values),
                        evaluate_pattern(to, values),
                        "{:?} with {values:?}",
                        from.ast
                    );
                }
            }
        }
    }
}
