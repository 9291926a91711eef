//! Digests of the functions, objects and types of a program. A digest is independent of the numeric ids, which change when
//! any earlier code changes: the entities that it refers to are listed beside it.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use fencepost_grammar::{Diagnostic, FileId, Span};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use sha2::{Digest, Sha256};

use crate::ir::*;

/// A part of a program that is identified by an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Entity {
    Function(FunctionId),
    Global(GlobalId),
    Type(TypeId),
    File(FileId),
}

/// The content of an entity.
pub struct Summary {
    pub digest: [u8; 32],
    /// In order of first occurrence. `digest` includes each reference as an index into this list.
    pub references: Vec<Entity>,
    pub anchors: Vec<Anchor>,
}

/// A range of source text that is part of a digest, while its line numbers are not.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub span: Span,
    pub first_line: u32,
    pub last_line: u32,
}

pub struct SummaryBuilder<'p> {
    program: &'p Program,
    buffer: ByteBuffer,
    references: IndexSet<Entity, FxBuildHasher>,
    anchors: Vec<Anchor>,
    /// The span of the function whose body is being added. Its text has been added.
    enclosing_span: Option<Span>,
    /// The files whose whole text has been added.
    added_files: Vec<FileId>,
    /// Whether files, locations and source text are added.
    includes_source: bool,
}

impl<'p> SummaryBuilder<'p> {
    pub fn new(program: &'p Program) -> Self {
        let (buffer, references, anchors, added_files) = Default::default();
        Self { program, buffer, references, anchors, enclosing_span: None, added_files, includes_source: true }
    }

    pub fn new_without_source(program: &'p Program) -> Self {
        Self { includes_source: false, ..Self::new(program) }
    }

    /// Adds the content of `entity`.
    pub fn add_entity(&mut self, entity: Entity) {
        let program = self.program;
        self.add_plain(&std::mem::discriminant(&entity));
        match entity {
            Entity::Function(id) => self.add(program.function(id)),
            Entity::Global(id) => self.add(program.global(id)),
            Entity::Type(ty) => self.add(&program.types[ty]),
            Entity::File(_) => {}
        }
    }

    pub fn add(&mut self, value: &(impl Fingerprint + ?Sized)) {
        value.add_to(self);
    }

    /// Adds `value`, which must contain no span and no id of an [`Entity`].
    pub fn add_plain(&mut self, value: &(impl Hash + ?Sized)) {
        value.hash(&mut self.buffer);
    }

    /// As [`Self::add_plain`], for a type that doesn't implement `Hash`.
    pub fn add_debug(&mut self, value: &impl Debug) {
        self.add_plain(&format!("{value:?}"));
    }

    pub fn add_reference(&mut self, entity: Entity) {
        if !self.includes_source && matches!(entity, Entity::File(_)) {
            return;
        }
        let index = self.references.insert_full(entity).0;
        self.add_plain(&(index as u32));
    }

    /// Adds `span` as an anchor: its columns, and the whole lines that it covers, which a message may quote.
    fn add_lines(&mut self, span: Span) {
        if !self.includes_source {
            return;
        }
        let sources = &self.program.sources;
        let [(first_line, column), (last_line, end_column)] =
            [span.start, span.end].map(|offset| sources.position(span.file, offset));
        self.add(&span.file);
        self.add_plain(&(column, last_line - first_line, end_column));
        let start = sources.line(span.file, span.start).1.min(span.start);
        self.add_plain(sources.text(Span { start, ..span }));
        self.add_plain(&sources.line_text(span.file, last_line));
        self.anchors.push(Anchor { span, first_line, last_line });
    }

    pub fn build_summary(self) -> Summary {
        let Self { buffer, references, anchors, .. } = self;
        Summary { digest: Sha256::digest(buffer.0).into(), references: Vec::from_iter(references), anchors }
    }
}

/// Collects the bytes that `Hash` writes.
#[derive(Default)]
struct ByteBuffer(Vec<u8>);

impl Hasher for ByteBuffer {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the buffer is hashed with SHA-256")
    }
}

pub trait Fingerprint {
    fn add_to(&self, builder: &mut SummaryBuilder);
}

/// Implements [`Fingerprint`] for each type by the method `$add` of the builder.
macro_rules! impl_for_leaves {
    ($add:ident: $($ty:ty),*) => {$(
        impl Fingerprint for $ty {
            fn add_to(&self, builder: &mut SummaryBuilder) {
                builder.$add(self);
            }
        }
    )*};
}

/// Implements [`Fingerprint`] for each id type as a reference to an [`Entity`].
macro_rules! impl_for_ids {
    ($($ty:ident => $variant:ident),*) => {$(
        impl Fingerprint for $ty {
            fn add_to(&self, builder: &mut SummaryBuilder) {
                builder.add_reference(Entity::$variant(*self));
            }
        }
    )*};
}

/// Implements [`Fingerprint`] for each struct. All fields must be listed.
macro_rules! impl_for_structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Fingerprint for $ty {
            fn add_to(&self, builder: &mut SummaryBuilder) {
                let Self { $($field),* } = self;
                $(builder.add($field);)*
            }
        }
    )*};
}

/// Implements [`Fingerprint`] for each enum. All variants and their fields must be listed.
macro_rules! impl_for_enums {
    ($($ty:ident { $($variant:ident $(($($element:ident),*))? $({ $($field:ident),* })?),* $(,)? })*) => {$(
        impl Fingerprint for $ty {
            fn add_to(&self, builder: &mut SummaryBuilder) {
                builder.add_plain(&std::mem::discriminant(self));
                match self {$(
                    Self::$variant $(($($element),*))? $({ $($field),* })? => {
                        $($(builder.add($element);)*)?
                        $($(builder.add($field);)*)?
                    }
                )*}
            }
        }
    )*};
}

impl_for_leaves!(add_plain: bool, u8, u32, u64, usize, i64, i128, &str, String, (String, i128), std::ops::Range<u64>);
impl_for_leaves!(add_plain: ExprId, LocalId, Comparison, Connective, UnaryOp, BinaryOp);
impl_for_leaves!(add_plain: fencepost_solver::domain::IntKind, fencepost_solver::domain::FloatKind);
impl_for_leaves!(add_debug: AssignForm, AssertionHandler, fencepost_report::Cause);
impl_for_ids!(FunctionId => Function, GlobalId => Global, TypeId => Type, FileId => File);

impl_for_structs! {
    Global { name, ty, span, scope, unit, is_static, is_weak, initial_values }
    InitialValue { offset, width, value }
    AddressMacro { address, pointee, is_lvalue }
    Doubt { cause, diagnostic }
    Local { name, ty, span, scope, in_memory, declared_length, is_restrict, padding }
    Statement { span, kind }
    Case { low, high, span, label }
    QualifiedType { ty, is_const, is_volatile, is_atomic }
    Signature { result, parameters, is_variadic, is_prototyped }
    Record { spelling, is_union, is_complete, fields, size, align }
    Field { name, ty, offset, width }
    Enum { spelling, underlying, enumerators }
}

impl_for_enums! {
    AssertionRole { Assumption(span), Property }
    Scope { File, Function(id), Literal }
    Constant { Int(value), Float(ordinal), Address(id, offset), Function(id) }
    Body { Missing, Refused(reason), Defined(definition) }
    StatementKind {
        Eval(expr), Declare { local, zeroed }, Branch { decision, otherwise }, Jump(label),
        Switch { value, cases, default }, Return(value),
    }
    ExprKind {
        Local(id), Global(id), Deref(pointer), Field(base, index), Index(base, index),
        Compare(comparison, left, right), NonZero(operand), Not(operand), Logic(connective, operands),
        Decision(predicate), Int(value), Float(ordinal), Function(id), Load { place, volatile }, Address(place),
        Decay(place), Convert { operand, explicit }, Unary(operator, operand), Binary(operator, left, right),
        Offset { pointer, index, subtract }, Distance(left, right), Assign { place, value, volatile, form }, Current,
        Choose(decision, then, otherwise), Sequence(left, right), Call { callee, arguments, result },
        Block(statements, value), Assert(predicate), Silent(operand), Asm(outputs),
    }
    Type {
        Void, Bool, Int(kind, name), Enum(id), Float(kind, name), Opaque { size, name }, Pointer(pointee),
        Array(element, length), Record(id), Function(signature),
    }
}

impl Fingerprint for Function {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        let Self { name, ty, parameter_names, span, unit, is_static, is_weak, no_return, body } = self;
        builder.add_plain(&(name, parameter_names, is_static, is_weak, no_return));
        builder.add(ty);
        builder.add(unit);
        builder.add_lines(*span);
        builder.enclosing_span = Some(*span);
        builder.add(body);
        builder.enclosing_span = None;
    }
}

impl Fingerprint for Definition {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        let Self {
            locals,
            parameter_count,
            variadic_types,
            statements,
            expr_count,
            depth,
            preconditions,
            doubt,
            is_built_in,
            // Derived from `statements`.
            cfg: _,
        } = self;
        builder.add_plain(&(parameter_count, expr_count, depth, is_built_in));
        builder.add(locals);
        builder.add(variadic_types);
        builder.add(statements);
        builder.add(preconditions);
        builder.add(doubt);
    }
}

impl Fingerprint for Expr {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        let Self { id, ty, span, is_verbatim, kind } = self;
        builder.add_plain(&(id, is_verbatim));
        builder.add(ty);
        builder.add(span);
        builder.add(kind);
        builder.add(&builder.program.weak_assertions.get(span).copied());
        if let ExprKind::Assert(_) = kind {
            let program = builder.program;
            builder.add(program.assertion_handlers.get(span).unwrap_or(&None));
            builder.add(&program.assertion_roles.get(span).copied());
        }
        // A suite identifies the operands of inline assembly by their absolute offsets.
        if let (ExprKind::Asm(outputs), true) = (kind, builder.includes_source) {
            outputs.iter().for_each(|output| builder.add(&output.span.start));
        }
    }
}

impl Fingerprint for Span {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        if !builder.includes_source {
            return;
        }
        let is_enclosed = builder.enclosing_span.map(|enclosing_span| enclosing_span.contains(*self));
        builder.add(&is_enclosed);
        match builder.enclosing_span {
            Some(Span { start, .. }) if is_enclosed == Some(true) => {
                builder.add_plain(&(self.start - start, self.end - start));
            }
            // The code is in a file that the body includes, or is a precondition. The text around it may be read too.
            Some(_) => {
                builder.add(&self.file);
                builder.add_plain(&(self.start, self.end));
                if !builder.added_files.contains(&self.file) {
                    builder.added_files.push(self.file);
                    let end = builder.program.sources.bytes(self.file).len() as u32;
                    builder.add_lines(Span { file: self.file, start: 0, end });
                }
            }
            None => builder.add_lines(*self),
        }
    }
}

impl Fingerprint for Diagnostic {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        let Self { span, message } = self;
        builder.add_lines(*span);
        builder.add(message);
    }
}

impl Fingerprint for RecordId {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        builder.add(builder.program.types.get_record(*self));
    }
}

impl Fingerprint for EnumId {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        builder.add(builder.program.types.get_enum(*self));
    }
}

impl<T: Fingerprint> Fingerprint for Box<T> {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        builder.add(&**self);
    }
}

impl<T: Fingerprint> Fingerprint for Option<T> {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        builder.add(self.as_slice());
    }
}

impl<T: Fingerprint> Fingerprint for Vec<T> {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        builder.add(self.as_slice());
    }
}

impl<T: Fingerprint> Fingerprint for [T] {
    fn add_to(&self, builder: &mut SummaryBuilder) {
        builder.add_plain(&(self.len() as u32));
        self.iter().for_each(|element| builder.add(element));
    }
}
