//! Parses attributes and attribute-like keywords.
//!
//! Attributes can occur between almost any two tokens, which would cause conflicts in an LR(1) grammar. `TokenStream`
//! therefore filters them out and records each with the gap between the two adjacent tokens. The first node that
//! contains or adjoins that gap claims the attribute.

use super::builder::{Builder, UnclaimedAttribute};
use super::token_stream::TokenStream;
use super::{ParseOutput, run_parser};
use crate::ast::{Attribute, Extent};
use crate::keywords::UNSUPPORTED_ATTRIBUTES;
use crate::token::{Annotation, Kind, skip_brackets};

/// The maximum nesting depth of alignment specifiers. Each level is a recursive invocation of the parser.
const MAX_ALIGNMENT_DEPTH: usize = 4;

impl<'a> Builder<'a, '_> {
    /// Parses the annotation at `extent`, and records its attributes in the gap that starts at the token index
    /// `gap_start`.
    pub(super) fn parse_annotation(
        &self,
        annotation: Annotation,
        extent: Extent,
        gap_start: u32,
        alignment_depth: usize,
    ) {
        let record_attribute = |attribute| {
            self.unclaimed_attributes
                .borrow_mut()
                .push(UnclaimedAttribute { attribute, gap: Extent { start: gap_start, end: gap_start } });
        };
        match annotation {
            Annotation::Attribute => {
                // Skips `__attribute__((` or `[[`.
                let is_standard = self.tokens[extent.start as usize].kind == Kind::OpenBracket;
                let mut start = extent.start + if is_standard { 2 } else { 3 };
                while start < extent.end {
                    let tokens = &self.tokens[..extent.end as usize];
                    let has_arguments =
                        tokens.get(start as usize + 1).is_some_and(|next| next.kind == Kind::OpenParenthesis);
                    let end = if has_arguments { skip_brackets(tokens, start as usize + 1) as u32 } else { start + 1 };
                    self.parse_attribute(Extent { start, end }, alignment_depth).into_iter().for_each(record_attribute);
                    start = end;
                }
            }
            Annotation::AlignAs => record_attribute(self.parse_alignment(extent, alignment_depth)),
            Annotation::Packed => record_attribute(Attribute::Packed),
            Annotation::NoReturn => record_attribute(Attribute::NoReturn),
            Annotation::Weak => record_attribute(Attribute::Weak),
            Annotation::Unsupported => record_attribute(Attribute::Unsupported(self.get_name(extent.start))),
            Annotation::Contract(kind) => self.parse_contract_clause(kind, extent),
            Annotation::Ignored | Annotation::IgnoredWithArguments | Annotation::LocalLabels => {}
        }
    }

    fn parse_attribute(&self, extent: Extent, alignment_depth: usize) -> Option<Attribute<'a>> {
        let name = self.get_name(extent.start);
        Some(match (name.text.trim_matches('_'), extent.end - extent.start) {
            ("packed", _) => Attribute::Packed,
            ("noreturn" | "Noreturn", _) => Attribute::NoReturn,
            ("weak", _) => Attribute::Weak,
            ("used" | "retain" | "section" | "interrupt" | "signal", _) => Attribute::Exposed,
            ("aligned", 1 | 3) => Attribute::Aligned(None),
            ("aligned", _) => self.parse_alignment(extent, alignment_depth),
            ("mode", 4) => Attribute::Mode(self.get_name(extent.start + 2).text.trim_matches('_')),
            ("", _) => return None,
            (attribute_name, _) => {
                return UNSUPPORTED_ATTRIBUTES
                    .split(' ')
                    .any(|unsupported| unsupported == attribute_name)
                    .then_some(Attribute::Unsupported(name));
            }
        })
    }

    fn parse_alignment(&self, extent: Extent, alignment_depth: usize) -> Attribute<'a> {
        if alignment_depth == MAX_ALIGNMENT_DEPTH {
            self.report_error(extent.start, format!("alignments are nested more than {MAX_ALIGNMENT_DEPTH} deep"));
        } else if let Some(ParseOutput::Alignment(value)) =
            run_parser(self, TokenStream::from_alignment(self, extent, alignment_depth + 1))
        {
            self.scopes.borrow_mut().close_scopes_from(extent.start);
            return Attribute::Aligned(Some(value));
        }
        Attribute::Aligned(None)
    }

    /// Extends to `end` the gaps of the unclaimed attributes that start at or after `start`.
    pub(super) fn extend_attribute_gaps(&self, start: u32, end: u32) {
        if start < end {
            let mut unclaimed_attributes = self.unclaimed_attributes.borrow_mut();
            let recent_entries = unclaimed_attributes.iter_mut().rev().take_while(|entry| entry.gap.start >= start);
            recent_entries.for_each(|entry| entry.gap.end = entry.gap.end.max(end));
        }
    }

    /// Removes and returns the unclaimed attributes within or adjacent to the token range `start..end`.
    pub(super) fn claim_attributes(&self, start: u32, end: u32) -> &'a [Attribute<'a>] {
        let mut unclaimed_attributes = self.unclaimed_attributes.borrow_mut();
        if unclaimed_attributes.is_empty() {
            return &[];
        }
        let first_index = unclaimed_attributes.partition_point(|entry| entry.gap.end < start);
        let count = unclaimed_attributes[first_index..].partition_point(|entry| entry.gap.start <= end);
        self.arena.alloc_slice_fill_iter(
            unclaimed_attributes.drain(first_index..first_index + count).map(|entry| entry.attribute),
        )
    }
}
