//! An input that no goal constrains has a distinctive value if it flows to an output, and is 0 otherwise.

use crate::harness::TestDirectory;

const SOURCE: &str = "\
struct sample { int raw; int filtered; };
int read_adc(void);
int filter_sample(struct sample *out, int old, int sample, int unused, int is_enabled) {
    int discarded = unused + 1;
    out->raw = read_adc();
    out->filtered = (3 * old + sample) / 4;
    return is_enabled > 5;
}
";

#[test]
fn generated_suite_detects_a_dropped_sample_and_a_wrong_weight() {
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE)]);
    directory.run_fencepost("gen unit.c -o tests.json").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests tests.json").assert_exit_code(0);
    for (original, replacement) in [("out->raw = read_adc()", "read_adc()"), ("3 * old", "2 * old"), ("+ sample", "")] {
        directory.write_file("unit.c", SOURCE.replace(original, replacement));
        directory.run_fencepost("cover unit.c --tests tests.json").assert_exit_code(1);
    }
}

#[test]
fn only_inputs_that_reach_an_output_are_changed() {
    let function = TestDirectory::with_files(&[("unit.c", SOURCE)]).analyse_function("gen unit.c");
    assert_eq!(function.tests.len(), 3);
    for inputs in function.tests.iter().map(|test| &test.steps[0].inputs) {
        let [old, sample, raw] = ["old", "sample", "read_adc()#0"].map(|name| inputs[name].parse::<u8>().unwrap());
        assert!(old != sample && sample != raw && raw != old && old.min(sample).min(raw) > 0, "{inputs:?}");
        assert_eq!(inputs["unused"], "0");
    }
}

#[test]
fn zero_is_kept_where_a_goal_or_defined_behaviour_needs_it() {
    let source = "int f(int x, int shift, int y) { if (x > 0) return 1 << shift; return x + y + 2147483647; }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost("gen unit.c -o tests.json").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests tests.json --fail-under 100").assert_exit_code(0);
    let function = directory.analyse_function("gen unit.c");
    let find_inputs =
        |x| function.tests.iter().map(|test| &test.steps[0].inputs).find(|inputs| inputs["x"] == x).unwrap();
    assert_eq!(find_inputs("0")["y"], "0");
    assert_ne!(find_inputs("1")["shift"], "0");
}

#[test]
fn input_of_a_decision_is_non_zero_once_for_each_of_its_uses() {
    let source = "\
struct pack { int current; int limit; int spare; };
int low_output, high_output;
void route(const struct pack *pack, int mode) {
    int margin = pack->spare - 1;
    if (pack->current > 1000 || margin > 1000) return;
    int scaled = 3 * pack->current;
    if (mode > 5) high_output = scaled; else low_output = scaled;
}
";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost("gen unit.c -c decision -o tests.json").assert_exit_code(0);
    let function = directory.analyse_function("gen unit.c -c decision");
    assert!(
        function
            .tests
            .iter()
            .all(|test| test.steps[0].inputs.get("pack->spare").is_none_or(|value| value == "0" || value.len() > 3))
    );
    for output in ["high_output", "low_output"] {
        directory
            .write_file("unit.c", source.replace(&format!("{output} = scaled"), &format!("{output} = 2 * scaled")));
        directory.run_fencepost("cover unit.c -c decision --tests tests.json").assert_exit_code(1);
    }
}

#[test]
fn distinctive_value_does_not_absorb_a_neighbour_of_zero() {
    let source = "float integrate(float sum, float error) { return error > 0.0f ? sum : sum + error; }";
    let function = TestDirectory::with_files(&[("unit.c", source)]).analyse_function("gen unit.c");
    let has_zero_sum = |error| {
        let mut inputs = function.tests.iter().map(|test| &test.steps[0].inputs);
        inputs.find(|inputs| inputs["error"] == error).unwrap()["sum"] == "0.0f"
    };
    assert_eq!(["-1e-45f", "0.0f", "1e-45f"].map(has_zero_sum), [true, false, true]);
}

#[test]
fn user_tests_are_unchanged() {
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE), ("mine.csv", "old,sample,is_enabled\n0,0,5\n")]);
    let function = directory.analyse_function("gen unit.c --tests mine.csv");
    let values = Vec::from_iter(function.tests.iter().map(|test| (test.given, test.steps[0].inputs["old"] == "0")));
    assert_eq!(values, [(true, true), (false, false), (false, false)]);
}
