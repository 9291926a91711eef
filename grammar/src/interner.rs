//! The string interner, which maps token spellings to symbols.

use crate::ast::Symbol;
use crate::keywords::KEYWORDS;
use crate::token::{Kind, NO_SYMBOL, Token};
use bumpalo::Bump;
use cranelift_entity::EntityRef;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

pub struct Interner<'a> {
    arena: &'a Bump,
    /// Stores each symbol with its hash, so that resizing does not rehash the spellings. Vendor headers define tens of
    /// thousands of identifiers.
    symbols: HashTable<(u32, Symbol)>,
    spellings: Vec<&'a [u8]>,
}

/// The initial capacity of symbol tables: sufficient for a small translation unit with the common standard headers.
pub const INITIAL_SYMBOL_CAPACITY: usize = 896;

/// The number of characters after which a token is truncated in an error message.
const MAX_QUOTED_LENGTH: usize = 40;

/// Repeats `hash` in both halves of the result, because `HashTable` uses both the high and the low bits.
fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<'a> Interner<'a> {
    /// Creates an interner in which symbol 0 is the empty spelling and symbol `i + 1` is `KEYWORDS[i]`.
    pub fn new(arena: &'a Bump) -> Self {
        let symbols = HashTable::with_capacity(INITIAL_SYMBOL_CAPACITY);
        let mut interner = Interner { arena, symbols, spellings: Vec::with_capacity(INITIAL_SYMBOL_CAPACITY) };
        interner.intern_spelling(b"");
        for (keyword, _) in KEYWORDS {
            interner.intern_spelling(keyword.as_bytes());
        }
        interner
    }

    pub fn intern_spelling(&mut self, spelling: &[u8]) -> Symbol {
        let hash = FxBuildHasher.hash_one(spelling) as u32;
        if let Some(symbol) = self.find_hashed_spelling(spelling, hash) {
            return symbol;
        }
        let symbol = Symbol(self.spellings.len() as u32);
        self.symbols.insert_unique(widen_hash(hash), (hash, symbol), |&(hash, _)| widen_hash(hash));
        self.spellings.push(self.arena.alloc_slice_copy(spelling));
        symbol
    }

    /// Returns the symbol of `spelling`, or `None` if it has not been interned.
    pub fn find_symbol(&self, spelling: &str) -> Option<Symbol> {
        self.find_hashed_spelling(spelling.as_bytes(), FxBuildHasher.hash_one(spelling.as_bytes()) as u32)
    }

    #[inline]
    fn find_hashed_spelling(&self, spelling: &[u8], hash: u32) -> Option<Symbol> {
        let matches_spelling =
            |&(entry_hash, symbol): &(u32, Symbol)| entry_hash == hash && self.spellings[symbol.index()] == spelling;
        self.symbols.find(widen_hash(hash), matches_spelling).map(|&(_, symbol)| symbol)
    }

    pub fn get_symbol_count(&self) -> usize {
        self.spellings.len()
    }

    pub fn get_bytes(&self, symbol: Symbol) -> &'a [u8] {
        self.spellings[symbol.index()]
    }

    /// Returns the spelling of `symbol`, an identifier or number that the lexer has validated as UTF-8.
    pub fn get_text(&self, symbol: Symbol) -> &'a str {
        std::str::from_utf8(self.get_bytes(symbol)).unwrap_or_default()
    }

    pub fn get_spelling(&self, token: Token) -> &'a [u8] {
        match token.kind {
            Kind::Marker(_) => b"",
            kind if token.symbol == NO_SYMBOL => kind.get_punctuator_spelling().as_bytes(),
            _ => self.get_bytes(token.symbol),
        }
    }

    /// Formats `token` for an error message.
    pub fn quote_token(&self, token: Token) -> String {
        if token.kind == Kind::End {
            return "the end of the line".to_owned();
        }
        let text = String::from_utf8_lossy(self.get_spelling(token));
        let printable: String = text
            .chars()
            .take(MAX_QUOTED_LENGTH)
            .map(|character| if character.is_control() { '?' } else { character })
            .collect();
        format!("`{printable}`")
    }
}
