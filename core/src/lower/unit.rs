//! Lowers one translation unit, item by item, with error recovery.
//!
//! Headers declare far more than a unit uses, so they are lowered lazily: types immediately, functions and `extern`
//! objects when their name is looked up, and the bodies of inline functions when they are referenced.

use fencepost_grammar::ast::{self, Item, Name};
use fencepost_grammar::{Diagnostic, FileId, Span, TranslationUnitAst};
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::FunctionBuilder;
use super::outline::{
    collect_definitions, defines_tag, find_attribute, find_first_error, get_item_span, is_declaration_only,
};
use super::scope::{Binding, Entry, Key, Scopes};
use super::syntax::visit_initialiser_children;
use super::tainted_regions::TaintedRegionIndex;
use super::{Linker, Lowerer, LoweringError, LoweringResult, PendingBody, make_compile_error, make_refusal_error};
use crate::ir::{TranslationUnit, Types, print};

/// The maximum nesting of deferred declarations, which can depend on one another through `typeof` and `sizeof`.
const MAX_DEFERRED_DEPTH: usize = 4;

impl Linker<'_> {
    /// Lowers `unit` into the program. `preconditions` lists the files appended to the unit, each with the name of its
    /// function.
    pub fn add_unit(
        &mut self,
        file: FileId,
        unit: &TranslationUnitAst,
        preconditions: &[(FileId, &str)],
    ) -> Result<(), Diagnostic> {
        if !self.program.sources.is_built_in(file) {
            let error = find_first_error(unit).or_else(|| super::file_scope::find_redeclared_enumerator(unit));
            let (functions, globals) = Default::default();
            let is_only_unit = self.build.units.len() == 1;
            self.program.units.push(TranslationUnit {
                file,
                files: unit.files.clone(),
                first_error: error,
                vendor_keywords: unit.vendor_keywords.clone(),
                functions,
                globals,
                declarations: if is_only_unit { Vec::new() } else { super::file_scope::list_declarations(unit) },
                guarded_headers: unit.guarded_headers.clone(),
            });
        }
        self.program.startup_attribute =
            self.program.startup_attribute.or_else(|| find_attribute(unit, &["constructor", "destructor"]));
        if !unit.missing_headers.is_empty()
            || unit.items.iter().any(|item| matches!(item, Item::Malformed(_)))
            || find_attribute(unit, &["alias", "ifunc", "weakref"]).is_some()
        {
            self.program.hidden_references.units.insert(file);
        }
        let mut lowerer = Lowerer::new(self, unit, file);
        let get_precondition_target =
            |span: Span| preconditions.iter().find(|(file, _)| *file == span.file).map(|&(_, name)| name);
        let mut item_count = unit.items.len();
        while let Some(name) =
            item_count.checked_sub(1).and_then(|last| get_precondition_target(get_item_span(unit.items[last])))
        {
            item_count -= 1;
            match unit.items[item_count] {
                Item::Function(function) => lowerer.preconditions.insert(0, (name, function)),
                Item::Malformed(broken) => return Err(broken.to_diagnostic()),
                other => {
                    return Err(Diagnostic { span: get_item_span(other), message: "expected one expression".into() });
                }
            }
        }
        lowerer.lower_items(&unit.items[..item_count])
    }
}

impl<'a, 'l, 'b> Lowerer<'a, 'l, 'b> {
    fn new(linker: &'l mut Linker<'b>, unit: &'a TranslationUnitAst<'a>, file: FileId) -> Self {
        Self {
            definitions: if linker.externals.is_empty() { FxHashMap::default() } else { collect_definitions(unit) },
            linker,
            unit,
            file,
            scopes: Scopes::new(unit.symbol_count),
            builder: FunctionBuilder::default(),
            deferred_bodies: FxHashMap::default(),
            pending_bodies: Vec::new(),
            preconditions: Vec::new(),
            invalid_types: FxHashMap::default(),
            tainted_types: FxHashMap::default(),
            type_redirects: FxHashMap::default(),
            initialised_globals: FxHashSet::default(),
            tentative_globals: Vec::new(),
            binding_errors: Vec::new(),
            tainted_regions: TaintedRegionIndex::new(&unit.tainted_regions),
            taints: Vec::new(),
            taint: None,
            deferred_depth: 0,
            c23_usage: Default::default(),
        }
    }

    fn lower_items(&mut self, items: &[Item<'a>]) -> Result<(), Diagnostic> {
        let unit = self.unit;
        for header in &unit.missing_headers {
            let message = format!("can't find `{}`; specify its directory with -I or --root", header.name);
            self.add_warning(Diagnostic { span: header.span, message });
        }
        if let Some(name) = unit.undeclared_type.filter(|_| unit.missing_headers.is_empty()) {
            let message = format!("unknown type name `{}`; is a -D or an #include missing?", name.text);
            self.add_warning(Diagnostic { span: name.span, message });
        }
        // A declaration in a dialect may take the address of any object.
        self.program.has_stubbed_body |= unit.dialect_keyword.is_some() && unit.missing_headers.is_empty();
        unit.deferred_errors.iter().for_each(|error| self.add_warning(error.clone()));
        for (&item, &extent) in items.iter().zip(&unit.extents) {
            self.begin_item_taint(get_item_span(item), extent);
            match item {
                Item::Declaration(declaration) => self.lower_file_declaration(declaration)?,
                Item::Function(function) => self.lower_function_definition(function)?,
                Item::StaticAssert(assertion) => {
                    if let Err(error) = self.check_static_assert(assertion) {
                        let diagnostic = self.recover_from_error(*error)?;
                        self.add_warning(diagnostic);
                    }
                }
                Item::Malformed(broken) => self.lower_broken_item(broken)?,
            }
        }
        self.lower_function_contracts(items)?;
        self.taint = None;
        self.complete_tentative_definitions();
        while let Some((id, PendingBody { function, taint })) = self.pending_bodies.pop() {
            self.taint = taint;
            self.lower_function_body(id, function)?;
        }
        self.check_standard_version()
    }

    fn lower_broken_item(&mut self, broken: &'a ast::MalformedItem<'a>) -> Result<(), Diagnostic> {
        let diagnostic =
            self.recover_from_error(LoweringError { diagnostic: broken.to_diagnostic(), is_compile_error: true })?;
        match broken.names {
            &[name, ..] if broken.is_function => self.refuse_function(name, broken.span, diagnostic),
            names => {
                if broken.span.file == self.file {
                    self.add_warning(diagnostic.clone());
                }
                names.iter().for_each(|&name| self.bind_invalid_name(name, diagnostic.clone()));
            }
        }
        Ok(())
    }

    fn lower_file_declaration(&mut self, declaration: &'a ast::Declaration<'a>) -> Result<(), Diagnostic> {
        let can_defer = declaration.span.file != self.file && !defines_tag(&declaration.specifiers);
        let mut base = None;
        if declaration.declarators.is_empty()
            && let Err(error) = self.lower_empty_declaration(&declaration.specifiers)
        {
            self.recover_from_error(*error)?;
        }
        for item in declaration.declarators {
            let Some(name) = item.declarator.name else { continue };
            let is_new = self.scopes.get_at_file_scope(Key::from_identifier(name.symbol)).is_none();
            if can_defer && is_new && is_declaration_only(declaration, item) {
                self.bind_name(name, Binding::DeferredDeclaration(declaration, item));
                continue;
            }
            let base = base.get_or_insert_with(|| self.lower_base_type(declaration)).clone();
            if let Err(error) = base.and_then(|base| self.lower_init_declarator(&declaration.specifiers, base, item)) {
                let diagnostic = self.recover_from_error(*error)?;
                self.bind_invalid_name(name, diagnostic);
                item.initializer.into_iter().for_each(|initializer| {
                    visit_initialiser_children(initializer, &mut |part| {
                        self.declare_references(part);
                        self.record_hidden_references(part);
                    })
                });
            }
        }
        Ok(())
    }

    /// Returns `Ok` with the diagnostic to attach to the affected declarations if the error is recoverable, or `Err` if
    /// it is fatal.
    pub fn recover_from_error(
        &self,
        LoweringError { mut diagnostic, is_compile_error }: LoweringError,
    ) -> Result<Diagnostic, Diagnostic> {
        let is_fully_parsed = self.unit.missing_headers.is_empty() && self.unit.dialect_keyword.is_none();
        if is_compile_error && is_fully_parsed && diagnostic.span.file == self.file {
            return Err(diagnostic);
        }
        if is_compile_error && !self.unit.missing_headers.is_empty() {
            diagnostic.message =
                format!("{}; the likely cause is {}", diagnostic.message, self.format_missing_headers());
        }
        Ok(diagnostic)
    }

    pub fn add_warning(&mut self, warning: Diagnostic) {
        if self.warning_messages.insert(warning.message.clone()) {
            self.program.warnings.push(warning);
        }
    }

    pub fn bind_name(&mut self, name: Name, binding: Binding<'a>) {
        self.scopes.bind_in_current_scope(Key::from_identifier(name.symbol), Entry { binding, taint: self.taint });
    }

    pub fn bind_invalid_name(&mut self, name: Name, reason: Diagnostic) {
        self.bind_name(name, Binding::Invalid(self.binding_errors.len()));
        self.binding_errors.push(reason);
    }

    /// Resolves the ordinary identifier `name` in the current scope. The result is never a deferred or invalid binding.
    pub fn resolve_name(&mut self, name: Name) -> LoweringResult<Option<Binding<'a>>> {
        let Some(entry) = self.scopes.get(Key::from_identifier(name.symbol)) else { return Ok(None) };
        self.inherit_taint(entry.taint);
        match entry.binding {
            Binding::DeferredDeclaration(..) | Binding::DeferredFunction(_) => {
                self.lower_deferred_declaration(name, entry)?;
                self.resolve_name(name)
            }
            Binding::Invalid(error_index) => self.make_dependency_error(name, error_index),
            binding => Ok(Some(binding)),
        }
    }

    pub fn make_dependency_error<T>(&self, name: Name, error_index: usize) -> LoweringResult<T> {
        let Diagnostic { span, message } = &self.binding_errors[error_index];
        // Report only the root cause, so that a long chain of declarations produces a short message.
        match message.starts_with("needs `") {
            true => make_refusal_error(*span, message.clone()),
            false => make_refusal_error(*span, format!("needs `{}`, which can't be read: {message}", name.text)),
        }
    }

    /// Returns the previous file-scope declaration of `name`, unless that is invalid.
    pub fn find_previous_declaration(&mut self, name: Name) -> Option<Binding<'a>> {
        let mark = self.scopes.enter_file_scope();
        let binding = self.resolve_name(name).ok().flatten();
        self.scopes.restore_checkpoint(mark);
        binding
    }

    fn lower_deferred_declaration(&mut self, name: Name, entry: Entry<'a>) -> LoweringResult<()> {
        if self.deferred_depth == MAX_DEFERRED_DEPTH {
            return make_refusal_error(
                name.span,
                format!("`{}` depends on too long a chain of declarations", name.text),
            );
        }
        self.deferred_depth += 1;
        let mark = self.scopes.enter_file_scope();
        let outer = (std::mem::replace(&mut self.taint, entry.taint), std::mem::take(&mut self.builder));
        self.scopes.unbind_at_file_scope(Key::from_identifier(name.symbol));
        let lowering_result = match entry.binding {
            Binding::DeferredDeclaration(ast::Declaration { specifiers, .. }, item) => {
                self.lower_specifiers(specifiers).and_then(|base| self.lower_init_declarator(specifiers, base, item))
            }
            Binding::DeferredFunction(function) => self.declare_function_definition(function, name).map(|id| {
                self.deferred_bodies.insert(id, PendingBody { function, taint: self.taint });
            }),
            _ => Ok(()),
        };
        if let Err(error) = lowering_result {
            let (Ok(reason) | Err(reason)) = self.recover_from_error(*error);
            self.bind_invalid_name(name, reason);
        }
        (self.taint, self.builder) = outer;
        self.scopes.restore_checkpoint(mark);
        self.deferred_depth -= 1;
        Ok(())
    }

    pub fn check_static_assert(&mut self, assertion: &'a ast::StaticAssert<'a>) -> LoweringResult<()> {
        if self.evaluate_integer_constant(assertion.condition)? != 0 {
            return Ok(());
        }
        let text = assertion.message.map(|literal| format!(": {}", print::format_string(literal))).unwrap_or_default();
        make_compile_error(
            assertion.span,
            format!("static assertion failed for the target {}{text}", self.program.target.name()),
        )
    }

    pub fn get_types(&self) -> &Types {
        &self.program.types
    }
}
