//! The value of `--output`.

use std::str::FromStr;

use fencepost_core::format::{FORMATS, Format};

/// A value of `--output`: `[FORMAT:]PATH`.
#[derive(Clone)]
pub struct Destination {
    pub format: Option<Format>,
    pub path: String,
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // On Windows, a single letter before the colon may be a drive letter.
        let is_drive = |name: &str, path: &str| cfg!(windows) && name.len() == 1 && path.starts_with(['\\', '/']);
        let (format, path) = match text.split_once(':') {
            Some((name, path)) if !is_drive(name, path) && !name.contains(['/', '.']) => {
                (Some(Format::named(name).ok_or_else(|| format!("the formats are {}", join_format_names()))?), path)
            }
            _ => (None, text),
        };
        if path.is_empty() { Err("the path is empty".into()) } else { Ok(Self { format, path: path.into() }) }
    }
}

pub fn join_format_names() -> String {
    Vec::from_iter(FORMATS.iter().map(|format| format.name)).join(", ")
}
