//! Formats the C lvalues and addresses of the subobjects of a variable or a pointee.

use super::scope::NamingScope;
use crate::ir::TypeId;
use crate::memory_model::{ScalarField, ScalarKind};

/// A C variable, or the pointee of a stub's argument.
#[derive(Clone)]
pub(super) struct Storage {
    pub name: String,
    /// The element type, or `None` for untyped bytes.
    pub element: Option<TypeId>,
    pub shape: Shape,
    pub is_const: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Single,
    /// An array, or a pointer to several elements.
    Array,
    Pointer,
}

impl Storage {
    /// Returns the storage of the non-const variable `name`, which has one element of the type `element`.
    pub fn from_variable(name: String, element: Option<TypeId>) -> Self {
        Self { name, element, shape: Shape::Single, is_const: false }
    }

    /// Returns an expression for the address of the first element.
    fn format_base_address(&self) -> String {
        if self.shape == Shape::Single { format!("&{}", self.name) } else { self.name.clone() }
    }

    /// Returns the lvalue of the subobject at the bit `offset` whose type and bit-field width satisfy `is_match`, and
    /// whether it is const.
    fn find_subobject(
        &self,
        scope: &NamingScope,
        offset: u64,
        is_match: &dyn Fn(TypeId, Option<u8>) -> bool,
    ) -> Option<(String, bool)> {
        let (element, name) = (self.element?, &self.name);
        let stride = (scope.program.types.get_size(element) * 8).max(8);
        let (index, inner_offset) =
            if self.shape == Shape::Array { (offset / stride, offset % stride) } else { (0, offset) };
        let (path, is_const) = scope.find_designator(element, inner_offset, is_match)?;
        let text = match (self.shape, path.strip_prefix('.')) {
            (Shape::Single, _) => format!("{name}{path}"),
            (Shape::Array, _) => format!("{name}[{index}]{path}"),
            (Shape::Pointer, Some(member)) => format!("{name}->{member}"),
            (Shape::Pointer, None) if path.is_empty() => format!("*{name}"),
            (Shape::Pointer, None) => format!("(*{name}){path}"),
        };
        Some((text, is_const || self.is_const))
    }

    /// Returns an lvalue for `field`, or `None` for a bit-field that matches no member. If `is_written` is set, const
    /// is cast away.
    pub fn format_lvalue(&self, scope: &NamingScope, field: ScalarField, is_written: bool) -> Option<String> {
        let types = &scope.program.types;
        let matches_field = |ty, width| {
            ScalarField::from_type(types, ty, width)
                .is_some_and(|candidate| (candidate.width, candidate.scalar) == (field.width, field.scalar))
        };
        let is_addressable =
            field.offset.is_multiple_of(8) && field.ty.map_or(8, |ty| types.get_size(ty) * 8) == u64::from(field.width);
        let format_type = || match field.ty {
            _ if field.scalar == ScalarKind::Pointer => "void *".into(),
            Some(ty) => scope.format_declaration(ty, ""),
            None => "unsigned char".into(),
        };
        match self.find_subobject(scope, field.offset, &matches_field) {
            Some((text, is_const)) if !(is_const && is_written) => Some(text),
            _ if !is_addressable => {
                scope.require_copy("it needs a bit-field that C can't reach");
                None
            }
            Some((text, _)) => Some(format!("*({} *)&{text}", format_type())),
            None if field.width == 8 && self.element.is_none() && self.shape == Shape::Array && field.ty.is_none() => {
                Some(format!("{}[{}]", self.name, field.offset / 8))
            }
            None => {
                Some(format!("*({} *)((char *){} + {})", format_type(), self.format_base_address(), field.offset / 8))
            }
        }
    }

    /// Returns an expression for the address at the bit `offset`. It refers to a subobject of the type `ty` if there is
    /// one.
    pub fn format_address(&self, scope: &NamingScope, offset: u64, ty: Option<TypeId>) -> String {
        match self.find_subobject(scope, offset, &|candidate_type, width| Some(candidate_type) == ty && width.is_none())
        {
            _ if offset == 0 && self.element == ty => self.format_base_address(),
            Some((text, _)) => format!("&{text}"),
            None if offset == 0 => format!("(void *){}", self.format_base_address()),
            None => format!("(void *)((char *){} + {})", self.format_base_address(), offset / 8),
        }
    }
}
