//! The lexer, which converts bytes to preprocessing tokens.
//!
//! Line splices are skipped during scanning instead of being removed in a separate pass, so every span refers to the
//! original file. Lines that need no tokens (skipped groups and replacement lists of unused macros) are scanned only
//! for the end of the logical line.

use crate::ast::BinaryOperator;
use crate::interner::Interner;
use crate::source::{BYTE_ORDER_MARK, DiagnosticResult, make_error};
use crate::token::{Kind, LEADING_SPACE, NO_SYMBOL, Token};
use crate::{FileId, Span, limits};
use std::sync::Arc;

pub struct Lexer {
    bytes: Arc<[u8]>,
    pub file: FileId,
    pub offset: usize,
    is_at_line_start: bool,
}

impl Lexer {
    pub fn new(bytes: Arc<[u8]>, file: FileId) -> Lexer {
        let offset = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Lexer { bytes, file, offset, is_at_line_start: true }
    }

    /// Creates a lexer that starts at `offset`, in the middle of a logical line.
    pub fn with_offset(bytes: Arc<[u8]>, file: FileId, offset: usize) -> Lexer {
        Lexer { bytes, file, offset, is_at_line_start: false }
    }

    pub fn next_token(&mut self, interner: &mut Interner) -> DiagnosticResult<Token> {
        let mut has_leading_space = self.skip_whitespace()?;
        while is_line_end(self.get_byte(self.offset)) && self.offset < self.bytes.len() {
            self.offset += 1;
            self.is_at_line_start = true;
            has_leading_space = true;
            self.skip_whitespace()?;
        }
        let mut token = self.lex_token(interner, has_leading_space);
        if std::mem::take(&mut self.is_at_line_start) && token.kind == Kind::Hash {
            token.kind = Kind::Directive;
        }
        Ok(token)
    }

    /// Returns the next token of the logical line. At the end of the line, returns `Kind::End` without advancing.
    pub fn next_token_in_line(&mut self, interner: &mut Interner) -> DiagnosticResult<Token> {
        let has_leading_space = self.skip_whitespace()?;
        Ok(self.lex_token(interner, has_leading_space))
    }

    pub fn lex_remaining_line(&mut self, interner: &mut Interner) -> DiagnosticResult<Vec<Token>> {
        let mut tokens = Vec::new();
        loop {
            match self.next_token_in_line(interner)? {
                Token { kind: Kind::End, .. } => return Ok(tokens),
                token if tokens.len() == limits::MAX_EXPANSION_SIZE => {
                    return make_error(
                        token.span,
                        format!("this line has more than {} tokens", limits::MAX_EXPANSION_SIZE),
                    );
                }
                token => tokens.push(token),
            }
        }
    }

    /// Lexes a header name, `"name"` or `<name>`, which has no escape sequences. Returns the name and whether the
    /// quoted form is used.
    pub fn lex_header_name(&mut self) -> DiagnosticResult<Option<(String, bool)>> {
        self.skip_whitespace()?;
        let closing_delimiter = match self.get_byte(self.offset) {
            b'"' => b'"',
            b'<' => b'>',
            _ => return Ok(None),
        };
        let mut name = Vec::new();
        let mut cursor = self.offset + 1;
        loop {
            let (byte, next_offset) = self.read_spliced_byte(cursor);
            if is_line_end(byte) {
                return Ok(None);
            } else if byte == closing_delimiter {
                self.offset = next_offset;
                return Ok(Some((String::from_utf8_lossy(&name).into_owned(), closing_delimiter == b'"')));
            }
            name.push(byte);
            cursor = next_offset;
        }
    }

    /// Advances to the end of the logical line.
    pub fn skip_line(&mut self) -> DiagnosticResult<()> {
        loop {
            self.offset = self.skip_character_class(self.offset, SKIPPABLE);
            match self.get_byte(self.offset) {
                b'\'' if let Some(end) = self.find_separated_number_end() => self.offset = end,
                quote @ (b'"' | b'\'') => self.offset = self.scan_literal(self.offset + 1, quote).1,
                b'/' | b'\\' => {
                    let previous_offset = self.offset;
                    self.skip_whitespace()?;
                    self.offset = self.offset.max(previous_offset + 1);
                }
                _ => return Ok(()),
            }
        }
    }

    /// Returns the end of the current number if the apostrophe at `self.offset` is a digit separator.
    fn find_separated_number_end(&self) -> Option<usize> {
        let prefix = &self.bytes[..self.offset];
        let start = prefix.iter().rposition(|&byte| !is_identifier_byte(byte)).map_or(0, |index| index + 1);
        self.get_byte(start).is_ascii_digit().then(|| self.scan_number(start)).filter(|&end| end > self.offset)
    }

    /// Skips logical lines, and returns the next `Kind::Directive` or `Kind::End` token.
    pub fn skip_to_directive(&mut self, interner: &mut Interner) -> DiagnosticResult<Token> {
        loop {
            self.skip_line()?;
            if self.offset >= self.bytes.len() {
                return Ok(self.lex_token(interner, false));
            }
            self.offset += 1;
            self.skip_whitespace()?;
            if matches!(self.get_byte(self.offset), b'#' | b'%') {
                let token = self.lex_token(interner, false);
                if token.kind == Kind::Hash {
                    return Ok(Token { kind: Kind::Directive, ..token });
                }
            }
        }
    }

    pub fn get_span_from(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.offset as u32 }
    }

    /// Returns the byte at `offset`, or a newline if `offset` is past the end of the file.
    fn get_byte(&self, offset: usize) -> u8 {
        self.bytes.get(offset).copied().unwrap_or(b'\n')
    }

    /// Returns the offset of the first byte at or after `offset` that is not in the character class `class`.
    fn skip_character_class(&self, offset: usize, class: u8) -> usize {
        let remaining = &self.bytes[offset..];
        offset
            + remaining
                .iter()
                .position(|&byte| CHARACTER_CLASSES[byte as usize] & class == 0)
                .unwrap_or(remaining.len())
    }

    /// Returns the first byte at or after `offset` that is not part of a line splice, and the offset after that byte.
    fn read_spliced_byte(&self, mut offset: usize) -> (u8, usize) {
        while self.get_byte(offset) == b'\\'
            && let Some(next_offset) = self.find_splice_end(offset)
        {
            offset = next_offset;
        }
        (self.get_byte(offset), offset + 1)
    }

    /// Returns the start of the next line if the backslash at `offset` begins a line splice. As in gcc, white space may
    /// separate the backslash from the newline.
    fn find_splice_end(&self, offset: usize) -> Option<usize> {
        let end = self.skip_character_class(offset + 1, WHITESPACE);
        match self.bytes[end..] {
            [b'\r', b'\n', ..] => Some(end + 2),
            [b'\r' | b'\n', ..] => Some(end + 1),
            [] => Some(end),
            _ => None,
        }
    }

    /// Skips white space, comments and line splices within the logical line. Returns whether white space or a comment
    /// was skipped.
    fn skip_whitespace(&mut self) -> DiagnosticResult<bool> {
        let mut has_leading_space = false;
        loop {
            let end = self.skip_character_class(self.offset, WHITESPACE);
            has_leading_space |= end > self.offset;
            self.offset = end;
            match self.get_byte(end) {
                b'\\' => match self.find_splice_end(end) {
                    Some(next_offset) => self.offset = next_offset,
                    None => return Ok(has_leading_space),
                },
                b'/' => {
                    self.offset = match self.read_spliced_byte(end + 1) {
                        (b'*', body_start) => self.find_block_comment_end(body_start)?,
                        (b'/', body_start) => self.find_line_comment_end(body_start)?,
                        _ => return Ok(has_leading_space),
                    };
                    has_leading_space = true;
                }
                _ => return Ok(has_leading_space),
            }
        }
    }

    fn find_block_comment_end(&self, body_start: usize) -> DiagnosticResult<usize> {
        // Searches for `/` instead of `*`, which is far more frequent in banner comments.
        for slash_offset in memchr::memchr_iter(b'/', &self.bytes[body_start..]) {
            let mut prefix = &self.bytes[body_start..body_start + slash_offset];
            while let [rest @ .., b'\r', b'\n'] | [rest @ .., b'\n' | b'\r'] = prefix
                && let Some(line) = strip_continuation(rest)
            {
                prefix = line;
            }
            if prefix.ends_with(b"*") {
                return Ok(body_start + slash_offset + 1);
            }
        }
        let span = Span { file: self.file, start: self.offset as u32, end: body_start as u32 };
        make_error(span, "unterminated comment; add `*/`")
    }

    fn find_line_comment_end(&self, mut offset: usize) -> DiagnosticResult<usize> {
        loop {
            let remaining = &self.bytes[offset..];
            let length = memchr::memchr2(b'\n', b'\r', remaining).unwrap_or(remaining.len());
            let Some(line) = strip_continuation(&remaining[..length]) else { return Ok(offset + length) };
            let backslash = offset + line.len();
            if line.last().is_some_and(|byte| !byte.is_ascii()) {
                return make_error(
                    Span { file: self.file, start: backslash as u32, end: backslash as u32 + 1 },
                    "this `//` comment ends in a non-ASCII byte and a backslash, which splices the next line into it; \
                     if the file is in Shift-JIS or a similar multibyte encoding, specify it with `--encoding`",
                );
            }
            offset = self.find_splice_end(backslash).unwrap_or(offset + length);
        }
    }

    fn lex_token(&mut self, interner: &mut Interner, has_leading_space: bool) -> Token {
        let start = self.offset;
        let first = self.get_byte(start);
        let (mut kind, end) = match first {
            b'\n' | b'\r' => (Kind::End, start),
            b'0'..=b'9' => (Kind::Number, self.scan_number(start)),
            b'.' if self.read_spliced_byte(start + 1).0.is_ascii_digit() => (Kind::Number, self.scan_number(start)),
            b'"' | b'\'' => self.scan_literal(start + 1, first),
            b'\\' if matches!(self.get_byte(start + 1), b'u' | b'U') => self.scan_identifier(start),
            _ if CHARACTER_CLASSES[first as usize] & IDENTIFIER != 0 => self.scan_identifier(start),
            _ => self.scan_punctuator(first, start + 1),
        };
        self.offset = end;
        let text = &self.bytes[start..end];
        let has_spelling =
            matches!(kind, Kind::Identifier | Kind::Number | Kind::Character | Kind::String | Kind::Stray);
        let is_digraph = matches!(text, b"<:" | b":>" | b"<%" | b"%>" | b"%:" | b"%:%:");
        let symbol = if !has_spelling && !is_digraph {
            NO_SYMBOL
        } else if text.iter().fold(0, |classes, &byte| classes | CHARACTER_CLASSES[byte as usize]) & NEEDS_DECODING == 0
        {
            interner.intern_spelling(text)
        } else {
            let mut text = self.remove_splices(start, end);
            if matches!(kind, Kind::Identifier | Kind::Number) {
                match decode_identifier(&text) {
                    Some(decoded) => text = decoded.into_bytes(),
                    None => kind = Kind::Stray,
                }
            }
            interner.intern_spelling(&text)
        };
        Token {
            flags: if has_leading_space { LEADING_SPACE } else { 0 },
            ..Token::new(kind, symbol, self.get_span_from(start))
        }
    }

    fn remove_splices(&self, mut offset: usize, end: usize) -> Vec<u8> {
        let mut text = Vec::with_capacity(end - offset);
        while let (byte, next_offset) = self.read_spliced_byte(offset)
            && next_offset <= end
        {
            text.push(byte);
            offset = next_offset;
        }
        text
    }

    /// Scans an identifier, or a literal with an encoding prefix, at `start`. Returns the kind and the end offset.
    fn scan_identifier(&self, start: usize) -> (Kind, usize) {
        let mut end = start;
        loop {
            end = self.skip_character_class(end, IDENTIFIER);
            match self.read_spliced_byte(end) {
                (b'\\', next_offset) if matches!(self.get_byte(next_offset), b'u' | b'U') => end = next_offset,
                (byte, next_offset) if CHARACTER_CLASSES[byte as usize] & IDENTIFIER != 0 => end = next_offset,
                (quote @ (b'"' | b'\''), next_offset)
                    if matches!(&self.bytes[start..end], b"L" | b"u" | b"U" | b"u8") =>
                {
                    return self.scan_literal(next_offset, quote);
                }
                _ => return (Kind::Identifier, end),
            }
        }
    }

    fn scan_number(&self, mut end: usize) -> usize {
        let mut previous = 0;
        loop {
            let (byte, next_offset) = self.read_spliced_byte(end);
            let is_exponent_sign = matches!(byte, b'+' | b'-') && matches!(previous, b'e' | b'E' | b'p' | b'P');
            let is_separator = byte == b'\'' && self.read_spliced_byte(next_offset).0.is_ascii_hexdigit();
            if !is_identifier_byte(byte) && byte != b'.' && !is_exponent_sign && !is_separator {
                return end;
            }
            previous = byte;
            end = next_offset;
        }
    }

    /// Scans a literal from `offset` to the closing `quote`. An unterminated literal is a `Kind::Stray` token that
    /// extends to the end of the line.
    fn scan_literal(&self, mut offset: usize, quote: u8) -> (Kind, usize) {
        let mut is_escaped = false;
        loop {
            let (byte, next_offset) = self.read_spliced_byte(offset);
            if is_line_end(byte) {
                return (Kind::Stray, next_offset - 1);
            } else if byte == quote && !is_escaped {
                return (if quote == b'"' { Kind::String } else { Kind::Character }, next_offset);
            }
            is_escaped = byte == b'\\' && !is_escaped;
            offset = next_offset;
        }
    }

    fn scan_punctuator(&self, first: u8, first_end: usize) -> (Kind, usize) {
        use BinaryOperator::*;
        let (second, second_end) = self.read_spliced_byte(first_end);
        let scan_assignment_suffix = |operator, end| match self.read_spliced_byte(end) {
            (b'=', next_offset) => (Kind::CompoundAssign(operator), next_offset),
            _ => (Kind::Binary(operator), end),
        };
        match (first, second) {
            (b'(', _) => (Kind::OpenParenthesis, first_end),
            (b')', _) => (Kind::CloseParenthesis, first_end),
            (b'[', _) => (Kind::OpenBracket, first_end),
            (b']', _) => (Kind::CloseBracket, first_end),
            (b'{', _) => (Kind::OpenBrace, first_end),
            (b'}', _) => (Kind::CloseBrace, first_end),
            (b',', _) => (Kind::Comma, first_end),
            (b';', _) => (Kind::Semicolon, first_end),
            (b'?', _) => (Kind::Question, first_end),
            (b'~', _) => (Kind::Tilde, first_end),
            (b'@', _) => (Kind::At, first_end),
            (b'<', b':') => (Kind::OpenBracket, second_end),
            (b':', b'>') => (Kind::CloseBracket, second_end),
            (b'<', b'%') => (Kind::OpenBrace, second_end),
            (b'%', b'>') => (Kind::CloseBrace, second_end),
            (b'%', b':') => match self.read_spliced_byte(second_end) {
                (b'%', third_end) if self.read_spliced_byte(third_end).0 == b':' => {
                    (Kind::HashHash, self.read_spliced_byte(third_end).1)
                }
                _ => (Kind::Hash, second_end),
            },
            (b':', _) => (Kind::Colon, first_end),
            (b'#', b'#') => (Kind::HashHash, second_end),
            (b'#', _) => (Kind::Hash, first_end),
            (b'.', b'.') if self.read_spliced_byte(second_end).0 == b'.' => {
                (Kind::Ellipsis, self.read_spliced_byte(second_end).1)
            }
            (b'.', _) => (Kind::Dot, first_end),
            (b'-', b'>') => (Kind::Arrow, second_end),
            (b'+', b'+') => (Kind::Increment, second_end),
            (b'-', b'-') => (Kind::Decrement, second_end),
            (b'&', b'&') => (Kind::And, second_end),
            (b'|', b'|') => (Kind::Or, second_end),
            (b'=', b'=') => (Kind::Binary(Equal), second_end),
            (b'!', b'=') => (Kind::Binary(NotEqual), second_end),
            (b'<', b'=') => (Kind::Binary(LessEqual), second_end),
            (b'>', b'=') => (Kind::Binary(GreaterEqual), second_end),
            (b'<', b'<') => scan_assignment_suffix(ShiftLeft, second_end),
            (b'>', b'>') => scan_assignment_suffix(ShiftRight, second_end),
            (b'<', _) => (Kind::Binary(Less), first_end),
            (b'>', _) => (Kind::Binary(Greater), first_end),
            (b'=', _) => (Kind::Assign, first_end),
            (b'!', _) => (Kind::Not, first_end),
            (b'*', _) => scan_assignment_suffix(Multiply, first_end),
            (b'/', _) => scan_assignment_suffix(Divide, first_end),
            (b'%', _) => scan_assignment_suffix(Remainder, first_end),
            (b'+', _) => scan_assignment_suffix(Add, first_end),
            (b'-', _) => scan_assignment_suffix(Subtract, first_end),
            (b'&', _) => scan_assignment_suffix(BitAnd, first_end),
            (b'^', _) => scan_assignment_suffix(BitXor, first_end),
            (b'|', _) => scan_assignment_suffix(BitOr, first_end),
            _ => (Kind::Stray, first_end),
        }
    }
}

fn is_identifier_byte(byte: u8) -> bool {
    CHARACTER_CLASSES[byte as usize] & IDENTIFIER != 0
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Returns the part of `line` before its trailing backslash, or `None` if `line` has no trailing backslash.
fn strip_continuation(line: &[u8]) -> Option<&[u8]> {
    let last_index = line.iter().rposition(|&byte| CHARACTER_CLASSES[byte as usize] & WHITESPACE == 0)?;
    (line[last_index] == b'\\').then(|| &line[..last_index])
}

/// Decodes the universal character names in `text`. Returns `None` if one is malformed, or if a non-ASCII character is
/// not alphanumeric.
fn decode_identifier(text: &[u8]) -> Option<String> {
    let mut segments = std::str::from_utf8(text).ok()?.split('\\');
    let mut identifier = segments.next()?.to_owned();
    for segment in segments {
        let end = if segment.starts_with('u') { 5 } else { 9 };
        identifier
            .push(char::from_u32(u32::from_str_radix(segment.get(1..end)?, 16).ok()?).filter(|code| !code.is_ascii())?);
        identifier.push_str(&segment[end..]);
    }
    identifier.chars().all(|character| character.is_ascii() || character.is_alphanumeric()).then_some(identifier)
}

const WHITESPACE: u8 = 1;
const IDENTIFIER: u8 = 2;
/// Character class: bytes that cannot start a comment, a literal or a line splice, and cannot terminate a line.
const SKIPPABLE: u8 = 4;
/// Character class: bytes that require splice removal or UTF-8 validation before a token's spelling is interned.
const NEEDS_DECODING: u8 = 8;

static CHARACTER_CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            // 0x1A is the DOS end-of-file character.
            b' ' | b'\t' | 0x0B | 0x0C | 0x1A => WHITESPACE | SKIPPABLE,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => IDENTIFIER | SKIPPABLE,
            0x80.. => IDENTIFIER | SKIPPABLE | NEEDS_DECODING,
            b'\\' => NEEDS_DECODING,
            b'\n' | b'\r' | b'/' | b'"' | b'\'' => 0,
            _ => SKIPPABLE,
        };
        byte += 1;
    }
    classes
};
