//! A scoped symbol table that records which identifiers are typedef names. An undo log restores shadowed entries when a
//! scope closes.

use crate::ast::Symbol;
use cranelift_entity::EntityRef;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdentifierClass {
    Undeclared,
    Type,
    Ordinary,
}

pub struct ScopeStack {
    classes: Vec<IdentifierClass>,
    /// The undo log: the previous class of each identifier that is declared in an open scope.
    undo_log: Vec<(Symbol, IdentifierClass)>,
    /// For each open scope, the index of its opening token and the length of `undo_log` at that token.
    open_scopes: Vec<(u32, usize)>,
}

impl ScopeStack {
    pub fn new(symbol_count: usize) -> ScopeStack {
        ScopeStack {
            classes: vec![IdentifierClass::Undeclared; symbol_count],
            undo_log: Vec::new(),
            open_scopes: Vec::new(),
        }
    }

    pub fn get_class(&self, name: Symbol) -> IdentifierClass {
        self.classes[name.index()]
    }

    pub fn declare_identifier(&mut self, name: Symbol, class: IdentifierClass) {
        let previous_class = std::mem::replace(&mut self.classes[name.index()], class);
        if !self.open_scopes.is_empty() {
            self.undo_log.push((name, previous_class));
        }
    }

    pub fn open_scope(&mut self, token_index: u32) {
        self.open_scopes.push((token_index, self.undo_log.len()));
    }

    /// Closes every scope whose opening token is at or after `token_index`.
    pub fn close_scopes_from(&mut self, token_index: u32) {
        while let Some((_, log_length)) = self.open_scopes.pop_if(|(opening_index, _)| *opening_index >= token_index) {
            for (name, class) in self.undo_log.drain(log_length..).rev() {
                self.classes[name.index()] = class;
            }
        }
    }
}
