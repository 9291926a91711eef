//! Writes the generated part of the npm package: the bindings of a compiled module, and the wire types as
//! TypeScript. `cargo xtask playground` runs it as `fencepost-packager MODULE.wasm DIRECTORY`.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;

use fencepost_core::report::{Category, ConditionState, Report, Score, ScoreSummary, Verdict};
use fencepost_core::request::{Build, Options};
use ts_rs::{Config, TS, TypeVisitor};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [module, directory] = &arguments[..] else {
        return Err("usage: fencepost-packager MODULE.wasm DIRECTORY".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("fencepost").web(true)?.typescript(true).remove_name_section(true);
    bindgen.omit_default_module_path(false).generate(directory)?;

    let mut declarations = Declarations::default();
    declarations.visit::<Build>();
    declarations.visit::<Options>();
    declarations.visit::<Report>();
    declarations.visit::<Score>();
    declarations.visit::<ScoreSummary>();
    declarations.visit::<Category>();
    declarations.visit::<ConditionState>();
    declarations.visit::<Verdict>();
    let path = directory.join("fencepost.d.ts");
    let mut texts: Vec<String> = declarations.0.into_values().collect();
    texts.sort();
    std::fs::write(&path, std::fs::read_to_string(&path)? + &texts.concat())?;
    Ok(())
}

/// The TypeScript declaration of each named type that is reachable from the visited types.
#[derive(Default)]
struct Declarations(BTreeMap<TypeId, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_named = T::output_path().is_some();
        if is_named && !self.0.contains_key(&TypeId::of::<T>()) {
            let text = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&Config::new()));
            self.0.insert(TypeId::of::<T>(), text);
            T::visit_dependencies(self);
        }
    }
}
