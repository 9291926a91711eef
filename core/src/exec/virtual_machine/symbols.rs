//! A direct-mapped cache with a value for each variable.

use crate::bytecode::Symbol;

const ENTRY_COUNT: usize = u8::MAX as usize + 1;

#[derive(Default)]
pub struct SymbolCache<T>(Option<Box<[Entry<T>; ENTRY_COUNT]>>);

#[derive(Clone, Copy)]
struct Entry<T> {
    /// See [`Symbol::get_object_key`]. It is 0 in an empty entry.
    key: u64,
    value: T,
}

impl<T: Copy> SymbolCache<T> {
    /// Returns the value for the object of `symbol` in a call at `call_depth`.
    #[inline(always)]
    pub fn find_value(&self, symbol: Symbol, call_depth: usize) -> Option<T> {
        let entry = &self.0.as_ref()?[usize::from(symbol.get_hash())];
        (entry.key == symbol.get_object_key(call_depth)).then_some(entry.value)
    }

    pub fn insert(&mut self, symbol: Symbol, call_depth: usize, value: T) {
        let entries = self.0.get_or_insert_with(|| Box::new([Entry { key: 0, value }; ENTRY_COUNT]));
        entries[usize::from(symbol.get_hash())] = Entry { key: symbol.get_object_key(call_depth), value };
    }
}
