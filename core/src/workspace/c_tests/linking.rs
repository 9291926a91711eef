//! Forms the test programs. As with a static library, a file is linked if it defines a name that the program lacks.

use std::collections::BTreeSet;

use super::outline::Outline;
use crate::request::Unit;

/// A file that a test program may link.
pub struct InputFile {
    pub unit: Unit,
    pub outline: Outline,
}

/// The files of one test program, as indexes into the lists that [`plan_programs`] is given.
pub struct LinkPlan {
    /// The first has the program's `main`, or the tests for which one is generated.
    pub test_files: Vec<usize>,
    pub sources: Vec<usize>,
}

/// Returns a program for each of `test_files` that has a `main`, or has tests and belongs to no other program.
/// `list_mocked_names` returns the names that the mock with a source path defines.
pub fn plan_programs(
    test_files: &[InputFile],
    sources: &[InputFile],
    list_mocked_names: &dyn Fn(&str) -> BTreeSet<String>,
) -> Vec<LinkPlan> {
    let is_candidate =
        |&index: &usize| test_files[index].outline.has_main() || !test_files[index].outline.tests.is_empty();
    let candidates = (0..test_files.len()).filter(is_candidate);
    let mut plans = Vec::from_iter(candidates.map(|root| plan_program(root, test_files, sources, list_mocked_names)));
    let linked_files = BTreeSet::from_iter(plans.iter().flat_map(|plan| plan.test_files[1..].to_vec()));
    plans.retain(|plan| !linked_files.contains(&plan.test_files[0]));
    plans
}

fn plan_program(
    root: usize,
    test_files: &[InputFile],
    sources: &[InputFile],
    list_mocked_names: &dyn Fn(&str) -> BTreeSet<String>,
) -> LinkPlan {
    let mut plan = LinkPlan { test_files: vec![root], sources: Vec::new() };
    let (mut definitions, mut worklist) = (BTreeSet::new(), Vec::new());
    let mut next_outline = Some(&test_files[root].outline);
    if test_files[root].outline.uses_unity {
        worklist.extend(["setUp", "tearDown"]);
    }
    loop {
        if let Some(outline) = next_outline.take() {
            definitions.extend(outline.definitions.iter().cloned());
            definitions.extend(outline.mocks.iter().flat_map(|(_, path)| list_mocked_names(path)));
            worklist.extend(outline.references.iter().map(String::as_str));
        }
        let Some(name) = worklist.pop() else { return plan };
        // The fakes and the `setUp` of another file with tests belong to that file's program.
        let is_provider = |outline: &Outline| match &outline.tests[..] {
            _ if outline.has_main() => false,
            [] => outline.definitions.contains(name),
            tests => tests.iter().any(|test| test.name == name),
        };
        if definitions.contains(name) {
            continue;
        } else if let Some(index) = test_files.iter().position(|file| is_provider(&file.outline)) {
            plan.test_files.push(index);
            next_outline = Some(&test_files[index].outline);
        } else if let Some(index) = sources.iter().position(|file| file.outline.definitions.contains(name)) {
            plan.sources.push(index);
            next_outline = Some(&sources[index].outline);
        }
    }
}
