//! The library functions that fencepost supplies as C, from `library.c`. Each is parsed separately, and only if a
//! program declares it without defining it.

use std::sync::LazyLock;

use cranelift_entity::EntityRef;
use fencepost_grammar::{Bump, Diagnostic, Options};
use rustc_hash::FxHashMap;

use super::Linker;
use super::link::SymbolId;
use crate::ir::{Body, FunctionId, TypeId};
use crate::target::Integer;
use fencepost_solver::domain::IntKind;

/// The source of each function in `library.c`, keyed by name. Blank lines separate the functions.
static FUNCTIONS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let paragraphs = include_str!("library.c").split("\n\n").filter(|text| !text.starts_with("//"));
    paragraphs.filter_map(|text| Some((text.split_once('(')?.0.rsplit([' ', '*']).next()?, text))).collect()
});

/// The suffix of each `__VERIFIER_nondet_` function that may be called without a declaration, and its result type.
const NONDET_TYPES: [(&str, &str); 15] = [
    ("bool", "_Bool"),
    ("char", "char"),
    ("uchar", "unsigned char"),
    ("short", "short"),
    ("ushort", "unsigned short"),
    ("int", "int"),
    ("uint", "unsigned"),
    ("unsigned", "unsigned"),
    ("long", "long"),
    ("ulong", "unsigned long"),
    ("longlong", "long long"),
    ("ulonglong", "unsigned long long"),
    ("size_t", "size_t"),
    ("float", "float"),
    ("double", "double"),
];

/// Returns the prototype of `name`, if it is a `__VERIFIER_nondet_` function with a standard suffix.
pub(super) fn format_nondet_prototype(name: &str) -> Option<String> {
    let suffix = name.strip_prefix("__VERIFIER_nondet_")?;
    NONDET_TYPES.iter().find(|(known_suffix, _)| *known_suffix == suffix).map(|(_, ty)| format!("{ty} {name}(void);"))
}

pub(crate) fn is_library_function(name: &str) -> bool {
    FUNCTIONS.contains_key(name)
}

/// A built-in function whose C text depends on the types of a call's arguments.
#[derive(Clone, Copy, Debug)]
pub(super) struct FunctionTemplate<'t> {
    /// The name in the IR, which all instances share.
    pub name: &'t str,
    pub typedefs: &'t str,
    pub result: &'t str,
    pub parameters: &'t str,
    pub body: &'t str,
}

impl Linker<'_> {
    /// Returns the function that `template` defines, and compiles it on first use.
    pub fn instantiate_template(&mut self, template: FunctionTemplate) -> Result<FunctionId, Diagnostic> {
        // The key is not an identifier, so it can't be the name of a declared symbol.
        let key = format!("{template:?}");
        if let Some(&[SymbolId::Function(id)]) = self.externals.get(&key).map(Vec::as_slice) {
            return Ok(id);
        }
        let FunctionTemplate { name, typedefs, result, parameters, body } = template;
        let id = FunctionId(self.program.functions.len() as u32);
        self.add_library_source(name, &format!("{typedefs}\nstatic {result} instance({parameters}) {{ {body} }}\n"))?;
        self.program.functions[id.index()].name = name.to_owned();
        self.externals.insert(key, vec![SymbolId::Function(id)]);
        Ok(id)
    }

    /// Returns the type of the library function `name`, for a call without a declaration.
    pub fn get_library_function_type(&mut self, name: &str) -> Result<Option<TypeId>, Diagnostic> {
        let nondet_prototype = format_nondet_prototype(name);
        let Some(text) = FUNCTIONS.get(name).copied().or(nondet_prototype.as_deref()) else { return Ok(None) };
        let internal_name = format!("__fencepost_{name}");
        if !self.externals.contains_key(&internal_name) {
            let prototype = text.split(['{', ';']).next().unwrap_or(text);
            self.add_library_source(
                name,
                &format!("{};\n", prototype.replacen(&format!("{name}("), &format!("{internal_name}("), 1)),
            )?;
        }
        Ok(self.externals.get(&internal_name).and_then(|entities| match entities[0] {
            SymbolId::Function(id) => Some(self.program.function(id).ty),
            SymbolId::Global(_) => None,
        }))
    }

    pub fn link_library_functions(&mut self) -> Result<(), Diagnostic> {
        let mut next_index = 0;
        while let Some(function) = self.program.functions.get(next_index) {
            let id = FunctionId(next_index as u32);
            next_index += 1;
            if !matches!(function.body, Body::Missing)
                || function.is_static
                || self.build.stubs.contains(&function.name)
            {
                continue;
            }
            let Some((name, text)) = FUNCTIONS.get_key_value(function.name.as_str()) else { continue };
            if text.contains('{') && self.matches_library_signature(id, text) {
                self.add_library_source(name, text)?;
            }
        }
        Ok(())
    }

    /// Returns whether the function `id` has the parameter count of the library source `text`. Freestanding code may
    /// use a library name for an unrelated function.
    fn matches_library_signature(&self, id: FunctionId, text: &str) -> bool {
        let parameter_count = text.split(')').next().unwrap_or(text).split(',').count();
        let signature = self.program.types.get_signature(self.program.function(id).ty);
        signature.is_some_and(|signature| !signature.is_prototyped || signature.parameters.len() == parameter_count)
    }

    fn add_library_source(&mut self, name: &str, text: &str) -> Result<(), Diagnostic> {
        let target = self.program.target;
        let predefined = format!(
            "#define size_t {}\n#define uint32_t {}\n#define uint64_t {}\n",
            Integer::unsigned(target.size_rank()).name(),
            target.get_exact_width_type(IntKind::new_unsigned(32)).name(),
            target.integer_of(IntKind::new_unsigned(64)).name(),
        );
        let file = self.program.sources.add_built_in_file(format!("<{name}>"), text.as_bytes().into());
        let no_files: Vec<(&str, &str)> = Vec::new();
        let (arena, options) = (Bump::new(), Options { predefined_macros: &predefined, ..Options::default() });
        let unit =
            fencepost_grammar::parse_translation_unit(&arena, &mut self.program.sources, file, &options, &no_files)?;
        self.add_unit(file, &unit, &[])
    }
}
