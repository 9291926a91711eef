//! Classifies the identifiers of one file without preprocessing it, so in every branch of every `#if`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::format::c::dependencies::{is_word, split_items};

/// The number of nested conditionals, including an include guard, within which a directive is assumed to be evaluated.
const MAX_EVALUATED_DEPTH: usize = 2;

type Words<'a> = FxHashSet<&'a [u8]>;

#[derive(Default)]
pub(super) struct FileOutline<'a> {
    /// The identifiers outside comments and literals.
    pub words: Words<'a>,
    /// Those in outer conditional directives and unconditional declarations, whose macros apply as the file is read.
    pub evaluated_words: Words<'a>,
    /// Those that follow `struct`, `union` or `enum`.
    pub tags: Words<'a>,
    /// Those that declarations and functions use as members.
    pub members: Words<'a>,
    /// Those that macro definitions use as members.
    pub macro_members: Words<'a>,
    /// The replacement lists of each macro that the file defines.
    pub macros: FxHashMap<&'a [u8], Vec<Vec<&'a [u8]>>>,
    /// The macros that are defined before an `#include`.
    pub leading_macros: Words<'a>,
    /// The operands of the directives `#include "name"`, without their quotes.
    pub included_names: Vec<&'a [u8]>,
}

impl<'a> FileOutline<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let (mut outline, mut depth, mut pending_macros) = (Self::default(), 0_usize, Vec::new());
        for item in split_items(text) {
            let tokens = Vec::from_iter(item.tokens.iter().map(|&(_, token)| token));
            let words = tokens.iter().copied().filter(|token| is_word(token));
            let is_evaluated = match tokens[..] {
                [b"#", b"define", name, ref replacement @ ..] => {
                    outline.macros.entry(name).or_default().push(replacement.into());
                    pending_macros.push(name);
                    false
                }
                [b"#", b"include", ref operand @ ..] => {
                    outline.leading_macros.extend(pending_macros.drain(..));
                    if let [[b'"', name @ .., b'"']] = operand {
                        outline.included_names.push(name);
                    }
                    continue;
                }
                [b"#", b"if" | b"ifdef" | b"ifndef", ..] => {
                    depth += 1;
                    depth <= MAX_EVALUATED_DEPTH
                }
                [b"#", b"elif" | b"elifdef" | b"elifndef", ..] => depth <= MAX_EVALUATED_DEPTH,
                [b"#", b"endif", ..] => {
                    depth = depth.saturating_sub(1);
                    false
                }
                _ => !item.is_directive && depth < MAX_EVALUATED_DEPTH,
            };
            if is_evaluated {
                outline.evaluated_words.extend(words.clone());
            }
            outline.words.extend(words);
            outline.add_tags_and_members(&tokens, item.is_directive);
        }
        outline
    }

    fn add_tags_and_members(&mut self, tokens: &[&'a [u8]], is_directive: bool) {
        let members = if is_directive { &mut self.macro_members } else { &mut self.members };
        // For each open brace, whether it starts a member list.
        let mut braces = Vec::new();
        for (index, &token) in tokens.iter().enumerate() {
            match (&tokens[..index], token, &tokens[index + 1..]) {
                ([.., b"struct" | b"union"] | [.., b"struct" | b"union", _], b"{", _) => braces.push(true),
                // A brace at file scope that follows attributes and doesn't start a function.
                (_, b"{", _) => {
                    braces.push(braces.is_empty() && tokens[0] == b"typedef" && !tokens.contains(&&b"enum"[..]))
                }
                (_, b"}", _) => _ = braces.pop(),
                _ if !is_word(token) => {}
                ([.., b"struct" | b"union" | b"enum"], ..) => _ = self.tags.insert(token),
                ([.., b"."] | [.., b"-", b">"], ..) => _ = members.insert(token),
                (.., [b";" | b"," | b"[" | b":" | b")", ..]) if braces.last() == Some(&true) => {
                    _ = members.insert(token)
                }
                _ => {}
            }
        }
    }
}
