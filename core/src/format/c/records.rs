//! Defines the structs and unions of the instrumented copy, with exactly the layout that they have in the source.

use std::fmt::{self, Write};

use rustc_hash::FxHashSet;

use super::scope::NamingScope;
use crate::ir::{Record, Type, TypeId};
use crate::target::{DataModel, Layout, Member};

/// Declares and defines every record in `scope.records`, and the records that those contain.
pub(super) fn write_records(out: &mut String, scope: &NamingScope) -> fmt::Result {
    let (mut definitions, mut defined_types, mut record_index) = (String::new(), FxHashSet::default(), 0);
    let get_record = |index| scope.records.borrow().get_index(index).copied();
    while let Some(ty) = get_record(record_index) {
        writeln!(out, "{};", scope.format_declaration(ty, ""))?;
        define_record(&mut definitions, scope, ty, &mut defined_types)?;
        record_index += 1;
    }
    write!(out, "\n{definitions}")
}

/// Defines the record in `ty`, after the records that must be complete for its definition. Skips those in
/// `defined_types`.
fn define_record(
    out: &mut String,
    scope: &NamingScope,
    ty: TypeId,
    defined_types: &mut FxHashSet<TypeId>,
) -> fmt::Result {
    let types = &scope.program.types;
    match &types[ty] {
        Type::Array(element, _) => define_record(out, scope, *element, defined_types),
        Type::Pointer(pointee) if matches!(types[pointee.ty], Type::Array(..)) => {
            define_record(out, scope, pointee.ty, defined_types)
        }
        Type::Record(id) if defined_types.insert(ty) => {
            let record = types.get_record(*id);
            record.fields.iter().try_for_each(|field| define_record(out, scope, field.ty.ty, defined_types))?;
            writeln!(out, "{} {};\n", scope.format_declaration(ty, ""), format_record_body(scope, record, 1, &mut 0))
        }
        _ => Ok(()),
    }
}

/// Returns the braced member list of `record`. If its layout is not the natural one, the record is packed and
/// explicitly padded.
fn format_record_body(scope: &NamingScope, record: &Record, depth: usize, padding_count: &mut u32) -> String {
    let (types, data_model) = (&scope.program.types, scope.program.data_model);
    // A compiler gets the flags of `data_model`, but CBMC has no `-fpack-struct`.
    let has_natural_layout = [data_model, data_model.target.into()]
        .into_iter()
        .all(|data_model| has_natural_layout(scope, record, data_model));
    let (mut members, mut end) = (Vec::new(), 0);
    for field in &record.fields {
        if !has_natural_layout && !record.is_union {
            add_padding(&mut members, end, field.offset, padding_count);
        }
        let ty = field.ty.ty;
        members.push(match (&field.name, field.width, types.as_record(ty)) {
            (None, _, Some(inner)) => {
                format!(
                    "{} {}",
                    if inner.is_union { "union" } else { "struct" },
                    format_record_body(scope, inner, depth + 1, padding_count)
                )
            }
            (name, Some(width), _) => {
                format!("{} : {width}", scope.format_declaration(ty, name.as_deref().unwrap_or("")))
            }
            (name, None, _) => scope.format_declaration(ty, name.as_deref().unwrap_or("")),
        });
        end = field.offset + field.width.map_or(types.get_size(ty) * 8, u64::from);
    }
    if !has_natural_layout {
        add_padding(&mut members, if record.is_union { 0 } else { end }, record.size * 8, padding_count);
    }
    let members: String = members.iter().map(|member| format!("{}{member};\n", "    ".repeat(depth))).collect();
    let attributes =
        if has_natural_layout { String::new() } else { format!(" __attribute__((packed, aligned({})))", record.align) };
    format!("{{\n{members}{}}}{attributes}", "    ".repeat(depth - 1))
}

/// Appends padding to `members` for the bit range `start..end`. `padding_count` numbers the padding arrays.
fn add_padding(members: &mut Vec<String>, start: u64, end: u64, padding_count: &mut u32) {
    let first_byte = start.next_multiple_of(8).min(end);
    let byte_count = (end - first_byte) / 8;
    let format_padding_bits = |count: u64| (count > 0).then(|| format!("unsigned char : {count}"));
    members.extend(format_padding_bits(first_byte.saturating_sub(start)));
    if byte_count > 0 {
        *padding_count += 1;
        members.push(format!("unsigned char padding_{padding_count}[{byte_count}]"));
    }
    members.extend(format_padding_bits((end - first_byte) % 8));
}

/// Returns whether the layout rules of `data_model` produce the offsets, size and alignment of `record`.
fn has_natural_layout(scope: &NamingScope, record: &Record, data_model: DataModel) -> bool {
    let (types, target) = (&scope.program.types, scope.program.target);
    let mut layout = Layout::new(data_model, record.is_union, None);
    let has_natural_offsets = record.fields.iter().all(|field| {
        let (size, align) = (types.get_size(field.ty.ty), target.alignment(types, field.ty.ty));
        layout.place(Member { size, align, requested: None, packed: false, width: field.width, named: true })
            == field.offset
    });
    !record.is_complete || has_natural_offsets && layout.finish(None) == (record.size, record.align)
}
