//! Fixtures for the engine's unit tests.

use super::select::select;
use super::session::Session;
use super::setup::open_session;
use crate::criteria::Sites;
use crate::ir::find_reachable_definitions;
use crate::lower::compile;
use crate::request::{Build, Options, Unit};

/// Calls `action` with a session for the first function of `source`, and with that function's decisions.
pub fn with_session<R>(
    source: &str,
    options: &Options,
    action: impl for<'p> FnOnce(&mut Session<'p>, &'p Sites<'p>) -> R,
) -> R {
    let build = Build { units: vec![Unit { path: "unit.c".into(), ..Unit::default() }], ..Build::default() };
    let program = compile(&build, &mut vec![("unit.c", source)]).unwrap();
    let id = select(&program, options).unwrap()[0];
    let instrumented = [(id, program.function(id).get_definition().unwrap())];
    let sites = Sites::new(&program, &instrumented, None);
    action(
        &mut open_session(&program, options, id, &instrumented, &find_reachable_definitions(&program, id), &|| false),
        &sites,
    )
}
