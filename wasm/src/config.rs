//! Reads and edits the text of `fencepost.toml`.

use fencepost_core::report::Message;
use fencepost_core::workspace::Config;
use serde_json::{Value as Json, json};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

/// Returns the `ConfigSettings` of `text`, the contents of the file at `path`.
pub fn read_settings(path: String, text: String) -> Result<Json, Message> {
    let config = Config::parse(path, text)?;
    let (compiler, paths) = (config.get_compiler_settings(), config.get_source_paths());
    Ok(json!({
        "build": config.create_build(Vec::new()),
        "options": config.create_filtered_options(&|_| true),
        "include": compiler.include,
        "defines": compiler.defines,
        "encoding": config.get_encoding_label(),
        "has_sources": !paths.paths.is_empty() || paths.compile_commands.is_some(),
    }))
}

/// Returns `text` with each key path of `changes` set to its value, or removed if that is null. Comments and the layout
/// of the other keys are preserved.
pub fn edit_keys(text: &str, changes: &[(Vec<String>, Json)]) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    for (path, value) in changes {
        set_key(document.as_table_mut(), path, convert_value(value)).ok_or_else(|| {
            format!("the key path `{}` is empty or contains a key that is not a table", path.join("."))
        })?;
    }
    Ok(document.to_string())
}

/// Sets `path` in `table` to `value`. If `value` is `None`, removes the key and each table that becomes empty.
fn set_key(table: &mut dyn TableLike, path: &[String], value: Option<Value>) -> Option<()> {
    let (key, subpath) = path.split_first()?;
    match (subpath, value, table.get_mut(key)) {
        (_, None, None) => {}
        ([], None, Some(_)) => drop(table.remove(key)),
        ([], Some(mut value), Some(Item::Value(old_value))) => {
            *value.decor_mut() = old_value.decor().clone();
            *old_value = value;
        }
        ([], Some(value), _) => drop(table.insert(key, Item::Value(value))),
        (_, value, Some(item)) => {
            let child = item.as_table_like_mut()?;
            set_key(child, subpath, value)?;
            if child.is_empty() {
                table.remove(key);
            }
        }
        (_, value, None) => {
            let mut child = Table::new();
            child.set_implicit(true);
            set_key(&mut child, subpath, value)?;
            table.insert(key, Item::Table(child));
        }
    }
    Some(())
}

/// Returns `None` for null and for an object, since tables are addressed by key paths.
fn convert_value(value: &Json) -> Option<Value> {
    match value {
        Json::Bool(value) => Some((*value).into()),
        Json::Number(number) => number.as_i64().map(Value::from).or_else(|| number.as_f64().map(Value::from)),
        Json::String(text) => Some(text.into()),
        Json::Array(items) => Some(items.iter().filter_map(convert_value).collect()),
        Json::Null | Json::Object(_) => None,
    }
}
