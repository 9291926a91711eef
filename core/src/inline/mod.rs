//! The inlined form of a function: pure Boolean temporaries and pure calls, substituted into the decisions that use
//! them.
//!
//! This is forward substitution, driven by an available-expressions analysis. One pass in statement order tracks the
//! facts "this variable equals that expression" that hold on every path. A condition that tests such a variable is
//! replaced by the expression's predicate tree. The inlined code is still evaluated at its original location, under
//! [`ExprKind::Silent`], so a form has the same locals, statements, side effects and undefined behaviour as its
//! function.

mod call;
mod inliner;
mod liveness;
mod patch;
mod rewriter;
mod standalone;

use fencepost_grammar::{FileId, Span};
use rustc_hash::FxHashSet;

use crate::ir::{Constant, Definition, Expr, ExprKind, FunctionId, IS_VERIFIED, Program, Statement};
use inliner::Inliner;
use patch::SourcePatch;
use rewriter::SourceRewriter;
pub(crate) use standalone::make_standalone;

/// Inlining stops before a decision exceeds this number of conditions.
pub const MAX_CONDITION_COUNT: usize = 128;

pub struct InlinedForm {
    /// `None` if nothing was inlined.
    pub definition: Option<Definition>,
    /// The first use that was not inlined because of a size limit.
    pub stopped_at: Option<Span>,
}

impl InlinedForm {
    pub fn new(program: &Program, function: FunctionId, definition: &Definition) -> Self {
        let form = Inliner::new(program, function, definition, None).build_form();
        if IS_VERIFIED && let Some(inlined) = &form.definition {
            assert_eq!(program.verify_form(function, inlined), Ok(()));
        }
        form
    }

    /// Returns a note with the line at which a size limit stopped inlining, if any.
    pub fn format_limit_note(&self, program: &Program) -> Option<String> {
        let line = program.line(self.stopped_at?);
        Some(format!(
            "Inlining stopped at line {line}, at the size limit of the inlined form ({MAX_CONDITION_COUNT} \
             conditions in a decision). Code that was not inlined keeps its own obligations."
        ))
    }
}

/// Returns the text of `file` with those of `functions` that it defines inlined, and notes on what was not inlined.
pub fn rewrite_source(program: &Program, file: FileId, functions: &[FunctionId]) -> (Vec<u8>, Vec<String>) {
    let mut patch = SourcePatch::new(program.sources.bytes(file));
    let mut notes = Vec::new();
    for &id in functions.iter().filter(|&&id| program.function(id).span.file == file) {
        let function = program.function(id);
        let Some(definition) = function.get_definition() else {
            notes.push(format!("`{}` can't be analysed, so its source is unchanged.", function.name));
            continue;
        };
        let mut rewriter = SourceRewriter::new(program, id, definition);
        let form = Inliner::new(program, id, definition, Some(&mut rewriter)).build_form();
        notes.extend(form.format_limit_note(program));
        if count_expressions(&form) != count_expressions(&InlinedForm::new(program, id, definition)) {
            notes.push(format!(
                "In `{}`, macros or shadowed names prevent the source from showing every substitution of --inline.",
                function.name
            ));
        }
        if let Some(form) = &form.definition {
            rewriter.apply_edits(form, &mut patch);
        }
    }
    (patch.into_bytes(), notes)
}

/// Returns the number of expressions in `form`, which distinguishes two forms of one function.
fn count_expressions(form: &InlinedForm) -> Option<u32> {
    form.definition.as_ref().map(|definition| definition.expr_count)
}

/// Returns the inlined form of each entry of `definitions`, omitting the callees whose every call was inlined. The
/// first entry is the function under test, and `forms` is parallel to `definitions`.
pub(crate) fn select_inlined_definitions<'p>(
    program: &Program,
    definitions: &[(FunctionId, &'p Definition)],
    forms: &'p [InlinedForm],
) -> Vec<(FunctionId, &'p Definition)> {
    fn collect_references(expr: &Expr, referenced: &mut FxHashSet<FunctionId>) {
        match expr.kind {
            ExprKind::Silent(_) => {}
            ExprKind::Function(function) => drop(referenced.insert(function)),
            _ => expr.visit_operands(|operand| collect_references(operand, referenced)),
        }
    }
    let mut selected: Vec<_> = definitions
        .iter()
        .zip(forms)
        .map(|(&(id, original), form)| (id, form.definition.as_ref().unwrap_or(original)))
        .collect();
    if selected.len() == 1 {
        return selected;
    }
    let initial_values = program.globals.iter().flat_map(|global| global.initial_values.iter().flatten());
    let mut referenced: FxHashSet<_> = initial_values
        .filter_map(|initial| if let Constant::Function(function) = initial.value { Some(function) } else { None })
        .collect();
    referenced.insert(selected[0].0);
    let mut visited = FxHashSet::default();
    while let Some(&(id, form)) = selected.iter().find(|(id, _)| referenced.contains(id) && !visited.contains(id)) {
        visited.insert(id);
        form.statements
            .iter()
            .filter_map(Statement::get_expr)
            .for_each(|root| collect_references(root, &mut referenced));
    }
    selected.retain(|(id, _)| referenced.contains(id));
    selected
}

/// Returns a node of `kind` with the id, type and span of `original`.
fn make_replacement(original: &Expr, kind: ExprKind) -> Expr {
    Expr { id: original.id, ty: original.ty, span: original.span, is_verbatim: false, kind }
}

fn make_silent(expr: &Expr) -> Expr {
    make_replacement(expr, ExprKind::Silent(Box::new(expr.clone())))
}

/// The size of an expression tree.
#[derive(Clone, Copy, Default)]
struct ExprSize {
    node_count: usize,
    condition_count: usize,
    depth: usize,
}

impl ExprSize {
    fn from_expr(expr: &Expr) -> Self {
        let is_condition = matches!(expr.kind, ExprKind::Compare(..) | ExprKind::NonZero(_));
        let mut size = Self { node_count: 1, condition_count: is_condition.into(), depth: 1 };
        expr.visit_operands(|operand| {
            let inner = Self::from_expr(operand);
            size.node_count += inner.node_count;
            size.condition_count += inner.condition_count;
            size.depth = size.depth.max(inner.depth + 1);
        });
        size
    }
}
