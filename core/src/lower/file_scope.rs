//! Lists the names that a translation unit declares at file scope, which determine whether a compiler accepts it, alone
//! or together with other units.

use fencepost_grammar::ast::{BaseType, Declarator, Item, Member, Name, Specifiers, Storage};
use fencepost_grammar::{Diagnostic, TranslationUnitAst};
use rustc_hash::FxHashSet;

use super::outline::{defines_tag, get_item_span, is_declaration_only};
use crate::ir::{DeclarationKind, FileScopeDeclaration};

pub fn list_declarations(unit: &TranslationUnitAst) -> Vec<FileScopeDeclaration> {
    let mut declarations = Vec::new();
    for &item in &unit.items {
        let file = get_item_span(item).file;
        let mut add_declaration = |name: Name, kind, is_definition, type_spans| {
            declarations.push(FileScopeDeclaration { name: name.text.into(), kind, file, is_definition, type_spans });
        };
        let Some(specifiers) = get_specifiers(item) else { continue };
        visit_type_definitions(specifiers, &mut |name, kind| add_declaration(name, kind, true, None));
        let kind = match specifiers.storage {
            Some(Storage::Typedef) => DeclarationKind::Type,
            Some(Storage::Static) => DeclarationKind::Static,
            _ if specifiers.is_constexpr => DeclarationKind::Static,
            _ => DeclarationKind::External,
        };
        let mut add_declarator = |declarator: &Declarator, is_definition| {
            if let Some(name) = declarator.name {
                add_declaration(name, kind, is_definition, Some([specifiers.span, declarator.span]));
            }
        };
        match item {
            Item::Function(function) => add_declarator(&function.declarator, true),
            Item::Declaration(declaration) => {
                for item in declaration.declarators {
                    let is_definition = match kind {
                        DeclarationKind::Type => defines_tag(specifiers),
                        _ => !is_declaration_only(declaration, item),
                    };
                    add_declarator(&item.declarator, is_definition);
                }
            }
            _ => {}
        }
    }
    declarations
}

/// Returns an error for the first enumerator that `unit` declares twice at file scope, which C23 allows in a repeated
/// definition of a tag.
pub fn find_redeclared_enumerator(unit: &TranslationUnitAst) -> Option<Diagnostic> {
    let (mut seen_symbols, mut redeclared_name) = (FxHashSet::default(), None);
    for specifiers in unit.items.iter().filter_map(|&item| get_specifiers(item)) {
        let mut has_tag = false;
        visit_type_definitions(specifiers, &mut |name, kind| {
            if kind == DeclarationKind::Tag {
                has_tag = true;
            } else if !seen_symbols.insert(name.symbol) && !(has_tag && unit.standard_version.is_c23()) {
                redeclared_name.get_or_insert(name);
            }
        });
    }
    redeclared_name.map(|name| Diagnostic { span: name.span, message: format!("`{}` is declared twice", name.text) })
}

fn get_specifiers(item: Item<'_>) -> Option<&Specifiers<'_>> {
    match item {
        Item::Declaration(declaration) => Some(&declaration.specifiers),
        Item::Function(function) => Some(&function.specifiers),
        _ => None,
    }
}

/// Calls `visit` for each tag and each enumerator that `specifiers` define, including those inside members.
fn visit_type_definitions<'a>(specifiers: &Specifiers<'a>, visit: &mut impl FnMut(Name<'a>, DeclarationKind)) {
    match specifiers.base {
        _ if !defines_tag(specifiers) => {}
        BaseType::Record(record) => {
            record.tag.into_iter().for_each(|tag| visit(tag, DeclarationKind::Tag));
            for member in record.members.into_iter().flatten() {
                if let Member::Fields { specifiers, .. } = member {
                    visit_type_definitions(specifiers, visit);
                }
            }
        }
        BaseType::Enum(enumeration) => {
            enumeration.tag.into_iter().for_each(|tag| visit(tag, DeclarationKind::Tag));
            for enumerator in enumeration.enumerators.into_iter().flatten() {
                visit(enumerator.name, DeclarationKind::Type);
            }
        }
        _ => {}
    }
}
