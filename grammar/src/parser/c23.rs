//! The keywords of C23 that are ordinary identifiers in earlier versions of C.
//!
//! The version of a source file is often unknown, so each of these words is a keyword unless the translation unit
//! declares it. `bool` and `nullptr_t` are predeclared typedef names, which a declaration replaces. `true`, `false` and
//! `nullptr` remain identifiers in the syntax tree. The other words are keywords if every occurrence has the syntax of
//! the keyword.

use crate::interner::Interner;
use crate::token::{Annotation, Kind, STAR, Token, skip_brackets};

pub const PREDECLARED_TYPE_NAMES: [&str; 2] = ["bool", "nullptr_t"];

const KEYWORDS: [(&str, Kind); 5] = [
    ("alignas", Kind::Annotation(Annotation::AlignAs)),
    ("alignof", Kind::AlignOf),
    ("constexpr", Kind::Constexpr),
    ("static_assert", Kind::StaticAssert),
    ("thread_local", Kind::ThreadLocal),
];

/// The maximum number of tokens that are searched for the end of an `alignas` operand. It keeps the search linear.
const MAX_ALIGNMENT_TOKEN_COUNT: usize = 256;

/// Converts the identifiers in `tokens` that are used only as C23 keywords to their keyword kinds.
pub fn classify_keywords(tokens: &mut [Token], interner: &Interner) {
    for (spelling, kind) in KEYWORDS {
        let Some(symbol) = interner.find_symbol(spelling) else { continue };
        let indices: Vec<usize> = (0..tokens.len())
            .filter(|&index| tokens[index].kind == Kind::Identifier && tokens[index].symbol == symbol)
            .collect();
        if indices.iter().all(|&index| has_keyword_syntax(tokens, index, kind)) {
            indices.into_iter().for_each(|index| tokens[index].kind = kind);
        }
    }
}

/// Returns whether the tokens around `index` are valid for `keyword`, and don't declare an identifier.
fn has_keyword_syntax(tokens: &[Token], index: usize, keyword: Kind) -> bool {
    let get_kind = |index: usize| tokens.get(index).map_or(Kind::End, |token| token.kind);
    let (previous, next) = (get_kind(index.wrapping_sub(1)), get_kind(index + 1));
    let continues_declaration =
        |kind: Kind| kind.is_specifier_keyword() || matches!(kind, Kind::Identifier | Kind::Annotation(_));
    let follows_type = matches!(previous, Kind::BasicType(_) | Kind::Identifier);
    match keyword {
        _ if previous.is_tag_keyword() => false,
        Kind::Constexpr | Kind::ThreadLocal => continues_declaration(next),
        _ if next != Kind::OpenParenthesis => false,
        Kind::AlignOf => !follows_type,
        Kind::StaticAssert => !follows_type && previous != STAR,
        _ => {
            let searched_tokens = &tokens[..tokens.len().min(index + MAX_ALIGNMENT_TOKEN_COUNT)];
            let successor = get_kind(skip_brackets(searched_tokens, index + 1));
            continues_declaration(successor) || successor == STAR
        }
    }
}
