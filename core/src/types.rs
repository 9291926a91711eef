//! Interned C types, with gcc's layout for the target.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use fencepost_solver::domain::{FloatKind, IntKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(pub u32);
cranelift_entity::entity_impl!(TypeId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(pub u32);
cranelift_entity::entity_impl!(RecordId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EnumId(pub u32);
cranelift_entity::entity_impl!(EnumId);

/// Every type of a program. Equal types have equal ids, across translation units too.
#[derive(Debug, Default)]
pub struct Types {
    entries: Vec<Type>,
    index: FxHashMap<Type, TypeId>,
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    pub pointer_size: u64,
}

/// An unqualified type. Qualifiers belong to the object or pointee: see [`Qualified`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// One byte that holds 0 or 1.
    Bool,
    /// The name distinguishes `long` from `long long` and `char` from `signed char`. Arithmetic on a bit-field that is
    /// wider than `int` has that field's width, so the `IntKind` of a value can have any number of bits.
    Int(IntKind, &'static str),
    Enum(EnumId),
    Float(FloatKind, &'static str),
    /// Has a size but no operations, like x86's `long double`.
    Opaque {
        size: u64,
        name: &'static str,
    },
    Pointer(QualifiedType),
    /// The qualifiers of the elements are those of the whole array.
    Array(TypeId, Option<u64>),
    Record(RecordId),
    Function(Signature),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QualifiedType {
    pub ty: TypeId,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_atomic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: TypeId,
    pub parameters: Vec<TypeId>,
    pub is_variadic: bool,
    pub is_prototyped: bool,
}

impl From<TypeId> for QualifiedType {
    fn from(ty: TypeId) -> Self {
        Self { ty, is_const: false, is_volatile: false, is_atomic: false }
    }
}

impl Signature {
    /// Returns the signature that `result f()` declares.
    pub fn new_unprototyped(result: TypeId) -> Self {
        Self { result, parameters: Vec::new(), is_variadic: false, is_prototyped: false }
    }
}

/// A struct or a union.
#[derive(Clone, Debug)]
pub struct Record {
    /// The name of the type at file scope (`struct tag` or a typedef name), if it has one.
    pub spelling: Option<String>,
    pub is_union: bool,
    pub is_complete: bool,
    /// In order of declaration, without unnamed bit-fields.
    pub fields: Vec<Field>,
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// `None` for an anonymous struct or union.
    pub name: Option<String>,
    pub ty: QualifiedType,
    /// The offset in bits from the start of the record. Big-endian targets count each byte from its most significant
    /// bit.
    pub offset: u64,
    /// The width of a bit-field.
    pub width: Option<u8>,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub spelling: Option<String>,
    pub underlying: IntKind,
    pub enumerators: Vec<(String, i128)>,
}

impl Types {
    pub fn intern_type(&mut self, ty: Type) -> TypeId {
        *self.index.entry(ty).or_insert_with_key(|ty| {
            self.entries.push(ty.clone());
            TypeId(self.entries.len() as u32 - 1)
        })
    }

    pub(crate) fn iter_ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.entries.len() as u32).map(TypeId)
    }

    pub fn get_record(&self, id: RecordId) -> &Record {
        &self.records[id.index()]
    }

    pub fn get_enum(&self, id: EnumId) -> &Enum {
        &self.enums[id.index()]
    }

    /// Returns the size of `ty` in bytes: 1 for `void` and functions, as in GNU C, and 0 for incomplete types.
    pub fn get_size(&self, ty: TypeId) -> u64 {
        match &self[ty] {
            Type::Void | Type::Bool | Type::Function(_) => 1,
            Type::Int(kind, _) => u64::from(kind.bits.next_power_of_two() / 8),
            Type::Enum(id) => u64::from(self.get_enum(*id).underlying.bits / 8),
            Type::Float(kind, _) => u64::from(kind.get_bit_width() / 8),
            Type::Opaque { size, .. } => *size,
            Type::Pointer(_) => self.pointer_size,
            Type::Array(element, length) => self.get_size(*element).saturating_mul(length.unwrap_or(0)),
            Type::Record(id) => self.get_record(*id).size,
        }
    }

    /// Returns the width and signedness of `ty` if it is an integer type, including `_Bool` and enums.
    #[inline]
    pub fn get_int_kind(&self, ty: TypeId) -> Option<IntKind> {
        match &self[ty] {
            Type::Bool => Some(IntKind { bits: 1, signed: false }),
            Type::Int(kind, _) => Some(*kind),
            Type::Enum(id) => Some(self.get_enum(*id).underlying),
            _ => None,
        }
    }

    #[inline]
    pub fn get_pointee(&self, ty: TypeId) -> Option<QualifiedType> {
        match self[ty] {
            Type::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn as_record(&self, ty: TypeId) -> Option<&Record> {
        if let Type::Record(id) = self[ty] { Some(self.get_record(id)) } else { None }
    }

    pub fn get_signature(&self, ty: TypeId) -> Option<&Signature> {
        if let Type::Function(signature) = &self[ty] { Some(signature) } else { None }
    }

    pub fn is_pointer(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Pointer(_))
    }

    pub fn is_arithmetic(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Bool | Type::Int(..) | Type::Enum(_) | Type::Float(..))
    }

    pub fn is_scalar(&self, ty: TypeId) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty)
    }

    /// Returns whether `from` converts to `to`: both are scalar, and they are not a floating type and a pointer.
    pub fn is_convertible(&self, from: TypeId, to: TypeId) -> bool {
        let mixes_float_and_pointer = matches!(
            (&self[from], &self[to]),
            (Type::Float(..), Type::Pointer(_)) | (Type::Pointer(_), Type::Float(..))
        );
        self.is_scalar(from) && self.is_scalar(to) && !mixes_float_and_pointer
    }

    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Array(..) | Type::Record(_) | Type::Opaque { .. })
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.entries[id.index()]
    }
}
