//! Compiles the translation units of a build, on any number of caller-provided threads.
//!
//! Each unit is preprocessed and parsed independently. Units are lowered in build order, each by the thread that parsed
//! it, so the program and the first error are the same for any number of threads.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};

use fencepost_grammar::{Bump, Diagnostic, FileId, Loader, Options, Sources, TranslationUnitAst, limits};

use super::Linker;
use crate::ir::{IS_VERIFIED, Program};
use crate::request::{Build, Unit};
use crate::target::{DataModel, VersionKnowledge};
use fencepost_report::Message;

/// Parses, type-checks and links the units of `build`.
pub fn compile(build: &Build, loader: &mut dyn Loader) -> Result<Program, Message> {
    let compilation = Compilation::new(build)?;
    compilation.compile_units(loader);
    compilation.link_program()
}

/// A parallel [`compile`]: each thread calls [`Self::compile_units`], and after all have returned, one calls
/// [`Self::link_program`].
pub struct Compilation<'b> {
    build: &'b Build,
    /// The index of the first unit that no thread has claimed.
    next_unclaimed: AtomicUsize,
    /// The index of the next unit to lower, or [`FAILED`]. It changes only while `linker` is locked.
    next_to_lower: AtomicUsize,
    unit_lowered: Condvar,
    linker: Mutex<Result<Linker<'b>, Message>>,
}

const FAILED: usize = usize::MAX;
/// While a thread waits for earlier units, it parses further units until its arena reaches this size in bytes.
const MAX_READ_AHEAD_SIZE: usize = 8 << 20;
const POISONED: &str = "another thread has panicked";

struct ParsedUnit<'a> {
    index: usize,
    sources: Sources,
    /// `None` if the unit's file can't be read.
    tree: Option<Result<SyntaxTree<'a>, Diagnostic>>,
}

struct SyntaxTree<'a> {
    file: FileId,
    unit: TranslationUnitAst<'a>,
    /// The synthetic files that contain the preconditions, each with the name of its function.
    preconditions: Vec<(FileId, &'a str)>,
}

impl<'b> Compilation<'b> {
    pub fn new(build: &'b Build) -> Result<Self, Message> {
        if build.units.len() > limits::MAX_FILE_COUNT {
            let text =
                format!("there are more than {} C files; analyse them in smaller batches", limits::MAX_FILE_COUNT);
            return Err(Message { text, ..Message::default() });
        }
        build.data_model.validate().map_err(|text| Message { text, ..Message::default() })?;
        let (next_unclaimed, next_to_lower, unit_lowered) = Default::default();
        Ok(Self { build, next_unclaimed, next_to_lower, unit_lowered, linker: Mutex::new(Ok(Linker::new(build))) })
    }

    /// Parses and lowers units until none is unclaimed.
    pub fn compile_units(&self, loader: &dyn Loader) {
        let mut arena = Bump::new();
        while let Some(first) = self.claim_next_unit() {
            // Reusing the arena avoids page faults, but its capacity counts against the limit of reading ahead.
            arena.reset();
            if arena.allocated_bytes() > MAX_READ_AHEAD_SIZE / 2 {
                arena = Bump::new();
            }
            let mut queue = VecDeque::from([self.parse_unit(&arena, first, loader)]);
            while let Some(oldest) = queue.front() {
                if self.next_to_lower.load(Ordering::Relaxed) < oldest.index
                    && arena.allocated_bytes() < MAX_READ_AHEAD_SIZE
                    && let Some(next) = self.claim_next_unit()
                {
                    queue.push_back(self.parse_unit(&arena, next, loader));
                } else if let Some(oldest) = queue.pop_front() {
                    self.lower_in_order(oldest);
                }
            }
        }
    }

    pub fn link_program(self) -> Result<Program, Message> {
        let mut linker = self.linker.into_inner().expect(POISONED)?;
        linker.link_library_functions().map_err(|error| linker.program.message(&error))?;
        linker.link_contracts()?;
        let program = linker.link_program();
        if IS_VERIFIED {
            assert_eq!(program.verify(), Ok(()));
        }
        Ok(program)
    }

    fn claim_next_unit(&self) -> Option<usize> {
        let index = self.next_unclaimed.fetch_add(1, Ordering::Relaxed);
        (index < self.build.units.len() && self.next_to_lower.load(Ordering::Relaxed) != FAILED).then_some(index)
    }

    fn parse_unit<'a>(&'a self, arena: &'a Bump, index: usize, loader: &dyn Loader) -> ParsedUnit<'a> {
        let (build, flags, mut sources) = (self.build, &self.build.units[index], Sources::with_unit_index(index));
        let tree = loader.read(&flags.path).map(|bytes| {
            let file = sources.add_file(flags.path.clone(), bytes);
            let mut preconditions = Vec::new();
            for (name, texts) in &build.preconditions {
                for text in texts {
                    let source = format!("void __fencepost_precondition(void) {{ (\n{text}\n); }}\n");
                    let file = sources.add_file(format!("a precondition of {name}"), source.into_bytes().into());
                    preconditions.push((file, name.as_str()));
                }
            }
            let predefined_macros = format_predefined_macros(build, flags);
            let options = Options {
                appended_files: &Vec::from_iter(preconditions.iter().map(|&(file, _)| file)),
                ..create_preprocessor_options(build, flags, &predefined_macros)
            };
            let unit = fencepost_grammar::parse_translation_unit(arena, &mut sources, file, &options, loader)?;
            Ok(SyntaxTree { file, unit, preconditions })
        });
        ParsedUnit { index, sources, tree }
    }

    /// Waits until all earlier units are lowered, then lowers the unit at `index`.
    fn lower_in_order(&self, ParsedUnit { index, sources, tree }: ParsedUnit) {
        let has_pending_predecessor = |_: &mut _| self.next_to_lower.load(Ordering::Relaxed) < index;
        let mut state =
            self.unit_lowered.wait_while(self.linker.lock().expect(POISONED), has_pending_predecessor).expect(POISONED);
        let Ok(linker) = &mut *state else { return };
        linker.program.sources.append(sources);
        let lowering_result = match &tree {
            Some(Ok(tree)) => linker
                .add_unit(tree.file, &tree.unit, &tree.preconditions)
                .map_err(|error| linker.program.message(&error)),
            Some(Err(error)) => Err(linker.program.message(error)),
            None => {
                Err(Message { text: format!("can't read `{}`", self.build.units[index].path), ..Message::default() })
            }
        };
        self.next_to_lower.store(if lowering_result.is_ok() { index + 1 } else { FAILED }, Ordering::Relaxed);
        if let Err(error) = lowering_result {
            *state = Err(error);
        }
        drop(state);
        self.unit_lowered.notify_all();
    }
}

/// Returns a value that is equal for two units of `build` only if they are preprocessed to the same code, or `None` if
/// `unit` can't be preprocessed.
pub fn fingerprint_unit(build: &Build, unit: &Unit, loader: &dyn Loader) -> Option<Vec<u8>> {
    let mut sources = Sources::default();
    let file = sources.add_file(unit.path.clone(), loader.read(&unit.path)?);
    let predefined_macros = format_predefined_macros(build, unit);
    let options = create_preprocessor_options(build, unit, &predefined_macros);
    fencepost_grammar::fingerprint_translation_unit(&mut sources, file, &options, loader).ok()
}

/// Returns the directives that define the predefined macros of `unit`.
fn format_predefined_macros(build: &Build, unit: &Unit) -> Cow<'static, str> {
    let mut text = DataModel::new(build.target, build.data_model).get_predefined_macros();
    for (name, value) in &unit.implied_macros {
        text.to_mut().push_str(&match value {
            Some(value) => format!("#define {name} {value}\n"),
            None => format!("#undef {name}\n"),
        });
    }
    text
}

fn get_version_knowledge(unit: &Unit) -> VersionKnowledge {
    match ["__GNUC__", "__GNUC_MINOR__"].map(|name| unit.implied_macros.contains_key(name)) {
        [true, true] => VersionKnowledge::Complete,
        [true, false] => VersionKnowledge::Major,
        _ if unit.compiler_flags.iter().any(|flag| flag.starts_with("-std=")) => VersionKnowledge::Standard,
        _ => VersionKnowledge::None,
    }
}

fn create_preprocessor_options<'a>(build: &'a Build, unit: &'a Unit, predefined_macros: &'a str) -> Options<'a> {
    Options {
        predefined_macros,
        defines: &unit.defines,
        undefines: &unit.undefines,
        quote_directories: &unit.quote_include,
        include_directories: &unit.include,
        after_directories: &unit.after_include,
        macro_files: &unit.macro_files,
        forced_includes: &unit.forced_includes,
        uncertain_macros: &unit.uncertain_macros,
        omitted_macros: build.target.list_omitted_macros(),
        version_macros: get_version_knowledge(unit).list_version_macros(),
        assert_macros: &build.assert_macros,
        ..Options::default()
    }
}
