//! Reads and decodes files, with a size limit for those that fencepost did not write.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use fencepost_core::workspace::{self, Encoding, MAX_SOURCE_SIZE, decode_text, validate_utf8};

use crate::error::{Result, create_file_error};

/// The initial capacity of a read buffer, in bytes. A typical file then needs one `read` call and no reallocation.
const INITIAL_BUFFER_SIZE: usize = 16 << 10;
/// The length of the longest byte-order mark, in bytes.
const MAX_BOM_LENGTH: u64 = 3;
/// The number of bytes after which reading a source stops. Even as UTF-16, this many exceed [`MAX_SOURCE_SIZE`] once decoded.
const MAX_ENCODED_SOURCE_SIZE: u64 = 2 * MAX_SOURCE_SIZE as u64 + 4;

/// Returns the decoded contents of the file at `path`. A byte-order mark overrides `encoding`. If the file has `max_size`
/// bytes or more, returns that many bytes undecoded, so that the caller's size check rejects them.
fn read_decoded(path: &Path, encoding: Option<Encoding>, max_size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(INITIAL_BUFFER_SIZE);
    File::open(path)?.take(max_size).read_to_end(&mut bytes)?;
    Ok(match encoding {
        _ if bytes.len() as u64 == max_size => bytes,
        Some(encoding) if !workspace::has_byte_order_mark(&bytes) => encoding.decode_text(&bytes),
        _ => decode_text(bytes),
    })
}

/// Returns the decoded contents of a header. Those of an oversized header are truncated to one byte more than
/// [`MAX_SOURCE_SIZE`], so that the preprocessor reports the error at the `#include`.
pub fn read_header(path: &Path, encoding: Option<Encoding>) -> io::Result<Vec<u8>> {
    let mut bytes = read_decoded(path, encoding, MAX_ENCODED_SOURCE_SIZE)?;
    bytes.truncate(MAX_SOURCE_SIZE + 1);
    Ok(bytes)
}

/// Returns the decoded contents of the file at `path`, or an error if they exceed [`MAX_SOURCE_SIZE`].
pub fn read_input(path: &Path, encoding: Option<Encoding>) -> Result<Vec<u8>> {
    let bytes = read_decoded(path, encoding, MAX_ENCODED_SOURCE_SIZE)
        .map_err(|cause| create_file_error("read", path, cause))?;
    if bytes.len() > MAX_SOURCE_SIZE {
        let cause = format!("it is larger than the limit of {} MiB", MAX_SOURCE_SIZE >> 20);
        return Err(create_file_error("read", path, cause));
    }
    Ok(bytes)
}

/// Reads a file that fencepost may have written, and that can therefore have any size. A pipe or a device is limited like
/// an input.
fn read_output(path: &Path, encoding: Option<Encoding>) -> Result<Vec<u8>> {
    if !path.is_file() {
        return read_input(path, encoding);
    }
    read_decoded(path, encoding, u64::MAX).map_err(|cause| create_file_error("read", path, cause))
}

/// Reads a configuration file, compilation database or response file, which must be Unicode text.
pub fn read_settings_text(path: &Path) -> Result<String> {
    validate_utf8(&path.display().to_string(), read_input(path, None)?, "save it as UTF-8")
}

/// Reads a file of tests, which must be Unicode text unless it has an `encoding`.
pub fn read_suite_text(path: &Path, encoding: Option<Encoding>) -> Result<String> {
    const ADVICE: &str = "save it as \"CSV UTF-8\", or specify its encoding, as in --tests-encoding windows-1252";
    validate_utf8(&path.display().to_string(), read_output(path, encoding)?, ADVICE)
}

/// Reads an existing output for format detection, and replaces invalid UTF-8 sequences by U+FFFD.
pub fn read_lossy_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_output(path, None)?).into_owned())
}

pub fn has_byte_order_mark(path: &Path) -> bool {
    let mut prefix = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_BOM_LENGTH).read_to_end(&mut prefix)).is_ok()
        && workspace::has_byte_order_mark(&prefix)
}
