//! Finds the source text that given functions and objects depend on, without preprocessing it.
//!
//! Each file is split into items: directives, and declarations at file scope. The result is the transitive closure of
//! "mentions a name that this item declares", in every branch of every `#if`. It starts from the given ranges and
//! from directives such as `#include`, and contains the conditional directives around and inside each item.

use std::ops::Range;

use rustc_hash::FxHashSet;

/// Two ranges that are at most this many bytes apart are merged.
const MAX_GAP_LENGTH: usize = 8;

/// A directive, or a declaration at file scope.
#[derive(Default)]
pub(super) struct Item<'a> {
    pub tokens: Vec<(usize, &'a [u8])>,
    pub is_directive: bool,
    /// For a conditional directive, the range from its `#if` to its `#endif`.
    conditional_range: Option<Range<usize>>,
}

/// Returns, for each of `texts`, the sorted ranges that `roots` depend on. A root is an index into `texts` and a range.
pub(super) fn find_dependency_ranges(
    texts: &[&[u8]],
    roots: impl Iterator<Item = (usize, Range<usize>)>,
) -> Vec<Vec<Range<usize>>> {
    let mut roots_by_file = vec![Vec::new(); texts.len()];
    roots.for_each(|(file_index, range)| roots_by_file[file_index].push(range));
    let mut pending_items = Vec::new();
    for (file_index, text) in texts.iter().enumerate() {
        for item in split_items(text) {
            let is_root = overlaps_any(&item.get_range(), &roots_by_file[file_index]);
            // An item without a list of names is always a dependency.
            pending_items.push((file_index, item.list_declared_names().filter(|_| !is_root), item));
        }
    }
    let (mut used_words, mut tokens_by_file) = (FxHashSet::<&[u8]>::default(), vec![Vec::new(); texts.len()]);
    loop {
        let (pending_count, has_pasting) = (pending_items.len(), used_words.contains(&b"##"[..]));
        pending_items.retain(|(file_index, names, item)| {
            let is_used =
                |name: &&[u8]| used_words.contains(name) || has_pasting && is_concatenation(name, &used_words);
            let is_dependency = match &item.conditional_range {
                Some(range) => overlaps_any(range, &roots_by_file[*file_index]),
                None => names.as_ref().is_none_or(|names| names.iter().any(is_used)),
            };
            if !is_dependency {
                return true;
            }
            roots_by_file[*file_index].push(item.get_range());
            used_words.extend(item.tokens.iter().map(|&(_, token)| token));
            tokens_by_file[*file_index].extend(item.tokens.iter().map(|&(start, token)| start..start + token.len()));
            false
        });
        if pending_items.len() == pending_count {
            return tokens_by_file.into_iter().map(merge_ranges).collect();
        }
    }
}

fn overlaps_any(range: &Range<usize>, others: &[Range<usize>]) -> bool {
    others.iter().any(|other| other.start < range.end && range.start < other.end)
}

fn merge_ranges(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, merged| {
        let is_adjacent = next.start <= merged.end + MAX_GAP_LENGTH;
        if is_adjacent {
            merged.end = next.end;
        }
        is_adjacent
    });
    ranges
}

/// Returns whether `##` can form `name` from `words`.
fn is_concatenation(name: &[u8], words: &FxHashSet<&[u8]>) -> bool {
    let mut boundaries = vec![0];
    for end in 1..=name.len() {
        if boundaries.iter().any(|&start| words.contains(&name[start..end])) {
            boundaries.push(end);
        }
    }
    boundaries.last() == Some(&name.len())
}

impl<'a> Item<'a> {
    fn get_range(&self) -> Range<usize> {
        let (last_start, last_token) = self.tokens[self.tokens.len() - 1];
        self.tokens[0].0..last_start + last_token.len()
    }

    /// Returns a superset of the names that this item declares, or `None` if it may affect any other item.
    fn list_declared_names(&self) -> Option<Vec<&'a [u8]>> {
        let get_token = |index: usize| self.tokens.get(index).map_or(&b";"[..], |&(_, token)| token);
        if self.is_directive {
            return match get_token(1) {
                b"define" | b"undef" => Some(vec![get_token(2)]),
                b"error" | b"warning" => Some(Vec::new()),
                _ => None,
            };
        } else if is_word(get_token(0)) && get_token(0) != b"__attribute__" && get_token(1) == b"(" {
            // A macro invocation may declare anything.
            return None;
        }
        let (mut names, mut is_enum_pending, mut scopes) = (Vec::new(), false, Vec::<&[u8]>::new());
        for (index, &(_, token)) in self.tokens.iter().enumerate() {
            let (previous, next) = (get_token(index.wrapping_sub(1)), get_token(index + 1));
            match token {
                b"enum" => is_enum_pending = true,
                b"{" => scopes.push(if std::mem::take(&mut is_enum_pending) { b"enum" } else { token }),
                b"(" | b"[" => scopes.push(token),
                b"}" | b")" | b"]" => _ = scopes.pop(),
                b"__attribute__" | b"struct" | b"union" | b"void" | b"int" | b"char" => {}
                _ if is_word(token) && !token[0].is_ascii_digit() => {
                    let is_declared = match scopes.last().copied() {
                        _ if next == b"{" => matches!(previous, b"struct" | b"union" | b"enum") || scopes.is_empty(),
                        Some(b"enum") => matches!(previous, b"{" | b","),
                        Some(b"(") => {
                            scopes[0] == b"(" && matches!(previous, b"(" | b"*") && matches!(next, b")" | b"[")
                        }
                        Some(_) => false,
                        None => {
                            let is_before_pointer = next == b"(" && get_token(index + 2) == b"*";
                            matches!(next, b";" | b"," | b"=" | b"[" | b"(" | b"__attribute__") && !is_before_pointer
                                // A name before an attribute macro.
                                || matches!(previous, b"}") && is_word(next)
                        }
                    };
                    names.extend(is_declared.then_some(token));
                }
                _ => {}
            }
        }
        Some(names)
    }
}

pub(super) fn is_word(token: &[u8]) -> bool {
    is_word_byte(token[0])
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// Returns the identifiers and numbers in `text`, including those in comments and literals.
pub(super) fn iter_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

/// Returns the name and the remaining tokens of each `directive` in `text`, which is `define` or `undef`.
pub(super) fn list_macro_directives<'a>(text: &'a [u8], directive: &[u8]) -> Vec<(&'a [u8], Vec<&'a [u8]>)> {
    let parse_directive = |item: Item<'a>| match item.tokens[..] {
        [_, (_, keyword), (_, name), ref rest @ ..] if item.is_directive && keyword == directive => {
            Some((name, rest.iter().map(|&(_, token)| token).collect()))
        }
        _ => None,
    };
    split_items(text).into_iter().filter_map(parse_directive).collect()
}

/// Returns the names that each `directive` in `text` defines or undefines.
pub(super) fn list_macro_names<'a>(text: &'a [u8], directive: &[u8]) -> Vec<&'a [u8]> {
    list_macro_directives(text, directive).into_iter().map(|(name, _)| name).collect()
}

/// Splits `text` into items, none of which is empty.
pub(super) fn split_items(text: &[u8]) -> Vec<Item<'_>> {
    let (mut items, mut declaration, mut directive) = (Vec::<Item>::new(), Item::default(), None::<Item>);
    let (mut depth, mut is_function, mut conditionals) = (0_usize, false, Vec::<(usize, Vec<usize>)>::new());
    for (start, token) in iter_tokens(text).chain([(text.len(), &b"\n"[..])]) {
        if token == b"\n" {
            let keyword = directive.as_ref().and_then(|item| item.tokens.get(1)).map(|&(_, keyword)| keyword);
            items.extend(directive.take());
            // Each open conditional has the brace depth at which its branches start, and the indices of its directives.
            match (keyword, conditionals.last_mut()) {
                (Some(b"if" | b"ifdef" | b"ifndef"), _) => conditionals.push((depth, vec![items.len() - 1])),
                (Some(b"else" | b"elif" | b"elifdef" | b"elifndef"), Some((start_depth, indices))) => {
                    depth = *start_depth;
                    indices.push(items.len() - 1);
                }
                (Some(b"endif"), Some((_, indices))) => {
                    indices.push(items.len() - 1);
                    let range = items[indices[0]].get_range().start..start;
                    indices.iter().for_each(|&index| items[index].conditional_range = Some(range.clone()));
                    conditionals.pop();
                }
                _ => {}
            }
        } else if token == b"#" || directive.is_some() {
            directive.get_or_insert(Item { is_directive: true, ..Item::default() }).tokens.push((start, token));
        } else {
            let previous = declaration.tokens.last().map_or(&[][..], |&(_, token)| token);
            declaration.tokens.push((start, token));
            let is_complete = match token {
                b"{" if previous == b"\"C\"" => true,
                b"{" => {
                    let is_type = |&(_, token): &(usize, &[u8])| matches!(token, b"typedef" | b"=");
                    is_function |= depth == 0 && previous == b")" && !declaration.tokens.iter().any(is_type);
                    depth += 1;
                    false
                }
                b"}" => {
                    depth = depth.saturating_sub(1);
                    depth == 0 && (is_function || previous.is_empty())
                }
                _ => token == b";" && depth == 0,
            };
            if is_complete {
                items.push(std::mem::take(&mut declaration));
                is_function = false;
            }
        }
    }
    items.extend((!declaration.tokens.is_empty()).then_some(declaration));
    items
}

/// Returns the words, literals, punctuation characters and ends of logical lines in `text`, each with its offset.
pub(super) fn iter_tokens(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (offset, &text[offset..]);
            let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
            let (length, is_token) = match rest {
                [] => return None,
                [b'/', b'*', body @ ..] => {
                    (body.windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |index| index + 4), false)
                }
                [b'/', b'/', ..] => (rest.iter().position(is_line_end).unwrap_or(rest.len()), false),
                [b'\\', b'\r', b'\n', ..] => (3, false),
                [b'\\', b'\n' | b'\r', ..] => (2, false),
                [b'\n' | b'\r', ..] => {
                    offset += 1;
                    return Some((start, &b"\n"[..]));
                }
                [b'#', b'#', ..] => (2, true),
                &[quote @ (b'"' | b'\''), ..] => {
                    let mut end = 1;
                    while rest.get(end).is_some_and(|byte| *byte != quote && !is_line_end(byte)) {
                        end += if rest[end] == b'\\' { 2 } else { 1 };
                    }
                    (end.min(rest.len()) + usize::from(rest.get(end) == Some(&quote)), true)
                }
                &[byte, ..] if is_word_byte(byte) => {
                    (rest.iter().take_while(|&&byte| is_word_byte(byte)).count(), true)
                }
                [byte, ..] => (1, !byte.is_ascii_whitespace()),
            };
            offset += length;
            if is_token {
                return Some((start, &rest[..length]));
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_include_macros_types_and_conditions_but_no_other_item() {
        let header = "#define BASE 0x40\n#define PORT_A (BASE + 1)\n#define PORT(name) PORT_##name\n\
                      /* a comment of some length */ #define UNUSED_MACRO 7\n/* a comment of some length */\n\
                      #if SWITCH\ntypedef struct { enum { ON = 3 } mode; } block_t;\n#endif\ntypedef int (*hook_t)(int);\n\
                      /* a comment of some length */ int unused_function(block_t *block) { return 8; }";
        let source = "#define SWITCH 1\nint f(hook_t hook) { return PORT(A) + ON; }";
        let texts = [header.as_bytes(), source.as_bytes()];
        let root_start = source.find("int f").unwrap();
        let ranges = find_dependency_ranges(&texts, [(1, root_start..source.len())].into_iter());
        let extract_text =
            |text: &str, index: usize| String::from_iter(ranges[index].iter().map(|range| &text[range.clone()]));
        let text = extract_text(header, 0) + &extract_text(source, 1);
        for expected in ["BASE 0x40", "BASE + 1", "ON = 3", "#if SWITCH", "SWITCH 1", "(*hook_t)", "+ ON; }"] {
            assert!(text.contains(expected), "{expected} is not in {text}");
        }
        assert!(
            !text.contains("UNUSED_MACRO") && !text.contains("unused_function") && !text.contains("comment"),
            "{text}"
        );
    }
}
