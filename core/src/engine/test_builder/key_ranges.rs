//! Run-length encoding of the keys of a step: `frame[0..63]` denotes 64 elements with one value, and
//! `delay()#[0..99].ms` the argument of 100 calls. The encoding is purely textual, and lossless.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

/// The minimum number of consecutive indices that share a key, and of repetitions that share a group in `#order`.
pub(super) const MIN_RUN_LENGTH: usize = 16;
/// The maximum number of names that one key may denote. A long range of events counts as one.
const MAX_NAME_COUNT: u64 = 1 << 22;
/// A range of events is long if it has more, and is then not expanded.
const MAX_EXPANDED_EVENT_COUNT: u64 = 1 << 16;

/// A key that is split at an array subscript or an event number.
struct Subscript<'a> {
    /// Ends in `#` for an event number.
    prefix: &'a str,
    indices: RangeInclusive<u64>,
    is_range: bool,
    suffix: &'a str,
}

impl<'a> Subscript<'a> {
    /// Parses the subscript that starts at the byte `offset` of `key`, which has a `[` or `#` there.
    fn parse_at(key: &'a str, offset: usize) -> Option<Self> {
        if key[offset..].starts_with('#') {
            let (prefix, rest) = key.split_at(offset + 1);
            let suffix = rest.trim_start_matches(|character: char| character.is_ascii_digit());
            let index = rest[..rest.len() - suffix.len()].parse().ok()?;
            return Some(Self { prefix, indices: index..=index, is_range: false, suffix });
        }
        let (content, suffix) = key[offset + 1..].split_once(']')?;
        let bounds = content.split_once("..");
        let (first, last) = bounds.unwrap_or((content, content));
        let indices = first.trim().parse().ok()?..=last.trim().parse().ok()?;
        Some(Self { prefix: &key[..offset], indices, is_range: bounds.is_some(), suffix })
    }

    fn count_indices(&self) -> u64 {
        self.indices.end().saturating_sub(*self.indices.start()).saturating_add(1)
    }

    fn is_event_range(&self) -> bool {
        self.is_range && self.prefix.ends_with('#')
    }

    fn is_long(&self) -> bool {
        self.is_event_range()
            && self.count_indices() > MAX_EXPANDED_EVENT_COUNT
            && *self.indices.end() < u32::MAX.into()
    }

    fn format_name(&self, index: u64) -> String {
        let Self { prefix, suffix, .. } = self;
        if prefix.ends_with('#') { format!("{prefix}{index}{suffix}") } else { format!("{prefix}[{index}]{suffix}") }
    }
}

fn iter_subscripts(key: &str) -> impl DoubleEndedIterator<Item = Subscript<'_>> {
    key.match_indices(['[', '#']).filter_map(|(offset, _)| Subscript::parse_at(key, offset))
}

fn find_range(key: &str) -> Option<Subscript<'_>> {
    key.contains("..").then(|| iter_subscripts(key).find(|subscript| subscript.is_range))?
}

/// A key with a range of event numbers, such as `delay()#[0..99].ms`. It must have no other range.
pub struct EventRange<'a>(Subscript<'a>);

impl<'a> EventRange<'a> {
    pub fn parse(key: &'a str) -> Option<Self> {
        find_range(key).filter(Subscript::is_event_range).map(Self)
    }

    /// Returns whether the range numbers the events that the key names, and not others that its channel derives from.
    pub fn is_last_event_number(&self) -> bool {
        !self.0.suffix.contains('#')
    }

    pub fn count_events(&self) -> u64 {
        self.0.count_indices()
    }

    /// Returns the name of the event before the first.
    pub fn format_previous_name(&self) -> String {
        self.0.format_name(self.0.indices.start().saturating_sub(1))
    }

    pub fn contains(&self, name: &str) -> bool {
        let number = name.strip_prefix(self.0.prefix).and_then(|rest| rest.strip_suffix(self.0.suffix));
        number.and_then(|number| number.parse().ok()).is_some_and(|index| self.0.indices.contains(&index))
    }

    /// Returns the names of this range in ascending order. Those that one of `others` has are replaced by one `Err` with its index.
    pub fn iter_names(&self, others: &[EventRange]) -> impl Iterator<Item = Result<String, usize>> {
        let mut next_index = *self.0.indices.start();
        std::iter::from_fn(move || {
            let name = self.0.indices.contains(&next_index).then(|| self.0.format_name(next_index))?;
            let position = others.iter().position(|other| other.contains(&name));
            next_index = position.map_or(next_index, |position| *others[position].0.indices.end()) + 1;
            Some(position.map_or(Ok(name), Err))
        })
    }
}

/// Returns the number of names that `key` denotes, or an error if a range is empty or that number is too large.
pub fn count_names(key: &str) -> Result<u64, String> {
    let (mut name_count, mut expanded_count) = (1u64, 1u64);
    for subscript in key.contains("..").then(|| iter_subscripts(key)).into_iter().flatten() {
        if subscript.indices.is_empty() {
            return Err(format!("`{key}`: the first index exceeds the last, {}", subscript.indices.end()));
        }
        let is_first_long = subscript.is_long() && name_count == expanded_count;
        name_count = name_count.saturating_mul(subscript.count_indices());
        expanded_count = expanded_count.saturating_mul(if is_first_long { 1 } else { subscript.count_indices() });
    }
    if expanded_count > MAX_NAME_COUNT {
        return Err(format!("`{key}` has more than {MAX_NAME_COUNT} elements"));
    }
    Ok(name_count)
}

/// Returns the names that `key` denotes, in ascending order. Each keeps the first long [`EventRange`], if `key` has one.
/// [`count_names`] must accept `key`.
pub fn expand_key(key: &str) -> Vec<Cow<'_, str>> {
    fn find_expanded_range(key: &str) -> Option<Subscript<'_>> {
        let (mut subscripts, mut has_long_range) = (key.contains("..").then(|| iter_subscripts(key))?, false);
        subscripts.find(|subscript| {
            subscript.is_range && (!subscript.is_long() || std::mem::replace(&mut has_long_range, true))
        })
    }
    let mut names = vec![Cow::from(key)];
    while names.first().is_some_and(|name| find_expanded_range(name).is_some()) {
        let ranges = names.iter().filter_map(|name| find_expanded_range(name));
        let expand_range =
            |range: Subscript| Vec::from_iter(range.indices.clone().map(|index| range.format_name(index)));
        names = ranges.flat_map(expand_range).map(Cow::from).collect();
    }
    names
}

/// Returns the first of the names that `key` denotes.
pub fn get_first_name(key: &str) -> Cow<'_, str> {
    let mut name = Cow::from(key);
    while let Some(range) = find_range(&name) {
        name = range.format_name(*range.indices.start()).into();
    }
    name
}

/// Replaces each run of equal values in `values` by one entry. The keys of `listed`, which a user wrote, take precedence:
/// each of them whose names have equal values is a key of the result.
pub(super) fn merge_runs(values: &mut IndexMap<String, String>, listed: Option<&IndexMap<String, String>>) {
    let listed_keys = || listed.into_iter().flat_map(IndexMap::keys).map(String::as_str);
    if values.len() < MIN_RUN_LENGTH && listed_keys().all(|key| find_range(key).is_none()) {
        return;
    }
    let (fixed_keys, mut merged_names) = (FxHashSet::from_iter(listed_keys()), FxHashSet::default());
    let mut new_keys = Vec::new();
    let (range_positions, ranges): (Vec<_>, Vec<_>) =
        values.keys().enumerate().filter_map(|(position, key)| Some((position, EventRange::parse(key)?))).unzip();
    let find_position = |name: &str| {
        values
            .get_index_of(name)
            .or_else(|| Some(range_positions[ranges.iter().position(|range| range.contains(name))?]))
    };
    let list_positions = |name: &str| -> Option<Vec<usize>> {
        let Some(range) = EventRange::parse(name) else { return Some(vec![find_position(name)?]) };
        range
            .iter_names(&ranges)
            .map(|name| name.map_or_else(|index| Some(range_positions[index]), |name| find_position(&name)))
            .collect()
    };
    for key in listed_keys().filter(|key| find_range(key).is_some()) {
        let positions =
            expand_key(key).iter().map(|name| list_positions(name)).collect::<Option<Vec<_>>>().map(|all| all.concat());
        let positions = positions.map(|mut all| {
            all.sort_unstable();
            all.dedup();
            all
        });
        // A range of `values` may have more names than `key`.
        let is_exact = |all: &Vec<usize>| {
            all.iter().map(|&position| count_names(&values.keys()[position])).sum::<Result<u64, _>>()
                == count_names(key)
        };
        if let Some(positions) =
            positions.filter(|all| all.iter().all(|&other| values[other] == values[all[0]]) && is_exact(all))
        {
            new_keys.push((positions[0], key.to_owned()));
            merged_names.extend(positions);
        }
    }
    merged_names.retain(|&position| !fixed_keys.contains(values.keys()[position].as_str()));
    replace_entries(values, new_keys, &merged_names);
    // Inner subscripts are merged first, so that equal rows of a matrix then share one key.
    let subscript_count = values.keys().map(|key| iter_subscripts(key).count()).max().unwrap_or(0);
    (0..subscript_count).for_each(|depth| merge_subscript(values, depth, &fixed_keys));
}

/// Merges the runs in the subscript that is `depth` positions before the last one of its key.
fn merge_subscript(values: &mut IndexMap<String, String>, depth: usize, fixed_keys: &FxHashSet<&str>) {
    let mut elements = Vec::new();
    for (position, (key, value)) in values.iter().enumerate().filter(|(_, (key, _))| !fixed_keys.contains(key.as_str()))
    {
        if let Some(Subscript { prefix, indices, suffix, .. }) = iter_subscripts(key).nth_back(depth) {
            elements.push(((prefix, suffix), indices.into_inner(), value, position));
        }
    }
    elements.sort();
    let (mut new_keys, mut merged_names) = (Vec::new(), FxHashSet::default());
    for run in elements.chunk_by(|left, right| (left.0, left.1.1 + 1, left.2) == (right.0, right.1.0, right.2)) {
        let (((prefix, suffix), (first, _), _, position), last) = (run[0], run[run.len() - 1].1.1);
        if run.len() > 1 && last - first + 1 >= MIN_RUN_LENGTH as u64 {
            new_keys.push((position, format!("{prefix}[{first}..{last}]{suffix}")));
            merged_names.extend(run.iter().map(|&(.., position)| position));
        }
    }
    replace_entries(values, new_keys, &merged_names);
}

/// Inserts each of `new_keys` before the entry at its position, with that entry's value. Then removes the entries at
/// `removed_positions`.
fn replace_entries(
    values: &mut IndexMap<String, String>,
    mut new_keys: Vec<(usize, String)>,
    removed_positions: &FxHashSet<usize>,
) {
    if new_keys.is_empty() {
        return;
    }
    new_keys.sort();
    let mut new_keys = new_keys.into_iter().peekable();
    for (position, (key, value)) in std::mem::take(values).into_iter().enumerate() {
        while let Some((_, new_key)) = new_keys.next_if(|(new_position, _)| *new_position == position) {
            values.insert(new_key, value.clone());
        }
        if !removed_positions.contains(&position) {
            values.insert(key, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand_values(values: &IndexMap<String, String>) -> IndexMap<String, String> {
        let entries = values.iter().flat_map(|(key, value)| expand_key(key).into_iter().map(move |name| (name, value)));
        entries.map(|(name, value)| (name.into_owned(), value.clone())).collect()
    }

    fn create_values(entries: &[(&str, &str)]) -> IndexMap<String, String> {
        entries.iter().map(|&(key, value)| (key.into(), value.into())).collect()
    }

    #[test]
    fn merging_restores_the_keys_of_expanded_runs() {
        let merged = create_values(&[
            ("frame[0..15]", "0"),
            ("frame[16]", "1"),
            ("frame[17..99]", "0"),
            ("cells[2..40].volts", "3"),
            ("matrix[0..19][0..31]", "7"),
            ("pairs[0..15][1]", "7"),
            ("(*read()#[1..16].data)[0..16]", "NULL"),
            ("read()#count", "17"),
        ]);
        let mut values = expand_values(&merged);
        assert_eq!(values["(*read()#16.data)[3]"], "NULL");
        merge_runs(&mut values, None);
        assert_eq!(Vec::from_iter(values), Vec::from_iter(merged));
    }

    #[test]
    fn short_runs_and_listed_keys_are_not_merged() {
        let mut values = expand_values(&create_values(&[("a[0..14]", "0"), ("b[0..19]", "0")]));
        merge_runs(&mut values, Some(&create_values(&[("b[0]", "0"), ("b[0..1]", "0"), ("b[19..20]", "0")])));
        assert_eq!(Vec::from_iter(values.keys().skip(14)), ["a[14]", "b[0..1]", "b[0]", "b[2..19]"]);
    }

    #[test]
    fn empty_and_oversized_ranges_are_errors() {
        assert_eq!(count_names("a[1..3][0..1]"), Ok(6));
        for key in ["a[3..2]", "a[0..18446744073709551615]", "a[0..9999][0..9999]"] {
            assert!(count_names(key).is_err(), "{key}");
        }
    }
}
