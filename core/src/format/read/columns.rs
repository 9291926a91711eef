//! Classifies each column of a table for one function: as an input, an expected value, test metadata or user-defined
//! data.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::{parse_text, parse_value};
use super::find_similar_keyword;
use crate::ir::{Body, Function, Program, Scope};
use crate::memory_model::NO_RETURN;

pub const INPUT_PREFIX: &str = "in:";
pub const OUTPUT_PREFIX: &str = "out:";
/// The title prefix that marks a column as user-defined, even if the rest of the title is reserved or names a variable.
pub const EXTRA_PREFIX: &str = "info:";
/// The title prefix of [`Column::Overflow`].
const OVERFLOW_PREFIX: &str = "overflow:";
/// The title of the `strict` column for a function that has a variable called `strict`.
pub const LONG_STRICT_TITLE: &str = "strict test";
/// The key in `Test::extra` of the column that lists a test's purposes.
pub const PURPOSE_KEY: &str = "purpose";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Column {
    Function,
    Id,
    Step,
    Name,
    Requirements,
    Note,
    Strict,
    Schema,
    Untitled,
    Input(String),
    Output(String),
    /// A 1-based part of the text that [`super::overflow`] describes.
    Overflow(usize),
    /// A user-defined column, with its title.
    Extra(String),
}

impl Column {
    /// Returns the column that `title` denotes for every function, if `title` is reserved or has a prefix.
    pub fn parse_title(title: &str) -> Option<Self> {
        let strip_prefix = |prefix: &str| {
            let (start, name) = title.split_at_checked(prefix.len())?;
            start.eq_ignore_ascii_case(prefix).then(|| name.trim().to_owned())
        };
        Some(match title.to_lowercase().as_str() {
            "function" => Self::Function,
            "test" | "id" => Self::Id,
            "step" => Self::Step,
            "name" => Self::Name,
            "requirement" | "requirements" => Self::Requirements,
            "note" | "notes" | "comment" | "comments" | "remarks" | "description" => Self::Note,
            "strict" | LONG_STRICT_TITLE => Self::Strict,
            "schema" => Self::Schema,
            PURPOSE_KEY => Self::Extra(PURPOSE_KEY.into()),
            name @ ("return" | NO_RETURN) => Self::Output(name.into()),
            _ => strip_prefix(INPUT_PREFIX)
                .map(Self::Input)
                .or_else(|| strip_prefix(OUTPUT_PREFIX).map(Self::Output))
                .or_else(|| strip_prefix(OVERFLOW_PREFIX)?.parse().ok().map(Self::Overflow))
                .or_else(|| strip_prefix(EXTRA_PREFIX).map(Self::Extra))?,
        })
    }

    /// Returns the title that fencepost writes for this column. The title of [`Self::Extra`] has no prefix.
    pub fn format_title(&self) -> String {
        match self {
            Self::Function => "function".into(),
            Self::Id => "test".into(),
            Self::Step => "step".into(),
            Self::Name => "name".into(),
            Self::Requirements => "requirements".into(),
            Self::Note => "note".into(),
            Self::Strict => "strict".into(),
            Self::Schema => "schema".into(),
            Self::Untitled => String::new(),
            Self::Input(name) => format!("{INPUT_PREFIX}{name}"),
            Self::Output(name) => format!("{OUTPUT_PREFIX}{name}"),
            Self::Overflow(number) => format!("{OVERFLOW_PREFIX}{number}"),
            Self::Extra(title) => title.clone(),
        }
    }
}

/// The kind of content in the cells of a column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Empty,
    Text,
    /// At least one cell could be the value of an input.
    Values,
}

/// The identifiers of a program that titles and cells may refer to. The lookup tables are built lazily, because the
/// many small files of an output directory don't need them.
pub struct Symbols<'a> {
    program: &'a Program,
    /// The names of globals, keyed by their lower-case form. `None` if several names differ only in case.
    globals_by_lower_case: OnceCell<FxHashMap<String, Option<&'a str>>>,
    /// The lower-case parameter names of all function definitions.
    parameters: OnceCell<FxHashSet<String>>,
    enumerators: OnceCell<FxHashMap<&'a str, i128>>,
}

impl<'a> Symbols<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (globals_by_lower_case, parameters, enumerators) = Default::default();
        Self { program, globals_by_lower_case, parameters, enumerators }
    }

    fn iter_globals(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.program.globals.iter().filter(|global| global.scope == Scope::File).map(|global| global.name.as_str())
    }

    /// Returns the name of the global that equals `name` ignoring case, or `Some(None)` if there are several.
    fn find_global_ignoring_case(&self, name: &str) -> Option<Option<&'a str>> {
        let index = self.globals_by_lower_case.get_or_init(|| {
            let mut index = FxHashMap::default();
            for name in self.iter_globals() {
                index
                    .entry(name.to_ascii_lowercase())
                    .or_insert(Some(name))
                    .take_if(|existing_name| *existing_name != name);
            }
            index
        });
        index.get(&name.to_ascii_lowercase()).copied()
    }

    fn has_parameter_ignoring_case(&self, name: &str) -> bool {
        let index = self.parameters.get_or_init(|| {
            let definitions = self.program.functions.iter().filter(|function| !matches!(function.body, Body::Missing));
            definitions.flat_map(|function| &function.parameter_names).map(|name| name.to_ascii_lowercase()).collect()
        });
        !name.is_empty() && index.contains(&name.to_ascii_lowercase())
    }

    /// Returns whether `root` is the name of a function and `suffix` starts an argument list.
    fn is_call(&self, root: &str, suffix: &str) -> bool {
        suffix.starts_with('(') && self.program.functions_named(root).next().is_some()
    }

    pub fn find_enumerator(&self, name: &str) -> Option<i128> {
        if !name.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return None;
        }
        let index = self.enumerators.get_or_init(|| {
            let enumerators = self.program.types.enums.iter().flat_map(|enumeration| &enumeration.enumerators);
            enumerators.rev().map(|(name, value)| (name.as_str(), *value)).collect()
        });
        index.get(name).copied()
    }

    /// Returns whether `title` names a reserved column or a variable of any function, as the cells of a header row do.
    pub fn is_recognised_title(&self, title: &str) -> bool {
        let (_, root, suffix) = split_lvalue(title);
        !title.contains([',', ';', '\t', '|'])
            && (Column::parse_title(title).is_some()
                || self.is_call(root, suffix)
                || self.is_symbol_address(title)
                || is_selector(suffix) && self.is_variable(root))
    }

    /// Returns whether `name` is that of a global or of any function's parameter, ignoring case.
    fn is_variable(&self, name: &str) -> bool {
        self.has_parameter_ignoring_case(name) || self.find_global_ignoring_case(name).is_some()
    }

    /// Returns whether `title` is `&` followed by the name of a global or a function.
    fn is_symbol_address(&self, title: &str) -> bool {
        title.strip_prefix('&').is_some_and(|name| {
            self.program.globals_named(name).next().is_some() || self.program.functions_named(name).next().is_some()
        })
    }

    pub fn classify_cell(&self, cell: &str) -> Content {
        if cell.is_empty() {
            return Content::Empty;
        }
        // `parse_value` fails only for a number that a spreadsheet's formatting has made ambiguous.
        let Ok(value) = parse_value(cell) else { return Content::Values };
        let literal = value.trim_start_matches(['-', '+']).to_ascii_lowercase();
        let is_value = literal.trim_end_matches(['u', 'l', 'f']).parse::<f64>().is_ok()
            || ["0x", "0b", "'"].iter().any(|prefix| literal.starts_with(prefix))
            || ["true", "false", "null"].contains(&literal.as_str())
            || self.program.macro_values.contains_key(&value)
            || self.program.address_macros.contains_key(&value)
            || value.strip_prefix('&').is_some_and(|lvalue| self.is_variable(split_lvalue(lvalue).1))
            || self.find_enumerator(&value).is_some();
        if is_value { Content::Values } else { Content::Text }
    }
}

/// The variables that the tests of one function can refer to.
#[derive(Clone, Copy)]
pub struct Namespace<'a> {
    pub symbols: &'a Symbols<'a>,
    /// `None` if the program doesn't define the function.
    pub function: Option<&'a Function>,
}

impl<'a> Namespace<'a> {
    fn iter_parameters(self) -> impl Iterator<Item = &'a str> {
        let names = self.function.into_iter().flat_map(|function| &function.parameter_names);
        names.map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn has_variable(self, name: &str) -> bool {
        self.iter_parameters().any(|parameter| parameter == name)
            || self.symbols.program.globals_named(name).any(|(_, global)| global.scope == Scope::File)
    }

    /// Returns the variable that equals `name` ignoring case, if there is exactly one.
    fn find_variable_ignoring_case(self, name: &str) -> Option<&'a str> {
        let global = self.symbols.find_global_ignoring_case(name);
        let mut parameters = self.iter_parameters().filter(|parameter| parameter.eq_ignore_ascii_case(name));
        match (parameters.next(), parameters.next(), global) {
            (None, _, global) => global?,
            (parameter, None, global) if global.is_none_or(|global| global == parameter) => parameter,
            _ => None,
        }
    }

    /// Returns the lvalue `name` with its root identifier in the letter case of its declaration.
    fn restore_case(self, name: &str) -> String {
        let (prefix, root, suffix) = split_lvalue(name);
        let root = match root {
            _ if self.has_variable(root) || self.symbols.is_call(root, suffix) => root,
            _ if root.eq_ignore_ascii_case("return") => "return",
            _ => self.find_variable_ignoring_case(root).unwrap_or(root),
        };
        [prefix, root, suffix].concat()
    }

    /// Returns the column that each of `titles` denotes. `contents` classifies each column's cells in the function's
    /// rows.
    pub fn classify_columns(self, titles: &[String], contents: &[Content]) -> Result<Vec<Column>, String> {
        let reserved: Vec<_> = titles.iter().map(|title| Column::parse_title(title)).collect();
        let has_schema = reserved.contains(&Some(Column::Schema));
        let prefixed_inputs: FxHashSet<_> = (reserved.iter().flatten())
            .filter_map(|column| if let Column::Input(name) = column { Some(self.restore_case(name)) } else { None })
            .collect();
        let is_strict_variable = self.has_variable("strict") && !has_schema && !prefixed_inputs.contains("strict");
        let is_strict_input = |title: &str| is_strict_variable && title == "strict";
        let has_strict = titles
            .iter()
            .zip(&reserved)
            .any(|(title, column)| *column == Some(Column::Strict) && !is_strict_input(title));
        // A reserved or unknown title can be intended as an input only in a table that fencepost has never written to.
        let has_no_markers = !has_schema && !has_strict && prefixed_inputs.is_empty();

        let mut columns = Vec::with_capacity(titles.len());
        for ((title, reserved), &content) in titles.iter().zip(reserved).zip(contents) {
            columns.push(match reserved {
                _ if title.is_empty() => Column::Untitled,
                _ if is_strict_input(title) => Column::Input(title.clone()),
                Some(Column::Input(name)) => Column::Input(self.restore_case(&name)),
                Some(Column::Output(name)) if !self.has_variable(title) => Column::Output(self.restore_case(&name)),
                Some(_) if has_no_markers && self.has_variable(title) => {
                    return Err(format!(
                        "`{title}` is both a variable and a column that describes a test; put `{INPUT_PREFIX}` before \
                         the name of each input"
                    ));
                }
                Some(column) => column,
                None => match self.classify_unprefixed_title(parse_text(title), content)? {
                    Column::Input(name) if content != Content::Values && prefixed_inputs.contains(&name) => {
                        Column::Extra(title.clone())
                    }
                    column => column,
                },
            });
        }
        let mut seen_columns = FxHashSet::default();
        for (title, column) in titles.iter().zip(&columns) {
            if !matches!(column, Column::Untitled | Column::Extra(_) | Column::Note) && !seen_columns.insert(column) {
                return Err(format!(
                    "the column `{title}` occurs twice; write `{OUTPUT_PREFIX}NAME` for an expected value"
                ));
            }
        }
        if has_no_markers {
            self.check_unknown_values(&columns, titles, contents)?;
        }
        Ok(columns)
    }

    /// Returns the column that `title` denotes, given that `title` has no prefix and is not reserved.
    pub fn classify_unprefixed_title(self, title: &str, content: Content) -> Result<Column, String> {
        let (prefix, root, suffix) = split_lvalue(title);
        let is_event =
            suffix.split('#').skip(1).any(|ordinal| ordinal.starts_with(|c: char| c.is_ascii_digit() || c == '['));
        let has_c_syntax = !title.contains(' ')
            && (prefix.contains('*') && !root.is_empty() || suffix.contains("::") || suffix.contains("->") || is_event);
        let is_variable =
            self.has_variable(root) || content != Content::Text && self.find_variable_ignoring_case(root).is_some();
        if is_variable && is_selector(suffix.trim_start())
            || has_c_syntax
            || prefix.contains('(') && suffix.contains("*)")
            || self.symbols.is_symbol_address(title)
            || root.starts_with("va_arg")
            || self.symbols.is_call(root, suffix)
        {
            return Ok(Column::Input(self.restore_case(title)));
        }
        if content == Content::Values && self.has_definition() {
            let iter_words = || title.split(|character| !is_identifier_character(character));
            let candidates = self.iter_parameters().chain(["return"]).chain(self.symbols.iter_globals());
            let similar_name = crate::spelling::find_closest_name(root, candidates)
                .filter(|_| !root.is_empty())
                .or_else(|| find_similar_keyword(root, &["step", "strict"]))
                .or_else(|| iter_words().find_map(|word| self.find_variable_ignoring_case(word)))
                .or_else(|| iter_words().any(|word| word.eq_ignore_ascii_case("return")).then_some("return"));
            if let Some(name) = similar_name {
                return Err(format_unknown_column(title, &format!("did you mean `{name}`?")));
            }
        }
        Ok(Column::Extra(title.into()))
    }

    fn has_definition(self) -> bool {
        self.function.is_some_and(|function| function.get_definition().is_some())
    }

    /// Rejects a user-defined column of values if a parameter has no column, or if its title suggests an expected value
    /// and `return` has no column.
    fn check_unknown_values(self, columns: &[Column], titles: &[String], contents: &[Content]) -> Result<(), String> {
        let roots: FxHashSet<_> = (columns.iter())
            .filter_map(|column| match column {
                Column::Input(name) | Column::Output(name) => Some(split_lvalue(name).1),
                _ => None,
            })
            .collect();
        let missing_parameter = self.iter_parameters().find(|parameter| !roots.contains(parameter));
        for ((column, title), &content) in columns.iter().zip(titles).zip(contents) {
            let is_unknown = matches!(column, Column::Extra(_)) && Column::parse_title(title).is_none();
            if !is_unknown || content != Content::Values || !self.has_definition() {
                continue;
            }
            let lower_case = title.to_lowercase();
            if ["expect", "result", "output"].iter().any(|word| lower_case.contains(word)) && !roots.contains("return")
            {
                return Err(format_unknown_column(title, &format!("did you mean `return` or `{OUTPUT_PREFIX}NAME`?")));
            } else if let Some(parameter) = missing_parameter {
                return Err(format_unknown_column(title, &format!("did you mean `{parameter}`, which has no column?")));
            }
        }
        Ok(())
    }
}

fn format_unknown_column(title: &str, suggestion: &str) -> String {
    format!(
        "the column `{title}` is not an input; {suggestion} If it is a user-defined column, \
         name it `{EXTRA_PREFIX}{title}`"
    )
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Returns whether `text` can follow the root identifier of an lvalue.
fn is_selector(text: &str) -> bool {
    text.is_empty() || text.starts_with("->") || text.len() > 1 && text.starts_with(['.', '[', ')', '#']) || text == ")"
}

/// Splits the lvalue `name` into the prefix, the first identifier and the suffix.
fn split_lvalue(name: &str) -> (&str, &str, &str) {
    let (prefix, lvalue) = name.split_at(name.len() - name.trim_start_matches(['*', '(']).len());
    let (root, suffix) = lvalue.split_at(lvalue.find(|c| !is_identifier_character(c)).unwrap_or(lvalue.len()));
    (prefix, root, suffix)
}
