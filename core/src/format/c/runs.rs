//! Shortens the statements of a test: repeated events become loops, and runs of array elements take one line.

/// The maximum number of lines in the body of a rerolled loop.
const MAX_LOOP_BODY_LENGTH: usize = 64;
/// The minimum number of repetitions that are rerolled.
const MIN_LOOP_ITERATION_COUNT: usize = 3;
/// The minimum number of consecutive array elements that take one line.
const MIN_RUN_LENGTH: usize = 4;

/// The maximum distance in bytes between the first and the last address of a scan, which is one page.
const MAX_SCAN_DISTANCE: i64 = 4096;

/// Returns `script` with one line for each run of equal accesses to equidistant fixed addresses, outside of loops.
pub(super) fn merge_scans(mut script: &[String]) -> Vec<String> {
    fn split_address(line: &str) -> Option<(&str, i64, &str)> {
        let (prefix, rest) = line.split_once("(0x").filter(|(prefix, _)| !prefix.contains(' '))?;
        let (digits, suffix) = rest.split_once("u, ")?;
        Some((prefix, i64::from_str_radix(digits, 16).ok()?, suffix))
    }
    let measure_scan = |script: &[String]| {
        let (prefix, start, suffix) = split_address(&script[0])?;
        let stride = i8::try_from(split_address(script.get(1)?)?.1 - start).ok().filter(|&stride| stride != 0)?;
        let distances =
            (0..).map(|index| index * i64::from(stride)).take_while(|distance| distance.abs() <= MAX_SCAN_DISTANCE);
        let is_in_scan =
            |(line, distance): &(&String, i64)| split_address(line) == Some((prefix, start + distance, suffix));
        Some((script.iter().zip(distances).take_while(is_in_scan).count(), stride))
    };
    let mut lines = Vec::new();
    while let Some(line) = script.first() {
        let scan = measure_scan(script).filter(|&(count, _)| count >= MIN_RUN_LENGTH);
        lines.push(scan.map_or_else(|| line.clone(), |(count, stride)| format!("SCAN({count}, {stride}) {line}")));
        script = &script[scan.map_or(1, |(count, _)| count)..];
    }
    lines
}

/// Returns whether `line` of a script belongs to the preceding call. A loop can neither start nor end before such a line.
pub(super) fn is_detail_line(line: &str) -> bool {
    line.starts_with(' ')
}

pub(super) fn format_loop(header: String, body: &[String]) -> impl Iterator<Item = String> {
    std::iter::once(header + " {").chain(body.iter().map(|line| format!("    {line}"))).chain(["}".into()])
}

/// Returns `script` with each periodic run of events, such as the polling of a device, rerolled into a loop.
/// `format_header` returns the start of a loop with the given number of iterations.
pub(super) fn reroll_loops(mut script: &[String], format_header: fn(usize) -> String) -> Vec<String> {
    let mut lines = Vec::new();
    while let Some(first_line) = script.first() {
        let is_detail = |index: usize| script.get(index).is_some_and(|line| is_detail_line(line));
        let count_repetitions = |period: usize| {
            let count = script.chunks(period).take_while(|chunk| *chunk == &script[..period]).count();
            count - usize::from(is_detail(period * count))
        };
        let max_period = if is_detail(0) { 0 } else { MAX_LOOP_BODY_LENGTH.min(script.len()) };
        let runs = (1..=max_period).map(|period| (period, count_repetitions(period)));
        let run = runs
            .filter(|&(_, count)| count >= MIN_LOOP_ITERATION_COUNT)
            .max_by_key(|&(period, count)| period * (count - 1));
        let (period, iteration_count) = run.unwrap_or((1, 1));
        if run.is_some() {
            lines.extend(format_loop(format_header(iteration_count), &script[..period]));
        } else {
            lines.push(first_line.clone());
        }
        script = &script[period * iteration_count..];
    }
    lines
}

/// A statement that is split at its last subscript.
struct Subscripted<'a> {
    prefix: &'a str,
    index: usize,
    suffix: &'a str,
}

impl<'a> Subscripted<'a> {
    fn parse(statement: &'a str) -> Option<Self> {
        let (prefix, rest) = statement.rsplit_once('[').filter(|_| !statement.contains('"'))?;
        let (index, suffix) = rest.split_once(']')?;
        Some(Self { prefix, index: index.parse().ok()?, suffix })
    }

    /// Returns the printable character that the statement assigns, if it assigns a character constant.
    fn get_character(&self) -> Option<&'a str> {
        self.suffix.strip_prefix(" = '")?.strip_suffix("';").filter(|character| !matches!(*character, "\"" | "?"))
    }
}

/// Returns `statements` with one line for each run that treats consecutive elements alike, or assigns characters to them.
pub(super) fn merge_element_runs(mut statements: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    while let Some(statement) = statements.first() {
        let (mut line, mut merged_count) = (statement.clone(), 1);
        if let Some(first @ Subscripted { prefix, index, suffix }) = Subscripted::parse(statement) {
            let iter_elements = || {
                statements.iter().zip(index..).map_while(|(statement, index)| {
                    Subscripted::parse(statement).filter(|next| (next.prefix, next.index) == (first.prefix, index))
                })
            };
            let equal_count = iter_elements().take_while(|element| element.suffix == suffix).count();
            let characters = Vec::from_iter(iter_elements().map_while(|element| element.get_character()));
            if equal_count >= MIN_RUN_LENGTH && equal_count >= characters.len() {
                line = format!("FOR_INDEX({index}, {}) {prefix}[test_index]{suffix}", index + equal_count - 1);
                merged_count = equal_count;
            } else if characters.len() > 1 {
                line = format!("COPY_TEXT({prefix}[{index}], \"{}\");", characters.concat());
                merged_count = characters.len();
            }
        }
        lines.push(line);
        statements = &statements[merged_count..];
    }
    lines
}
