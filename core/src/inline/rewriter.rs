//! Prints the inlined form as C by patching the source, which preserves comments, layout and macros.
//!
//! Source text cannot express every inlined form. A use is not replaced if it is inside a macro body, or if a name in
//! the inlined expression is shadowed or undeclared there. `Silent` nodes are omitted, so the rewritten source has
//! defined behaviour wherever the original has.

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::visit_local_reads;
use super::patch::SourcePatch;
use crate::ir::{AssignForm, Definition, Expr, ExprKind, FunctionId, Program, Scope, Statement, print};

/// Decides which substitutions the source of one function can express, and collects the edits.
pub struct SourceRewriter<'p> {
    program: &'p Program,
    function: FunctionId,
    definition: &'p Definition,
    /// Conditions and assignments that a macro expands more than once.
    repeated_spans: FxHashSet<Span>,
    /// The declaration spans of the functions and objects that the function references directly.
    referenced: FxHashSet<Span>,
    replacements: Vec<(Span, String)>,
}

impl<'p> SourceRewriter<'p> {
    pub fn new(program: &'p Program, function: FunctionId, definition: &'p Definition) -> Self {
        let (mut visited, mut repeated_spans, mut referenced) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for root in definition.statements.iter().filter_map(Statement::get_expr) {
            root.visit_preorder(&mut |expr| match expr.kind {
                ExprKind::Compare(..) | ExprKind::NonZero(_) | ExprKind::Assign { .. } | ExprKind::Load { .. } => {
                    repeated_spans
                        .extend(visited.replace((expr.span, std::mem::discriminant(&expr.kind))).map(|(span, _)| span));
                }
                ExprKind::Global(global) => drop(referenced.insert(program.global(global).span)),
                ExprKind::Function(callee) => drop(referenced.insert(program.function(callee).span)),
                _ => {}
            });
        }
        Self { program, function, definition, repeated_spans, referenced, replacements: Vec::new() }
    }

    pub fn can_replace(&self, expr: &Expr) -> bool {
        let function_span = self.program.function(self.function).span;
        expr.is_verbatim && function_span.contains(expr.span) && !self.repeated_spans.contains(&expr.span)
    }

    pub fn can_remove(&self, statement: &Statement) -> bool {
        statement.as_simple_assignment().is_some_and(|(_, value)| self.can_replace(value))
    }

    /// Returns whether every name in `expr` resolves to the same entity at `use_span`.
    pub fn is_printable_at(&self, expr: &Expr, use_span: Span) -> bool {
        let (program, locals) = (self.program, &self.definition.locals);
        let find_innermost_local =
            |name: &str| locals.iter().rposition(|local| local.name == name && local.scope.contains(use_span));
        let count_static_locals = |name: &str| {
            let static_locals = program.globals.iter().filter(|global| global.scope == Scope::Function(self.function));
            static_locals.filter(|global| global.name == name).count()
        };
        let is_visible = |name: &str, span: Span| {
            (self.referenced.contains(&span) || self.is_before_function_end(span))
                && find_innermost_local(name).is_none()
                && count_static_locals(name) == 0
        };
        let mut is_printable = true;
        expr.visit_preorder(&mut |inner| {
            is_printable &= match inner.kind {
                ExprKind::Local(local) => {
                    let name = &locals[local.index()].name;
                    !name.is_empty()
                        && find_innermost_local(name) == Some(local.index())
                        && count_static_locals(name) == 0
                }
                ExprKind::Global(global) => match program.global(global) {
                    global if global.scope == Scope::File => is_visible(&global.name, global.span),
                    global => {
                        global.scope == Scope::Function(self.function)
                            && find_innermost_local(&global.name).is_none()
                            && count_static_locals(&global.name) == 1
                    }
                },
                ExprKind::Function(callee) => is_visible(&program.function(callee).name, program.function(callee).span),
                _ => true,
            };
        });
        is_printable
    }

    /// Returns whether `span` precedes the end of the function in its translation unit.
    fn is_before_function_end(&self, span: Span) -> bool {
        let function = self.program.function(self.function);
        let unit = self.program.units.iter().find(|unit| unit.file == function.unit);
        match span.file == function.span.file {
            true => span.start < function.span.end,
            false => unit.is_some_and(|unit| unit.files.contains(&span.file)),
        }
    }

    /// Clears `is_verbatim` in the parts of `expr` that come from a later callee. A macro or enumerator there may not
    /// be defined yet, so its value is printed instead.
    pub fn clear_undeclared_names(&self, expr: &mut Expr) {
        expr.is_verbatim &= self.is_before_function_end(expr.span);
        expr.visit_operands_mut(|operand| self.clear_undeclared_names(operand));
    }

    pub fn replace_condition(&mut self, span: Span, tree: &Expr) {
        let (before, after) = self.program.sources.bytes(span.file).split_at(span.start as usize);
        let (before, after) = (before.trim_ascii_end(), after[(span.end - span.start) as usize..].trim_ascii_start());
        let text = print::format_expr(self.program, self.definition, tree);
        let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_operand =
            before.ends_with(b"&&") || before.ends_with(b"||") || after.starts_with(b"&&") || after.starts_with(b"||");
        let binds_tightly = match tree.kind {
            ExprKind::Not(_) => true,
            ExprKind::Compare(..) => is_operand && !before.ends_with(b"!"),
            _ => is_name,
        };
        let is_enclosed = before.ends_with(b"(") && after.starts_with(b")");
        self.replacements.push((span, if binds_tightly || is_enclosed { text } else { format!("({text})") }));
    }

    pub fn apply_edits(self, form: &Definition, patch: &mut SourcePatch) {
        let is_silent =
            |statement: &Statement| matches!(statement.get_expr(), Some(Expr { kind: ExprKind::Silent(_), .. }));
        let (mut removed, mut is_needed) = (Vec::new(), vec![false; form.locals.len()]);
        for (statement, original) in form.statements.iter().zip(&self.definition.statements) {
            match (statement.get_expr(), original.get_expr().zip(original.as_simple_assignment())) {
                (_, Some((assignment, (&Expr { kind: ExprKind::Local(local), .. }, value))))
                    if is_silent(statement) =>
                {
                    removed.push((local.index(), assignment, value.span));
                }
                (Some(root), _) => {
                    visit_local_reads(root, &mut |local| is_needed[local.index()] = true);
                    root.visit_preorder(&mut |expr| {
                        if let ExprKind::Assign { place, .. } = &expr.kind {
                            visit_local_reads(place, &mut |local| is_needed[local.index()] = true);
                        }
                    });
                }
                _ => {}
            }
        }
        for (span, replacement) in self.replacements {
            if !removed.iter().any(|(.., value)| value.contains(span)) {
                patch.replace_span(span, &replacement);
            }
        }
        let mut declarators = FxHashMap::default();
        for (local_index, assignment, value) in removed {
            let is_initial = matches!(assignment.kind, ExprKind::Assign { form: AssignForm::Initialisation, .. });
            let end = declarators.entry(local_index).or_insert(form.locals[local_index].span.end);
            if is_initial {
                *end = value.end;
            }
            if !is_initial && assignment.is_verbatim && patch.remove_statement(assignment.span) {
                continue;
            }
            patch.replace_span(value, "0");
            is_needed[local_index] |= !is_initial;
        }
        for (local_index, declared) in form.locals.iter().enumerate().skip(form.parameter_count) {
            let is_unexpanded = self.program.sources.text(declared.span) == declared.name.as_bytes();
            if let Some(&end) = declarators.get(&local_index).filter(|_| is_unexpanded && !is_needed[local_index]) {
                patch.remove_declarator(Span { end, ..declared.span });
            }
        }
    }
}
