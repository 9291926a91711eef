//! Recognizes the keywords of compiler dialects that the parser rejects, such as `interrupt 1` and `xdata`.
//!
//! Most of these words are valid identifiers in standard C, so they are looked for only after a syntax error, or where
//! an undeclared identifier is used as a type.

use super::builder::Builder;
use super::scopes::IdentifierClass;
use crate::ast::{Extent, Name};
use crate::token::{Kind, STAR};

/// Type specifiers of the 8051 and PIC compilers (Keil C51, SDCC, IAR and XC8), without leading underscores.
const TYPE_NAMES: [&str; 7] = ["bit", "sbit", "sfr", "sfr16", "sfr32", "sfrb", "sfrw"];

/// Memory spaces and function attributes. Any undeclared name with the reserved prefix `__` may also be one.
const MODIFIERS: &str = "_at_ _priority_ _task_ alien at bank0 bank1 bank2 bank3 banked bdata code compact critical \
    data eeprom far flash huge idata interrupt large near pdata persistent ram reentrant rom small using xdata";

/// Types of C23 and ISO/IEC TR 18037 that the parser rejects.
const UNSUPPORTED_TYPE_NAMES: [&str; 7] =
    ["_BitInt", "_Decimal32", "_Decimal64", "_Decimal128", "_Accum", "_Fract", "_Sat"];

/// Returns whether the undeclared type name `name` is a type specifier in some dialect.
pub fn is_dialect_type(name: &str) -> bool {
    TYPE_NAMES.contains(&name.trim_start_matches('_')) || UNSUPPORTED_TYPE_NAMES.contains(&name)
}

impl<'a> Builder<'a, '_> {
    /// Returns the first dialect keyword in the malformed item at `extent`.
    pub(super) fn find_dialect_keyword(&self, extent: Extent) -> Option<Name<'a>> {
        let index = (extent.start..extent.end).find(|&index| self.is_dialect_keyword(index as usize))?;
        let name = self.get_name(index);
        Some(if self.get_token(index).kind == Kind::At { Name { text: "@", ..name } } else { name })
    }

    /// Returns whether the token at `index` is a dialect keyword, with neighbours that no identifier could have.
    pub(super) fn is_dialect_keyword(&self, index: usize) -> bool {
        let get_kind = |index: usize| self.tokens.get(index).map_or(Kind::End, |token| token.kind);
        let (previous, next) = (get_kind(index.wrapping_sub(1)), get_kind(index + 1));
        let follows_parameters = previous == Kind::CloseParenthesis;
        match get_kind(index) {
            Kind::At => true,
            // A supported keyword in another dialect's syntax: `__interrupt 1` or `__interrupt(1)`.
            Kind::Annotation(_) => {
                let is_interrupt = self.get_name(index as u32).text == "__interrupt";
                next == Kind::Number || is_interrupt && next == Kind::OpenParenthesis
            }
            Kind::Identifier => {
                let name = self.get_name(index as u32);
                let is_reserved = name.text.starts_with("__");
                let is_keyword = is_reserved
                    || is_dialect_type(name.text)
                    || MODIFIERS.split_whitespace().any(|modifier| modifier == name.text);
                let has_keyword_syntax = match next {
                    _ if UNSUPPORTED_TYPE_NAMES.contains(&name.text) => true,
                    Kind::Identifier | Kind::Number | Kind::OpenBrace => !previous.is_tag_keyword(),
                    Kind::OpenParenthesis => follows_parameters || previous == Kind::Number,
                    Kind::Semicolon => follows_parameters,
                    STAR => previous.is_specifier_keyword() || previous == Kind::Identifier,
                    _ => next.is_specifier_keyword(),
                };
                is_keyword
                    && has_keyword_syntax
                    && self.scopes.borrow().get_class(name.symbol) == IdentifierClass::Undeclared
            }
            _ => false,
        }
    }
}
