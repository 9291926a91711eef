//! Names each exported test after the goal that it is in the suite for.

use rustc_hash::FxHashSet;

use super::to_identifier;
use crate::report::{FunctionReport, Goal, Subject};

/// The number of characters to which an operand or a condition in a name is truncated.
const MAX_FRAGMENT_LENGTH: usize = 36;
/// The number of hexadecimal digits in the id of a generated test.
const GENERATED_ID_LENGTH: usize = 8;

/// Returns the C name of each test of `function`, and adds it to `used_names`.
pub(in crate::format) fn choose_test_names(
    function: &FunctionReport,
    used_names: &mut FxHashSet<String>,
) -> Vec<String> {
    let mut goals_by_test = vec![Vec::new(); function.tests.len()];
    for goal in function.goals() {
        goal.verdict.tests.iter().for_each(|&test_index| goals_by_test[test_index as usize].push(goal));
    }
    let mut choose_name = |id: &str, mut goals: Vec<Goal>| {
        let is_generated = id.len() == GENERATED_ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        goals.sort_by_key(|goal| match goal.subject {
            Subject::Obligation(obligation) => (false, goal.verdict.tests.len(), obligation.point.is_none()),
            _ => (true, goal.verdict.tests.len(), false),
        });
        let descriptions = goals.iter().filter(|_| is_generated).filter_map(|goal| describe_goal(function, goal));
        let id = to_identifier(id);
        let numbered_ids = (2..).map(|suffix| format!("{id}_{suffix}"));
        let suffixes = descriptions.chain([id.clone()]).chain(numbered_ids);
        let mut names = suffixes.map(|suffix| format!("test_{}_{suffix}", function.name));
        names.find(|name| used_names.insert(name.clone())).expect("the range of suffixes is unbounded")
    };
    function.tests.iter().zip(goals_by_test).map(|(test, goals)| choose_name(&test.id, goals)).collect()
}

/// Returns a fragment of an identifier that describes `goal`, such as `speed_below_LIMIT`.
fn describe_goal(function: &FunctionReport, goal: &Goal) -> Option<String> {
    let obligation = match goal.subject {
        Subject::Obligation(obligation) => obligation,
        Subject::Mutant(mutant) => return Some(format!("detects_{}", spell_code(&mutant.replacement))),
        Subject::Check(_) => return None,
    };
    let condition = obligation.condition.map(|index| &function.conditions[index as usize]);
    let decision = obligation.decision.map(|index| &function.decisions[index as usize]);
    Some(match (obligation.point, obligation.outcome) {
        (Some(point), _) => {
            let relation = match point {
                0 => "at",
                _ if obligation.text.contains("differs") => "differs_from",
                ..0 => "below",
                _ => "above",
            };
            let (left, right) = (condition?.left.as_ref()?, condition?.right.as_ref()?);
            format!("{}_{relation}_{}", spell_code(left), spell_code(right))
        }
        (None, Some(outcome)) => {
            let text = condition.map(|condition| &condition.text).or(decision.map(|decision| &decision.text))?;
            format!("{}_is_{outcome}", spell_code(text))
        }
        (None, None) => spell_code(&obligation.text),
    })
}

/// Converts the C expression `code` to a fragment of an identifier, with a word for each operator that affects its meaning.
fn spell_code(code: &str) -> String {
    const OPERATOR_WORDS: [(&str, &str); 14] = [
        ("->", " "),
        ("<<", " shl "),
        (">>", " shr "),
        ("==", " eq "),
        ("!=", " ne "),
        ("<=", " le "),
        (">=", " ge "),
        ("<", " lt "),
        (">", " gt "),
        ("&&", " and "),
        ("||", " or "),
        ("!", " not "),
        ("-", " minus "),
        ("+", " plus "),
    ];
    let text = OPERATOR_WORDS.iter().fold(code.to_owned(), |text, (operator, word)| text.replace(operator, word));
    let mut identifier = to_identifier(&text);
    if identifier.len() > MAX_FRAGMENT_LENGTH {
        identifier.truncate(identifier[..=MAX_FRAGMENT_LENGTH].rfind('_').unwrap_or(MAX_FRAGMENT_LENGTH));
    }
    identifier
}
