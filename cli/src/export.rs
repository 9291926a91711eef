//! Supplies the C exports with the command line, and with the source files before decoding.

use std::fs;

use fencepost_core::format::{ExportOptions, SourceStore};
use fencepost_core::workspace::{Encoding, decode_text};

use crate::files::read_lossy_text;

/// The parts of [`ExportOptions`] that come from this process.
#[derive(Debug)]
pub struct ExportContext {
    command_line: String,
    encoding: Option<Encoding>,
}

impl ExportContext {
    /// `encoding` is that of the sources.
    pub fn new(encoding: Option<Encoding>) -> Self {
        let mut arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        let mut command_line = String::from("fencepost");
        while let Some(argument) = arguments.next() {
            // The output must not depend on the number of threads, or on the cache.
            if ["--jobs", "-j", "--cache-dir"].contains(&argument.as_str()) {
                arguments.next();
            } else if !["--jobs=", "-j", "--cache-dir=", "--no-cache"].iter().any(|prefix| argument.starts_with(prefix))
            {
                command_line = format!("{command_line} {}", shlex::try_quote(&argument).unwrap_or_default());
            }
        }
        Self { command_line, encoding }
    }

    pub fn create_options(&self, flash_size: Option<u64>) -> ExportOptions<'_> {
        let encoding = self.encoding.map(Encoding::get_iconv_name);
        ExportOptions { refresh_command: &self.command_line, flash_size, encoding, store: Some(self) }
    }
}

impl SourceStore for ExportContext {
    fn read_stored_file(&self, path: &str, text: &[u8]) -> Option<Vec<u8>> {
        // A pipe can be read only once.
        let bytes = fs::metadata(path).ok()?.is_file().then(|| fs::read(path).ok())??;
        let decoded = self.encoding.map_or_else(|| decode_text(bytes.clone()), |encoding| encoding.decode_text(&bytes));
        (decoded == text).then_some(bytes)
    }

    fn read_ceedling_project(&self) -> Option<String> {
        read_lossy_text(&crate::ceedling::find_project_file()?).ok()
    }
}

/// Parses a number of bytes, with an optional suffix `k` (1024) or `M`.
pub fn parse_byte_count(text: &str) -> Result<u64, String> {
    let text = text.to_ascii_lowercase();
    let text = text.trim_end_matches(['b', 'i']);
    let (digits, factor) = match (text.strip_suffix('k'), text.strip_suffix('m')) {
        (Some(digits), _) => (digits, 1 << 10),
        (_, Some(digits)) => (digits, 1 << 20),
        _ => (text, 1),
    };
    let byte_count = digits.trim().parse::<u64>().ok().and_then(|count| count.checked_mul(factor));
    byte_count.filter(|&count| count > 0).ok_or_else(|| "expected a size such as 65536, 256k or 1M".into())
}
