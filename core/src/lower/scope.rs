//! The scoped symbol table. Bindings are indexed by interned symbol, so lookup needs no hashing.

use fencepost_grammar::ast::{self, Symbol};

use super::taint::TaintId;
use crate::ir::{FunctionId, GlobalId, LocalId, QualifiedType, TypeId};

pub(super) struct Scopes<'a> {
    /// For each key, its index plus 1 in `file` and in `local`, or 0 if it is unbound there.
    heads: Vec<[u32; 2]>,
    file: Vec<Entry<'a>>,
    /// The block-scope entries, each with its key and the head that it shadows.
    local: Vec<(Entry<'a>, Key, u32)>,
    view: View,
}

/// The visible range of `Scopes::local`.
#[derive(Clone, Copy, Default)]
pub(super) struct View {
    /// Entries below this index are invisible.
    first_visible: usize,
    /// The index of the first entry of the innermost block, or `None` at file scope.
    block: Option<usize>,
}

/// An identifier in the ordinary name space or in the tag name space.
#[derive(Clone, Copy)]
pub(super) struct Key(usize);

impl Key {
    pub fn from_identifier(symbol: Symbol) -> Self {
        Self(symbol.0 as usize * 2)
    }

    pub fn from_tag(symbol: Symbol) -> Self {
        Self(symbol.0 as usize * 2 + 1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub binding: Binding<'a>,
    pub taint: Option<TaintId>,
}

/// A type, with the alignment that a typedef specifies instead of the natural one.
#[derive(Clone, Copy)]
pub(super) struct DeclaredType {
    pub ty: QualifiedType,
    pub align: Option<u64>,
}

impl From<TypeId> for DeclaredType {
    fn from(ty: TypeId) -> Self {
        Self { ty: ty.into(), align: None }
    }
}

/// The meaning of a name. Types are as the current unit declares them.
#[derive(Clone, Copy)]
pub(super) enum Binding<'a> {
    Typedef(DeclaredType),
    Enumerator(i128, TypeId),
    Local(LocalId),
    /// A variable-length array: the locals that hold the address of its first element and its size in bytes.
    VariableArray {
        pointer: LocalId,
        size: LocalId,
    },
    Global(GlobalId, QualifiedType),
    Function(FunctionId, TypeId),
    /// An earlier parameter of the prototype being lowered.
    Parameter,
    /// A function or `extern` object from a header that has not been referenced yet.
    DeferredDeclaration(&'a ast::Declaration<'a>, &'a ast::InitDeclarator<'a>),
    /// A `static` or `inline` function from a header that has not been referenced yet.
    DeferredFunction(&'a ast::Function<'a>),
    /// A declaration that could not be lowered, as an index into `Lowerer::binding_errors`.
    Invalid(usize),
    Tag {
        ty: TypeId,
        is_defined: bool,
    },
}

impl<'a> Scopes<'a> {
    pub fn new(symbol_count: usize) -> Self {
        Self { heads: vec![[0; 2]; symbol_count * 2], file: Vec::new(), local: Vec::new(), view: View::default() }
    }

    pub fn is_in_block(&self) -> bool {
        self.view.block.is_some()
    }

    pub fn get(&self, key: Key) -> Option<Entry<'a>> {
        self.get_local_entry(key, self.view.first_visible).or_else(|| self.get_at_file_scope(key))
    }

    pub fn get_at_file_scope(&self, key: Key) -> Option<Entry<'a>> {
        Some(self.file[(self.heads[key.0][0] as usize).checked_sub(1)?])
    }

    pub fn get_in_innermost_scope(&self, key: Key) -> Option<Entry<'a>> {
        self.view
            .block
            .map_or_else(|| self.get_at_file_scope(key), |first_index| self.get_local_entry(key, first_index))
    }

    fn get_local_entry(&self, key: Key, first_index: usize) -> Option<Entry<'a>> {
        let index = (self.heads[key.0][1] as usize).checked_sub(1)?;
        (index >= first_index).then(|| self.local[index].0)
    }

    pub fn bind_in_current_scope(&mut self, key: Key, entry: Entry<'a>) {
        if self.is_in_block() { self.bind_in_local_scope(key, entry) } else { self.bind_at_file_scope(key, entry) }
    }

    pub fn bind_at_file_scope(&mut self, key: Key, entry: Entry<'a>) {
        self.file.push(entry);
        self.heads[key.0][0] = self.file.len() as u32;
    }

    pub fn unbind_at_file_scope(&mut self, key: Key) {
        self.heads[key.0][0] = 0;
    }

    /// Binds `key` until the next [`Self::restore_checkpoint`], even outside a block.
    pub fn bind_in_local_scope(&mut self, key: Key, entry: Entry<'a>) {
        self.local.push((entry, key, self.heads[key.0][1]));
        self.heads[key.0][1] = self.local.len() as u32;
    }

    pub fn save_checkpoint(&self) -> (usize, View) {
        (self.local.len(), self.view)
    }

    pub fn enter_block(&mut self) -> (usize, View) {
        let checkpoint = self.save_checkpoint();
        self.view.block = Some(self.local.len());
        checkpoint
    }

    pub fn enter_file_scope(&mut self) -> (usize, View) {
        let checkpoint = self.save_checkpoint();
        self.view = View { first_visible: self.local.len(), block: None };
        checkpoint
    }

    pub fn restore_checkpoint(&mut self, (length, view): (usize, View)) {
        for (_, key, shadowed) in self.local.drain(length..).rev() {
            self.heads[key.0][1] = shadowed;
        }
        self.view = view;
    }
}
