//! The translation of other compilers' keywords to GNU C.

use std::collections::BTreeMap;

use crate::interner::Interner;
use crate::token::{Annotation, BasicType, Kind, Token};

/// Returns the keywords in `tokens` that gcc lacks. Each has the text that follows its name in an equivalent `#define`, or
/// `None` if no macro is equivalent.
pub fn collect_vendor_keywords(tokens: &[Token], interner: &Interner) -> BTreeMap<String, Option<String>> {
    let mut keywords = BTreeMap::new();
    for (index, token) in tokens.iter().enumerate() {
        if !matches!(token.kind, Kind::Annotation(_) | Kind::Inline | Kind::BasicType(BasicType::Int64) | Kind::AlignOf)
        {
            continue;
        }
        let name = interner.get_text(token.symbol);
        let is_before_record =
            tokens.get(index + 1).is_some_and(|next| matches!(next.kind, Kind::Struct | Kind::Union | Kind::Enum));
        let definition = match (name, token.kind) {
            ("__forceinline", _) => Some(" __inline__"),
            ("__int64", _) => Some(" long long"),
            ("__ALIGNOF__", _) => Some(" __alignof__"),
            ("__align", _) => Some("(size) __attribute__((aligned(size)))"),
            ("__noreturn", _) => Some(" __attribute__((noreturn))"),
            ("__weak", _) => Some(" __attribute__((weak))"),
            // gcc ignores an attribute that precedes `struct`.
            ("__packed", _) => (!is_before_record).then_some(" __attribute__((packed))"),
            ("__extension__", _) => continue,
            (_, Kind::Annotation(Annotation::Ignored)) => Some(""),
            (_, Kind::Annotation(Annotation::IgnoredWithArguments)) => Some("(...)"),
            (_, Kind::Annotation(Annotation::Unsupported)) => None,
            _ => continue,
        };
        let entry = keywords.entry(name.to_owned()).or_insert_with(|| definition.map(String::from));
        entry.take_if(|_| definition.is_none());
    }
    keywords
}
