//! The functions of the npm API that need no compiled program.

use fencepost_core::format::{FORMATS, Format};
use fencepost_core::report::{Category, ConditionState, Score, ScoreSummary, Status, Step, Verdict};
use fencepost_core::request::{Build, Options};
use fencepost_core::target::Target;
use fencepost_core::workspace::{self, Gate, evaluate_report_gates, evaluate_run_gates};
use fencepost_core::{criterion_names, operator_names};
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::{InputError, Result, config, from_js, to_js};

/// Returns the valid criteria, mutation operators, targets and output formats, and the categories of verdicts in
/// ascending order of severity.
#[wasm_bindgen(js_name = catalogue, unchecked_return_type = "Catalogue")]
pub fn get_catalogue() -> JsValue {
    let formats = FORMATS.iter().map(|Format { name, extension, about, details, .. }| {
        json!({"name": name, "extension": extension, "about": about, "details": details})
    });
    to_js(&json!({
        "criteria": criterion_names(),
        "operators": operator_names(),
        "targets": Target::ALL,
        "formats": Vec::from_iter(formats),
        "categories": Category::ALL,
    }))
}

/// Returns the settings in `text`, the contents of the `fencepost.toml` at `path`.
#[wasm_bindgen(js_name = readConfig, unchecked_return_type = "ConfigSettings")]
pub fn read_config(path: String, text: String) -> Result<JsValue> {
    Ok(to_js(&config::read_settings(path, text)?))
}

/// Returns the TOML document `text` with each key path of `changes` set to its value, or removed if that is null.
#[wasm_bindgen(js_name = editConfig)]
pub fn edit_config(
    text: &str,
    #[wasm_bindgen(unchecked_param_type = "[string[], unknown][]")] changes: JsValue,
) -> Result<String> {
    config::edit_keys(text, &from_js::<Vec<_>>(changes)?).map_err(InputError::new)
}

/// The third argument of `evaluateGates`. `DECLARATIONS` documents it.
#[derive(Deserialize)]
struct GateContext {
    options: Options,
    reviewed_test_count: usize,
}

/// Returns a message for each of `gates` that the scores of `report` don't meet. A gate is a value of `--fail-under`.
#[wasm_bindgen(js_name = evaluateGates)]
pub fn evaluate_gates(
    gates: Vec<String>,
    #[wasm_bindgen(unchecked_param_type = "Report")] report: JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "GateContext")] context: JsValue,
) -> Result<Vec<String>> {
    let parse_gate =
        |text: &String| text.parse().map_err(|cause| InputError::new(format!("the gate `{text}`: {cause}")));
    let gates = gates.iter().map(parse_gate).collect::<Result<Vec<Gate>>>()?;
    let report = from_js(report)?;
    let result = match from_js(context)? {
        Some(GateContext { options, reviewed_test_count }) => {
            evaluate_run_gates(&gates, &report, &options, reviewed_test_count)
        }
        None => evaluate_report_gates(&gates, &report),
    };
    Ok(result?.failure_messages)
}

/// Returns the text of a file with the contents `bytes`: UTF-16 if a byte-order mark indicates that, and otherwise UTF-8.
/// Each invalid sequence is replaced by U+FFFD.
#[wasm_bindgen(js_name = decodeFile)]
pub fn decode_file(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&workspace::decode_text(bytes)).into_owned()
}

/// Returns whether `path` names a C source file, which the command compiles as a translation unit.
#[wasm_bindgen(js_name = isSourceFile)]
pub fn is_source_file(path: &str) -> bool {
    workspace::is_c_file(path.as_ref())
}

/// Returns all outputs that the code computes in `step`, which is a step of a test in a report.
#[wasm_bindgen(js_name = getComputedOutputs, unchecked_return_type = "Step['outputs']")]
pub fn get_computed_outputs(#[wasm_bindgen(unchecked_param_type = "Step")] step: JsValue) -> Result<JsValue> {
    Ok(to_js(from_js::<Step>(step)?.get_computed_outputs()))
}

/// Returns the role and the value of a condition from `letter`, which is one character of `Row.values`.
#[wasm_bindgen(js_name = decodeConditionLetter, unchecked_return_type = "ConditionState")]
pub fn decode_condition_letter(letter: &str) -> Result<JsValue> {
    let state = letter.parse().ok().and_then(ConditionState::from_letter);
    Ok(to_js(
        &state.ok_or_else(|| InputError::new(format!("`letter` {letter:?} does not encode a condition's state")))?,
    ))
}

/// The fields of a [`Verdict`] that determine its category. Reading only these avoids copying witnesses.
#[derive(Deserialize)]
struct VerdictKey {
    status: Status,
    justification: Option<String>,
}

impl From<VerdictKey> for Verdict {
    fn from(VerdictKey { status, justification }: VerdictKey) -> Self {
        Self { status, justification, ..Self::default() }
    }
}

/// Returns the category that `verdict` counts in.
#[wasm_bindgen(js_name = classifyVerdict, unchecked_return_type = "Category")]
pub fn classify_verdict(#[wasm_bindgen(unchecked_param_type = "VerdictKey")] verdict: JsValue) -> Result<JsValue> {
    Ok(to_js(&Verdict::from(from_js::<VerdictKey>(verdict)?).classify()))
}

/// Returns the score of `verdicts`, which may be any obligations, mutants or checks. Its `name` is empty.
#[wasm_bindgen(js_name = computeScore, unchecked_return_type = "ScoreSummary")]
pub fn compute_score(#[wasm_bindgen(unchecked_param_type = "VerdictKey[]")] verdicts: JsValue) -> Result<JsValue> {
    let mut score = Score::default();
    from_js::<Vec<VerdictKey>>(verdicts)?.into_iter().for_each(|key| score.add_verdict(&key.into()));
    Ok(to_js(&ScoreSummary::from(score)))
}

/// Validates the field types of `build`, and returns it with a default value for each missing field.
#[wasm_bindgen(js_name = completeBuild, unchecked_return_type = "Build")]
pub fn complete_build(#[wasm_bindgen(unchecked_param_type = "PartialBuild")] build: JsValue) -> Result<JsValue> {
    Ok(to_js(&from_js::<Build>(build)?))
}

/// Validates the field types of `options`, and returns them with a default value for each missing field.
#[wasm_bindgen(js_name = completeOptions, unchecked_return_type = "Options")]
pub fn complete_options(
    #[wasm_bindgen(unchecked_param_type = "Partial<Options>")] options: JsValue,
) -> Result<JsValue> {
    Ok(to_js(&from_js::<Options>(options)?))
}
