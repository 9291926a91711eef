//! The rules that SARIF results refer to, with their descriptions and help texts.

use serde_json::{Value, json};

use crate::report::{Goal, Subject};

/// A kind of result. The payload is the name of a criterion, a mutation operator or a kind of check.
#[derive(Clone, Copy)]
pub enum Rule<'a> {
    Warning,
    Refusal,
    FailingTest,
    Coverage(&'a str),
    Mutation(&'a str),
    Check(&'a str),
}

impl<'a> Rule<'a> {
    pub fn from_goal(goal: &Goal<'a>) -> Self {
        match goal.subject {
            Subject::Obligation(_) => Self::Coverage(goal.kind()),
            Subject::Mutant(_) => Self::Mutation(goal.kind()),
            Subject::Check(_) => Self::Check(goal.kind()),
        }
    }

    pub fn format_id(self) -> String {
        match self {
            Self::Warning => "warning".into(),
            Self::Refusal => "refused".into(),
            Self::FailingTest => "failing-test".into(),
            Self::Coverage(criterion) => format!("coverage/{criterion}"),
            Self::Mutation(operator) => format!("mutation/{operator}"),
            Self::Check(kind) => format!("check/{kind}"),
        }
    }

    pub fn get_default_level(self) -> &'static str {
        match self {
            Self::Warning => "note",
            Self::FailingTest => "error",
            _ => "warning",
        }
    }

    /// Returns the rule's `reportingDescriptor` object.
    pub fn build_descriptor(self) -> Value {
        let (summary, description, help) = self.describe_rule();
        json!({
            "id": self.format_id(),
            "shortDescription": {"text": summary},
            "fullDescription": {"text": description},
            "help": {"text": help, "markdown": help},
            "defaultConfiguration": {"level": self.get_default_level()},
        })
    }

    /// Returns the short description, the full description and the help text.
    fn describe_rule(self) -> (String, &'static str, &'static str) {
        match self {
            Self::Warning => (
                "Part of the input could not be used".into(),
                "fencepost continued without part of a source file, of the configuration or of a test file.",
                "Correct the input that the message names. The other results may be incomplete until then.",
            ),
            Self::Refusal => (
                "A function could not be analysed".into(),
                "The function has invalid or unsupported C, so it has no tests and no verdicts.",
                "Check the include paths and macro definitions, or rewrite the construct that the message names.",
            ),
            Self::FailingTest => (
                "A given test fails".into(),
                "An output of a user-supplied test differs from its expected value, or the test has undefined behaviour.",
                "Correct the code, or update the test if the new behaviour is intended.",
            ),
            Self::Coverage(criterion) => (
                format!("No test meets an obligation of {criterion}"),
                "The coverage obligation is neither met by a test of the suite nor proved infeasible.",
                "Add a test with the inputs in the message; `fencepost gen --tests FILE` generates the missing tests. If the \
                 status is `unknown`, the message names the cause. To accept the gap, add a `[[justify]]` table to \
                 `fencepost.toml`.",
            ),
            Self::Mutation(operator) => (
                format!("No test kills a mutant of the {operator} operator"),
                "The injected fault is neither detected by a test of the suite nor proved equivalent to the original code.",
                "Add the test or the expected value that the message names; `fencepost mutate --kill` generates the missing \
                 tests. If the status is `unknown`, the message names the cause. To accept the mutant, add a `[[justify]]` \
                 table to `fencepost.toml`.",
            ),
            Self::Check(kind) => (
                format!("The {kind} check fails or is not proved"),
                "Some input causes undefined behaviour or a failed assertion here, or a condition is constant, or the \
                 opposite is not proved.",
                "If the status is `found`, correct the code, or exclude the inputs in the message with a range or a \
                 precondition in `fencepost.toml`. If it is `assumed` or `unknown`, the message names the contract or the \
                 cause. To accept the finding, add a `[[justify]]` table.",
            ),
        }
    }
}
