//! The keywords of C11 and of compiler extensions, and the recognized attribute names.

use crate::ast::{ClauseKind, Storage, Symbol};
use crate::token::{Annotation, BasicType, Kind, Qualifier};
use cranelift_entity::EntityRef;

/// Returns the keyword kind of `symbol`, or `Kind::Identifier` if `symbol` is not a keyword.
pub fn classify_keyword(symbol: Symbol) -> Kind {
    KEYWORDS.get(symbol.index().wrapping_sub(1)).map_or(Kind::Identifier, |&(_, kind)| kind)
}

const IGNORED: Kind = Kind::Annotation(Annotation::Ignored);
const IGNORED_WITH_ARGUMENTS: Kind = Kind::Annotation(Annotation::IgnoredWithArguments);

/// `Interner::new` interns these first, so `KEYWORDS[i]` has the symbol `i + 1`.
pub const KEYWORDS: &[(&str, Kind)] = &[
    ("void", Kind::BasicType(BasicType::Void)),
    ("_Bool", Kind::BasicType(BasicType::Bool)),
    ("char", Kind::BasicType(BasicType::Char)),
    ("short", Kind::BasicType(BasicType::Short)),
    ("int", Kind::BasicType(BasicType::Int)),
    ("long", Kind::BasicType(BasicType::Long)),
    ("__int64", Kind::BasicType(BasicType::Int64)),
    ("__int128", Kind::BasicType(BasicType::Int128)),
    ("float", Kind::BasicType(BasicType::Float)),
    ("double", Kind::BasicType(BasicType::Double)),
    ("signed", Kind::BasicType(BasicType::Signed)),
    ("__signed", Kind::BasicType(BasicType::Signed)),
    ("__signed__", Kind::BasicType(BasicType::Signed)),
    ("unsigned", Kind::BasicType(BasicType::Unsigned)),
    ("_Complex", Kind::BasicType(BasicType::Complex)),
    ("__complex__", Kind::BasicType(BasicType::Complex)),
    ("__builtin_va_list", Kind::BasicType(BasicType::VaList)),
    ("__auto_type", Kind::BasicType(BasicType::Inferred)),
    ("const", Kind::Qualifier(Qualifier::Const)),
    ("__const", Kind::Qualifier(Qualifier::Const)),
    ("__const__", Kind::Qualifier(Qualifier::Const)),
    ("volatile", Kind::Qualifier(Qualifier::Volatile)),
    ("__volatile", Kind::Qualifier(Qualifier::Volatile)),
    ("__volatile__", Kind::Qualifier(Qualifier::Volatile)),
    ("restrict", Kind::Qualifier(Qualifier::Restrict)),
    ("__restrict", Kind::Qualifier(Qualifier::Restrict)),
    ("__restrict__", Kind::Qualifier(Qualifier::Restrict)),
    ("_Atomic", Kind::Qualifier(Qualifier::Atomic)),
    ("typedef", Kind::Storage(Storage::Typedef)),
    ("extern", Kind::Storage(Storage::Extern)),
    ("static", Kind::Storage(Storage::Static)),
    ("auto", Kind::Storage(Storage::Auto)),
    ("register", Kind::Storage(Storage::Register)),
    ("struct", Kind::Struct),
    ("union", Kind::Union),
    ("enum", Kind::Enum),
    ("if", Kind::If),
    ("else", Kind::Else),
    ("switch", Kind::Switch),
    ("case", Kind::Case),
    ("default", Kind::Default),
    ("while", Kind::While),
    ("do", Kind::Do),
    ("for", Kind::For),
    ("goto", Kind::Goto),
    ("break", Kind::Break),
    ("continue", Kind::Continue),
    ("return", Kind::Return),
    ("sizeof", Kind::SizeOf),
    ("inline", Kind::Inline),
    ("__inline", Kind::Inline),
    ("__inline__", Kind::Inline),
    ("__forceinline", Kind::Inline),
    ("_Thread_local", Kind::ThreadLocal),
    ("__thread", Kind::ThreadLocal),
    ("typeof", Kind::TypeOf),
    ("__typeof", Kind::TypeOf),
    ("__typeof__", Kind::TypeOf),
    ("typeof_unqual", Kind::TypeOf),
    ("__typeof_unqual", Kind::TypeOf),
    ("__typeof_unqual__", Kind::TypeOf),
    ("_Alignof", Kind::AlignOf),
    ("__alignof", Kind::AlignOf),
    ("__alignof__", Kind::AlignOf),
    ("__ALIGNOF__", Kind::AlignOf),
    ("_Generic", Kind::Generic),
    ("_Static_assert", Kind::StaticAssert),
    ("asm", Kind::Assembly),
    ("__asm", Kind::Assembly),
    ("__asm__", Kind::Assembly),
    ("__builtin_va_arg", Kind::VaArg),
    ("__builtin_offsetof", Kind::OffsetOf),
    ("__builtin_types_compatible_p", Kind::TypesCompatible),
    ("__attribute__", Kind::Annotation(Annotation::Attribute)),
    ("__attribute", Kind::Annotation(Annotation::Attribute)),
    ("_Alignas", Kind::Annotation(Annotation::AlignAs)),
    ("_Noreturn", Kind::Annotation(Annotation::NoReturn)),
    ("__label__", Kind::Annotation(Annotation::LocalLabels)),
    ("__extension__", IGNORED),
    ("__CPROVER_requires", Kind::Annotation(Annotation::Contract(ClauseKind::Requires))),
    ("__CPROVER_ensures", Kind::Annotation(Annotation::Contract(ClauseKind::Ensures))),
    ("__CPROVER_assigns", Kind::Annotation(Annotation::Contract(ClauseKind::Assigns))),
    ("__CPROVER_frees", Kind::Annotation(Annotation::Contract(ClauseKind::Frees))),
    ("__CPROVER_loop_invariant", Kind::Annotation(Annotation::Contract(ClauseKind::LoopInvariant))),
    ("__CPROVER_decreases", Kind::Annotation(Annotation::Contract(ClauseKind::Decreases))),
    // Vendor extensions of the Keil, IAR, TI and Microsoft compilers.
    ("__align", Kind::Annotation(Annotation::AlignAs)),
    ("__packed", Kind::Annotation(Annotation::Packed)),
    ("__noreturn", Kind::Annotation(Annotation::NoReturn)),
    ("__weak", Kind::Annotation(Annotation::Weak)),
    ("__big_endian", Kind::Annotation(Annotation::Unsupported)),
    ("__little_endian", Kind::Annotation(Annotation::Unsupported)),
    ("__arm", IGNORED),
    ("__cdecl", IGNORED),
    ("__cregister", IGNORED),
    ("__eeprom", IGNORED),
    ("__far", IGNORED),
    ("__fiq", IGNORED),
    ("__flash", IGNORED),
    ("__huge", IGNORED),
    ("__interrupt", IGNORED),
    ("__interwork", IGNORED),
    ("__intrinsic", IGNORED),
    ("__irq", IGNORED),
    ("__monitor", IGNORED),
    ("__near", IGNORED),
    ("__nested", IGNORED),
    ("__no_init", IGNORED),
    ("__nounwind", IGNORED),
    ("__persistent", IGNORED),
    ("__pure", IGNORED),
    ("__ramfunc", IGNORED),
    ("__root", IGNORED),
    ("__softfp", IGNORED),
    ("__stackless", IGNORED),
    ("__stdcall", IGNORED),
    ("__task", IGNORED),
    ("__thumb", IGNORED),
    ("__tiny", IGNORED),
    ("__unaligned", IGNORED),
    ("__value_in_regs", IGNORED),
    ("__at", IGNORED_WITH_ARGUMENTS),
    ("__declspec", IGNORED_WITH_ARGUMENTS),
    ("__svc", IGNORED_WITH_ARGUMENTS),
    ("__swi", IGNORED_WITH_ARGUMENTS),
];

/// Attributes that change the semantics of a program in ways that the syntax tree does not represent.
pub const UNSUPPORTED_ATTRIBUTES: &str = "alias cleanup constructor destructor ifunc ms_struct scalar_storage_order transparent_union \
    vector_size weakref";

const OTHER_KNOWN_ATTRIBUTES: &str = "aligned always_inline cold const deprecated fallthrough format format_arg hot malloc may_alias \
    mode naked noinline nonnull noreturn nothrow packed pure returns_nonnull section sentinel unused used visibility \
    warn_unused_result weak";

pub fn is_known_attribute(name: &str) -> bool {
    UNSUPPORTED_ATTRIBUTES
        .split(' ')
        .chain(OTHER_KNOWN_ATTRIBUTES.split(' '))
        .any(|attribute| attribute == name.trim_matches('_'))
}
