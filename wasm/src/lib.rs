//! The npm API for browsers and Node.js. It converts between JavaScript values and the types of
//! `fencepost_core::workspace`.

mod config;
mod loader;
mod project;
pub mod stateless;

use fencepost_core::format::{self, Format, Style};
use fencepost_core::report::{self, FunctionReport, Message, Report, ScoreSummary, Test};
use fencepost_core::workspace::{self, Workspace};
use fencepost_core::{Analysis, FunctionId, Suite};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::loader::Files;
use crate::project::create_workspace;

/// The engine makes many small allocations, for which this allocator is faster than the standard one.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// The name of the output that is 1 if a step doesn't return.
const NO_RETURN: &str = "#noreturn";

type Result<T> = std::result::Result<T, InputError>;

#[wasm_bindgen(typescript_custom_section)]
const DECLARATIONS: &str = r#"
/** The error that is thrown for invalid input. After any other error, the module has crashed and must be reloaded. */
export interface InputError extends Error { name: "InputError"; detail: Message }
export interface Format { name: string; extension: string; about: string; details: boolean }
export interface Catalogue { criteria: string[]; operators: string[]; targets: Target[]; formats: Format[]; categories: Category[] }
export type PartialBuild = Partial<Omit<Build, "units">> & { units?: Partial<Unit>[] };
/** The fields of a verdict that determine its category. */
export type VerdictKey = Pick<Verdict, "status" | "justification">;
export interface Inputs {
  /** The path of a `fencepost.toml`, which defines the build. Only the paths of `build.units` are then used, if there are any. */
  config?: string;
  /** The paths of C test files to measure, and of their support files. */
  c_tests?: string[];
  /** Makes a function filter, range or buffer whose name the sources don't declare a warning instead of an error. */
  ignore_inapplicable?: boolean;
}
/** What gates need besides a report: the options of the run, and the sum of the counts that `Run.analyse` returned. */
export interface GateContext { options: Partial<Options>; reviewed_test_count: number }
/** `has_sources` is set if the file has `paths` or `compile-commands`. */
export interface ConfigSettings { build: Build; options: Options; include: string[]; defines: string[]; encoding: string | null; has_sources: boolean }
/** `columns` is empty if the text has no header row. */
export type PastedTable =
  | { kind: "cells"; columns: { name: string; direction: "inputs" | "outputs" }[]; rows: string[][] }
  | { kind: "tests"; tests: Record<string, Test[]> };
"#;

/// A set of source files and headers, by path.
#[wasm_bindgen]
#[derive(Default)]
pub struct Project {
    files: Files,
}

#[wasm_bindgen]
impl Project {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces the file at `path`, in which the separator is `/`. A UTF-16 file needs a byte-order mark.
    pub fn write(
        &mut self,
        path: String,
        #[wasm_bindgen(unchecked_param_type = "string | Uint8Array")] contents: JsValue,
    ) -> Result<()> {
        let bytes = contents.as_string().map(String::into_bytes);
        let bytes = bytes.or_else(|| contents.dyn_ref().map(js_sys::Uint8Array::to_vec));
        let bytes = bytes.ok_or_else(|| InputError::new("`contents` must be a string or a Uint8Array".into()))?;
        self.files.0.insert(path, workspace::decode_text(bytes).into());
        Ok(())
    }

    pub fn remove(&mut self, path: &str) {
        self.files.0.remove(path);
    }

    /// Compiles the translation units of `build`, and selects the functions of `options` without analysing them.
    pub fn compile(
        &self,
        #[wasm_bindgen(unchecked_param_type = "PartialBuild")] build: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Partial<Options>")] options: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "Inputs")] inputs: JsValue,
    ) -> Result<Run> {
        let inputs = from_js::<Option<_>>(inputs)?.unwrap_or_default();
        let (workspace, option_warnings) = create_workspace(&self.files, from_js(build)?, from_js(options)?, inputs)?;
        Ok(Run { analyses: vec![None; workspace.functions().len()], workspace, option_warnings })
    }
}

/// A compiled program, and the latest analysis of each selected function.
#[wasm_bindgen]
pub struct Run {
    workspace: Workspace,
    /// One element for each function of `workspace`, which is `None` until the function is analysed.
    analyses: Vec<Option<Analysis>>,
    /// The warnings about options that were ignored. They are not part of the report.
    option_warnings: Vec<Message>,
}

#[wasm_bindgen]
impl Run {
    /// Returns the selected functions. The `index` parameter of the other methods is an index into this list. `key`
    /// identifies a function in a saved suite and in the result of `readTests`: `NAME`, or `FILE:NAME` if `NAME` is ambiguous.
    #[wasm_bindgen(js_name = functions, unchecked_return_type = "{ name: string; key: string; unit: string; location: Location }[]")]
    pub fn list_functions(&self) -> JsValue {
        let project = self.workspace.project();
        let describe_function = |&id| {
            json!({
                "name": project.get_function_name(id),
                "key": project.get_test_key(id),
                "unit": project.get_unit_name(id),
                "location": project.locate_function(id),
            })
        };
        to_js(&Vec::from_iter(self.workspace.functions().iter().map(describe_function)))
    }

    /// Returns the warnings of the compilation, such as those about missing headers.
    #[wasm_bindgen(js_name = warnings, unchecked_return_type = "Message[]")]
    pub fn list_warnings(&self) -> JsValue {
        to_js(&[&self.option_warnings[..], &self.workspace.build_report(Vec::new()).warnings].concat())
    }

    /// Returns the target of the build, which a configuration or a compilation database may have selected.
    #[wasm_bindgen(js_name = getTarget, unchecked_return_type = "Target")]
    pub fn get_target(&self) -> JsValue {
        to_js(&self.workspace.project().build.target)
    }

    /// Returns the tests of the C test files. `redundant` is set only in the result of `report`.
    #[wasm_bindgen(js_name = listCTests, unchecked_return_type = "CTest[]")]
    pub fn list_c_tests(&self) -> JsValue {
        let mut tests = self.workspace.build_report(Vec::new()).c_tests;
        tests.iter_mut().for_each(|test| test.redundant = false);
        to_js(&tests)
    }

    /// Analyses the function at `index`. If `tests` is defined, it replaces the `tests` of the options.
    #[wasm_bindgen(js_name = analyse, unchecked_return_type = "{ report: FunctionReport; scores: ScoreSummary[]; warnings: Message[]; reviewed_test_count: number }")]
    pub fn analyse_function(
        &mut self,
        index: usize,
        #[wasm_bindgen(unchecked_optional_param_type = "Test[]")] tests: JsValue,
    ) -> Result<JsValue> {
        #[derive(Serialize)]
        struct ScoredReport<'a> {
            report: &'a FunctionReport,
            scores: Vec<ScoreSummary>,
            warnings: Vec<Message>,
            reviewed_test_count: usize,
        }
        let id = self.get_function_id(index)?;
        let analysis = match from_js(tests)? {
            Some(tests) => self.workspace.analyse_with_tests(id, tests, &|| false)?,
            None => self.workspace.analyse_function(id, &|| false)?,
        };
        let report = &mut self.analyses[index].insert(analysis).report.clone();
        let warnings = self.workspace.justify_verdicts(report);
        let scores = report::scores(std::slice::from_ref(report)).into_iter().map(ScoreSummary::from).collect();
        let reviewed_test_count = workspace::count_reviewed_tests(report);
        Ok(to_js(&ScoredReport { report, scores, warnings, reviewed_test_count }))
    }

    /// Returns the `id` that each of `tests` has in a report of the function at `index`.
    #[wasm_bindgen(js_name = identifyTests)]
    pub fn identify_tests(
        &self,
        index: usize,
        #[wasm_bindgen(unchecked_param_type = "Test[]")] tests: JsValue,
    ) -> Result<Vec<String>> {
        let report = self.workspace.execute_tests(self.get_function_id(index)?, from_js(tests)?)?;
        Ok(report.tests.into_iter().map(|test| test.id).collect())
    }

    /// Runs `tests` on the function at `index`. Returns them as strict tests that also expect the computed value of each
    /// output that they don't list, or list with an empty value.
    #[wasm_bindgen(js_name = recordOutputs, unchecked_return_type = "Test[]")]
    pub fn record_outputs(
        &self,
        index: usize,
        #[wasm_bindgen(unchecked_param_type = "Test[]")] tests: JsValue,
    ) -> Result<JsValue> {
        let id = self.get_function_id(index)?;
        let mut tests: Vec<Test> = from_js(tests)?;
        let mut replays = self.workspace.execute_tests(id, tests.clone())?.tests;
        // A replay has no outputs if its last step doesn't return, unless the test expects that.
        let has_outputs = |replay: &Test| replay.steps.iter().any(|step| !step.actual.is_empty());
        if !replays.iter().all(has_outputs) {
            let mut ending_tests = tests.clone();
            for (test, _) in ending_tests.iter_mut().zip(&replays).filter(|(_, replay)| !has_outputs(replay)) {
                if let Some(step) = test.steps.last_mut() {
                    step.outputs.insert(NO_RETURN.into(), "1".into());
                }
            }
            let ending_replays = self.workspace.execute_tests(id, ending_tests)?.tests;
            let never_returns = |replay: &Test| {
                replay.steps.last().is_some_and(|step| step.actual.get(NO_RETURN).is_some_and(|value| value == "1"))
            };
            if ending_replays.iter().any(never_returns) {
                replays = ending_replays;
            }
        }
        for (test, replay) in tests.iter_mut().zip(&replays) {
            test.steps.iter_mut().for_each(|step| step.outputs.retain(|_, value| !value.is_empty()));
            test.record_outputs(replay);
        }
        Ok(to_js(&tests))
    }

    /// Analyses the remaining functions, and returns the report of all selected functions.
    #[wasm_bindgen(js_name = report, unchecked_return_type = "Report")]
    pub fn build_report(&mut self) -> Result<JsValue> {
        Ok(to_js(&self.complete_analyses()?.0))
    }

    /// Analyses the remaining functions, and returns the text that the command writes for `--format` with `format`.
    #[wasm_bindgen(js_name = render)]
    pub fn render_report(&mut self, format: &str) -> Result<String> {
        let format = Format::named(format).ok_or_else(|| InputError::new(format!("there is no format `{format}`")))?;
        if format.details && !self.workspace.options().details {
            return Err(InputError::new(format!("the format `{}` needs the option `details`", format.name)));
        }
        let (report, suites) = self.complete_analyses()?;
        Ok(format.render(&self.workspace.create_run(&report, &suites, Style::default())))
    }

    /// Parses `text`, a JSON report or a CSV table with the file name `name`. A table without a function name applies to
    /// the function at `index`.
    #[wasm_bindgen(js_name = readTests, unchecked_return_type = "Record<string, Test[]>")]
    pub fn read_tests(&self, name: &str, text: &str, index: usize) -> Result<JsValue> {
        let program = &self.workspace.project().program;
        Ok(to_js(&format::read_tests(name, text, program, &[self.get_function_id(index)?])?))
    }

    /// Parses `text`, which was copied from a spreadsheet, for the function at `index`.
    #[wasm_bindgen(js_name = readPastedTable, unchecked_return_type = "PastedTable")]
    pub fn read_pasted_table(&self, text: &str, index: usize) -> Result<JsValue> {
        Ok(to_js(&format::read_pasted_table(text, &self.workspace.project().program, self.get_function_id(index)?)?))
    }

    fn get_function_id(&self, index: usize) -> Result<FunctionId> {
        let functions = self.workspace.functions();
        functions.get(index).copied().ok_or_else(|| {
            InputError::new(format!("`index` {index} is out of range: the run has {} functions", functions.len()))
        })
    }

    /// Analyses the functions that have no analysis yet. Returns the report, and the suite of each function.
    fn complete_analyses(&mut self) -> Result<(Report, Vec<Suite>)> {
        for (&id, analysis) in self.workspace.functions().iter().zip(&mut self.analyses) {
            if analysis.is_none() {
                *analysis = Some(self.workspace.analyse_function(id, &|| false)?);
            }
        }
        let (reports, suites) =
            self.analyses.iter().flatten().cloned().map(|analysis| (analysis.report, analysis.suite)).unzip();
        Ok((self.workspace.build_report(reports), suites))
    }
}

/// Throws the message of a panic as a JavaScript error, which would otherwise only say "unreachable".
#[wasm_bindgen(start)]
fn install_panic_hook() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

/// An error for invalid input, which is thrown as a JavaScript `Error` with the name "InputError".
pub struct InputError(Box<Message>);

impl InputError {
    fn new(text: String) -> Self {
        Message { text, ..Message::default() }.into()
    }
}

impl From<Message> for InputError {
    fn from(message: Message) -> Self {
        Self(Box::new(message))
    }
}

impl From<InputError> for JsValue {
    fn from(InputError(message): InputError) -> Self {
        let error = js_sys::Error::new(&message.text);
        error.set_name("InputError");
        js_sys::Reflect::set(&error, &"detail".into(), &to_js(&message)).expect("a new `Error` object is extensible");
        error.into()
    }
}

fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    serde_wasm_bindgen::from_value(value)
        .map_err(|error| InputError::new(JsValue::from(error).unchecked_into::<js_sys::Error>().message().into()))
}

/// Converts `value` via JSON text, which takes one call into JavaScript instead of one call for each nested value.
fn to_js(value: &impl Serialize) -> JsValue {
    let text = serde_json::to_string(value).expect("the wire types are serialisable as JSON");
    js_sys::JSON::parse(&text).expect("serde writes valid JSON")
}
