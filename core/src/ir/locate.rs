//! Converts spans and diagnostics to the locations and messages of a report, and records the line numbers that an analysis
//! uses, so that the cache can reuse it after its code has moved.

use std::cell::RefCell;

use fencepost_grammar::{Diagnostic, FileId, Span};
use rustc_hash::FxHashSet;

use super::Program;
use fencepost_report::{Location, Message};

/// A line number that was computed apart from a [`Location`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LineUse {
    pub file: FileId,
    pub line: u32,
    /// Whether the number came from [`Program::get_relocatable_line`].
    pub is_relocatable: bool,
}

thread_local! {
    /// Set during [`record_line_uses`]. An analysis runs on one thread.
    static LINE_USES: RefCell<Option<FxHashSet<LineUse>>> = const { RefCell::new(None) };
}

/// Returns the result of `action`, and the line numbers that it computed.
pub(crate) fn record_line_uses<T>(action: impl FnOnce() -> T) -> (T, FxHashSet<LineUse>) {
    LINE_USES.set(Some(FxHashSet::default()));
    let result = action();
    (result, LINE_USES.take().expect("calls of `record_line_uses` are not nested"))
}

impl Program {
    /// Returns the location of `span`. An analysis may copy it to its report, but must not use its line numbers otherwise.
    pub fn locate(&self, span: Span) -> Location {
        let (line, column) = self.sources.position(span.file, span.start);
        let (end_line, end_column) = self.sources.position(span.file, span.end);
        Location { file: self.sources.path(span.file).to_owned(), line, column, end_line, end_column }
    }

    /// Returns the line number of the start of `span`. Unlike [`Self::locate`], its cost is independent of the line
    /// length. The cache reuses an analysis that calls this only while that number is unchanged.
    pub fn line(&self, span: Span) -> u32 {
        self.record_line(span, false)
    }

    /// As [`Self::line`], for a number that the cache updates when the code moves. It may be used only in:
    ///
    /// - `Step::path`;
    /// - `Verdict::lines`, and in that verdict's `reason` as `format_lines` spells the whole list;
    /// - `Contract::from_read_lines`.
    pub(crate) fn get_relocatable_line(&self, span: Span) -> u32 {
        self.record_line(span, true)
    }

    fn record_line(&self, span: Span, is_relocatable: bool) -> u32 {
        let line = self.sources.line(span.file, span.start).0;
        LINE_USES.with_borrow_mut(|uses| {
            if let Some(uses) = uses {
                uses.insert(LineUse { file: span.file, line, is_relocatable });
            }
        });
        line
    }

    pub fn message(&self, diagnostic: &Diagnostic) -> Message {
        let location = self.locate(diagnostic.span);
        let excerpt = self.sources.line_text(diagnostic.span.file, location.line).into_owned();
        Message { text: diagnostic.message.clone(), location: Some(location), excerpt: Some(excerpt) }
    }
}
