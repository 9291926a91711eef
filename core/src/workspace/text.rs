//! Classifies and decodes input files, and locates errors in those that are not C sources.

use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use crate::report::{Location, Message};

/// The maximum size of a decoded source file or header, in bytes.
pub const MAX_SOURCE_SIZE: usize = fencepost_grammar::limits::MAX_FILE_SIZE;

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
const UTF16_LE_BOM: &[u8] = b"\xFF\xFE";
const UTF16_BE_BOM: &[u8] = b"\xFE\xFF";

/// A character encoding. It is parsed from a WHATWG label, such as `shift_jis`, or from `cp932`.
#[derive(Clone, Copy, Debug)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Encoding {
    /// Converts `bytes` from this encoding to UTF-8, without a byte-order mark. A UTF-16 byte-order mark takes precedence.
    // This is separate from `decode_text` so that the WebAssembly module does not link the tables of legacy encodings.
    pub fn decode_text(self, bytes: &[u8]) -> Vec<u8> {
        let text = decode_utf16(bytes).unwrap_or_else(|| {
            self.0.decode_with_bom_removal(bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes)).0.into_owned()
        });
        text.into_bytes()
    }

    /// Returns the name by which iconv, and so gcc, knows this encoding.
    pub fn get_iconv_name(self) -> &'static str {
        match self.0.name() {
            // iconv's `Shift_JIS` maps the backslash to a yen sign.
            "Shift_JIS" => "CP932",
            "EUC-KR" => "CP949",
            name => name,
        }
    }
}

impl FromStr for Encoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        let label = if label.eq_ignore_ascii_case("cp932") { "shift_jis" } else { label };
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
            .map(Self)
            .ok_or_else(|| format!("unknown encoding `{label}`; try shift_jis, gbk, euc-kr or windows-1252"))
    }
}

/// Returns whether `path` names a C source file, which a front end compiles as a translation unit.
pub fn is_c_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("c"))
}

/// Removes the byte-order mark from `bytes`, and converts them to UTF-8 if it indicates UTF-16. Other bytes are not
/// validated, since the lexer accepts Latin-1 in comments.
pub fn decode_text(mut bytes: Vec<u8>) -> Vec<u8> {
    if let Some(text) = decode_utf16(&bytes) {
        return text.into_bytes();
    }
    if bytes.starts_with(UTF8_BOM) {
        bytes.drain(..UTF8_BOM.len());
    }
    bytes
}

/// Returns `None` unless `bytes` start with a UTF-16 byte-order mark.
fn decode_utf16(bytes: &[u8]) -> Option<String> {
    (bytes.strip_prefix(UTF16_LE_BOM).map(String::from_utf16le_lossy))
        .or_else(|| bytes.strip_prefix(UTF16_BE_BOM).map(String::from_utf16be_lossy))
}

/// Returns whether `bytes` start with a UTF-8 or UTF-16 byte-order mark.
pub fn has_byte_order_mark(bytes: &[u8]) -> bool {
    [UTF8_BOM, UTF16_LE_BOM, UTF16_BE_BOM].iter().any(|mark| bytes.starts_with(mark))
}

/// Returns `bytes`, the contents of the file at `path`, as a string. If they are not UTF-8, the error is located at the
/// first invalid byte and ends with `advice`.
pub fn validate_utf8(path: &str, bytes: Vec<u8>, advice: &str) -> Result<String, Message> {
    String::from_utf8(bytes).map_err(|error| {
        let content = String::from_utf8_lossy(error.as_bytes());
        let offset = error.utf8_error().valid_up_to();
        create_located_message(path, &content, offset..offset, format!("this is not UTF-8 text; {advice}"))
    })
}

/// Returns a message that is located at the byte range `span` of `content`, the text of the file at `path`.
pub(super) fn create_located_message(path: &str, content: &str, span: Range<usize>, text: String) -> Message {
    let get_line_and_column = |offset: usize| {
        let prefix = &content[..content.floor_char_boundary(offset)];
        let last_line = prefix.rsplit('\n').next().unwrap_or_default();
        (prefix.matches('\n').count() as u32 + 1, last_line.chars().count() as u32 + 1)
    };
    let (line, column) = get_line_and_column(span.start);
    let (end_line, end_column) = get_line_and_column(span.end);
    let location = Location { file: path.into(), line, column, end_line, end_column };
    Message { text, location: Some(location), excerpt: content.lines().nth(line as usize - 1).map(String::from) }
}
