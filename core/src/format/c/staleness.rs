//! Generates the check that fails the tests of the instrumented copy once their source has changed.
//!
//! The assembler embeds the source files as they are at build time, and the program compares their hashes with those at
//! export time. For a target that may have little flash, it embeds only the ranges that the copy depends on.

use std::fmt::{self, Write};
use std::ops::Range;

use fencepost_grammar::FileId;
use indexmap::{IndexMap, IndexSet};

use super::dependencies::find_dependency_ranges;
use super::format_string_literal;
use super::included_units::find_unit_index;
use crate::format::Run;
use crate::ir::ReachableSet;
use crate::target::Target;

/// The parameters of the 32-bit FNV-1a hash.
const FNV_OFFSET_BASIS: u32 = 0x811C_9DC5;
const FNV_PRIME: u32 = 0x0100_0193;
const RANGES_PER_LINE: usize = 6;

/// Writes `fencepost_check_sources` for the copy of `reach`. Returns the number of bytes that it embeds.
pub(super) fn write_staleness_check(out: &mut String, run: &Run, reach: &ReachableSet) -> Result<usize, fmt::Error> {
    let (program, sources) = (run.program, &run.program.sources);
    let functions = reach.functions.iter().map(|&id| program.function(id)).map(|item| (item.unit, item.span));
    let globals = reach.globals.iter().map(|&id| program.global(id)).map(|item| (item.unit, item.span));
    let (units, spans): (IndexSet<_>, Vec<_>) = functions.chain(globals).unzip();
    let resources = IndexMap::<_, _>::from_iter(units.iter().flat_map(|&unit| sources.iter_resources(unit)));
    let units = units.into_iter().filter_map(|unit| find_unit_index(program, unit));
    let files = units.flat_map(|unit_index| &program.units[unit_index].files).copied();
    let is_stored =
        |&file: &FileId| !sources.is_built_in(file) && !sources.path(file).starts_with("a precondition of ");
    let texts =
        IndexMap::<_, _>::from_iter(files.filter(is_stored).map(|file| (sources.path(file), sources.bytes(file))));
    let is_hosted = matches!(program.target, Target::X86_64 | Target::I386 | Target::Aarch64);
    let ranges_by_file = (!is_hosted).then(|| {
        let roots = spans.iter().filter_map(|span| {
            Some((texts.get_index_of(sources.path(span.file))?, span.start as usize..span.end as usize))
        });
        find_dependency_ranges(&Vec::from_iter(texts.values().copied()), roots)
    });

    let command = format_string_literal(run.style.export.refresh_command);
    writeln!(out, "#define FENCEPOST_REFRESH_COMMAND {command}\n\n{}", include_str!("runtime/stale.c"))?;
    let (mut checks, mut embedded_size) = (String::new(), 0);
    for (index, (&path, &text)) in texts.iter().chain(&resources).enumerate() {
        let stored_bytes = run.style.export.read_stored_file(path, text);
        let stored_bytes = stored_bytes.as_deref().unwrap_or(text);
        // The path is escaped for the assembler, and then for the compiler.
        let assembler_path = format_string_literal(&path.replace('\\', r"\\").replace('"', "\\\""));
        let embedded_bytes = match &ranges_by_file {
            // The stored file has the offsets of `text` if it differs at most by a byte-order mark.
            Some(ranges_by_file) if index < texts.len() && stored_bytes.ends_with(text) => {
                let (ranges, shift) = (&ranges_by_file[index], stored_bytes.len() - text.len());
                write!(out, "EMBED_RANGES({index}, {assembler_path}, {}, \"\"", stored_bytes.len())?;
                for line_ranges in ranges.chunks(RANGES_PER_LINE) {
                    let format_range =
                        |range: &Range<usize>| format!(" RANGE({}, {})", range.start + shift, range.len());
                    write!(out, "\n   {}", String::from_iter(line_ranges.iter().map(format_range)))?;
                }
                writeln!(out, ");")?;
                ranges.iter().flat_map(|range| &text[range.clone()]).copied().collect()
            }
            _ => {
                writeln!(out, "EMBED_FILE({index}, {assembler_path});")?;
                stored_bytes.to_vec()
            }
        };
        embedded_size += embedded_bytes.len();
        let (path, hash) = (format_string_literal(path), compute_hash(&embedded_bytes));
        writeln!(checks, "    fencepost_check_source(line, {path}, fencepost_text_{index}, {hash:#010x}ul);")?;
    }
    writeln!(out, "\nvoid fencepost_check_sources(int line)\n{{\n{checks}}}\n")?;
    Ok(embedded_size)
}

/// Returns the hash that `fencepost_check_source` computes for `bytes`.
fn compute_hash(bytes: &[u8]) -> u32 {
    let bytes = bytes.iter().filter(|&&byte| byte != b'\r');
    bytes.fold(FNV_OFFSET_BASIS, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME))
}
