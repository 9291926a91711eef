//! Taint analysis for missing headers and uncertain predefined macros. A taint originates at an `#if` that tests such a
//! macro, or at a call of an undeclared function, and propagates to every declaration and function that depends on the
//! affected code.

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::{Extent, Name};
use fencepost_grammar::{Diagnostic, Span};
use fencepost_report::Cause;

use super::Lowerer;
use crate::ir::Doubt;

/// An index into `Lowerer::taints`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TaintId(u32);
cranelift_entity::entity_impl!(TaintId);

impl Lowerer<'_, '_, '_> {
    /// Sets the current taint for the item at `span` and `extent`, from the first undefined-macro test that overlaps
    /// it, if any.
    pub fn begin_item_taint(&mut self, span: Span, extent: Extent) {
        self.taint = None;
        let Some(taint) = self.tainted_regions.find_region(span, extent) else { return };
        if taint.is_predefined || self.unit.missing_headers.is_empty() {
            let message =
                format!("the build's compiler may predefine `{}` differently; specify it with -D or -U", taint.name);
            self.set_taint(Cause::Build, taint.span, message);
        } else {
            self.add_taint(taint.span, format!("`{}` is treated as undefined here", taint.name));
        }
    }

    pub fn taint_undeclared_call(&mut self, name: Name) {
        self.taint_undeclared_name(name, "a function");
    }

    /// Records that a missing header may define `name`, which is treated as the noun phrase `meaning`.
    pub fn taint_undeclared_name(&mut self, name: Name, meaning: &str) {
        if !self.unit.missing_headers.is_empty() && self.taint.is_none() {
            self.add_taint(name.span, format!("`{}` is not declared, and is treated as {meaning}", name.text));
        }
    }

    fn add_taint(&mut self, span: Span, interpretation: String) {
        let message = format!("{interpretation}, but {} may define it", self.format_missing_headers());
        self.set_taint(Cause::MissingHeader, span, message);
    }

    fn set_taint(&mut self, cause: Cause, span: Span, message: String) {
        self.taint = Some(TaintId(self.taints.len() as u32));
        self.taints.push(Doubt { cause, diagnostic: Diagnostic { span, message } });
    }

    pub fn inherit_taint(&mut self, taint: Option<TaintId>) {
        self.taint = self.taint.or(taint);
    }

    pub fn get_current_taint(&self) -> Option<Doubt> {
        self.taint.map(|id| self.taints[id.index()].clone())
    }

    /// Formats the names of the missing headers for a diagnostic.
    pub fn format_missing_headers(&self) -> String {
        match self.unit.missing_headers.as_slice() {
            [] => "a header".to_owned(),
            [only] => format!("the missing header `{}`", only.name),
            [first, others @ ..] => format!("the missing header `{}` or one of {} more", first.name, others.len()),
        }
    }
}
