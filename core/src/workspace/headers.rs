//! Header lookup for an `#include` that no include directory satisfies: ranks the project's files of that name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indexmap::IndexSet;

use super::sources::format_path;
use crate::Loader;
use crate::report::Message;

/// A directory whose name contains one of these words holds test doubles of the production headers.
const TEST_DIRECTORY_WORDS: &[&str] =
    &["test", "tests", "testing", "unittest", "unittests", "mock", "mocks", "stub", "stubs", "fake", "fakes"];

/// The result of [`find_header`].
#[derive(Clone, Copy, Debug)]
pub struct HeaderMatch<'a> {
    /// The path of the highest-ranked candidate.
    pub path: &'a str,
    /// The number of paths that match the name, including `path`.
    pub candidate_count: usize,
    /// Whether another candidate has different contents.
    pub is_ambiguous: bool,
}

/// The headers that a loader selected with [`find_header`].
#[derive(Default)]
pub struct HeaderLookups {
    /// The number of candidates of each ambiguous lookup, by the path of the selected header.
    ambiguous_headers: BTreeMap<String, usize>,
    /// The include directories through which a compiler would find each header, by header path.
    include_directories: BTreeMap<String, BTreeSet<String>>,
}

impl HeaderLookups {
    /// Records that `#include "name"` selected `header`. `path` is the form of its path that the loader returns.
    pub fn record_match(&mut self, name: &str, path: &str, header: HeaderMatch) {
        if header.is_ambiguous {
            let count = self.ambiguous_headers.entry(path.into()).or_default();
            *count = header.candidate_count.max(*count);
        }
        let depth = name.split(['/', '\\']).filter(|component| !matches!(*component, "" | "." | "..")).count();
        let directory = Path::new(path).ancestors().nth(depth).map(format_path);
        self.include_directories.entry(path.into()).or_default().extend(directory);
    }

    /// Returns a warning that lists the headers which were selected from candidates with different contents, if any.
    pub fn describe_ambiguous_headers(&self) -> Option<Message> {
        let headers = self.ambiguous_headers.iter();
        let list = Vec::from_iter(headers.map(|(path, count)| format!("{path} (of {count})"))).join(", ");
        let text = format!("several headers have the same name; selected {list}; use -I to select others");
        (!list.is_empty()).then(|| Message { text, ..Message::default() })
    }

    /// Returns the include directories of those `source_paths` that a lookup selected, in order of first use.
    pub fn list_include_directories<'a>(&self, source_paths: impl Iterator<Item = &'a str>) -> Vec<String> {
        let directories = source_paths.filter_map(|path| self.include_directories.get(path)).flatten();
        IndexSet::<_>::from_iter(directories).into_iter().cloned().collect()
    }
}

/// Selects from `paths` the header that `#include "name"` most likely refers to in the file `includer`. All paths use
/// `/` and have the same base directory. `loader` reads the candidates in order to compare their contents.
///
/// The criteria are, in order of priority: outside test and mock directories (except those that contain `includer`), the
/// same letter case as `name`, the longest common directory prefix with `includer`, and the minimum depth.
pub fn find_header<'a>(
    name: &str,
    includer: &str,
    paths: impl IntoIterator<Item = &'a str>,
    loader: &dyn Loader,
) -> Option<HeaderMatch<'a>> {
    let candidates = rank_candidates(name, includer, paths);
    let (&path, alternatives) = candidates.split_first()?;
    let is_ambiguous = alternatives.iter().any(|alternative| loader.read(alternative) != loader.read(path));
    Some(HeaderMatch { path, candidate_count: candidates.len(), is_ambiguous })
}

/// Returns the `paths` that end in `name`, sorted by the criteria of [`find_header`].
fn rank_candidates<'a>(name: &str, includer: &str, paths: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let components = name.rsplit(['/', '\\']).filter(|component| !matches!(*component, "" | "."));
    let reversed_suffix = Vec::from_iter(components.take_while(|component| *component != ".."));
    let has_suffix = |path: &str, is_equal: fn(&str, &str) -> bool| {
        let mut components = path.rsplit('/');
        reversed_suffix.iter().all(|expected| components.next().is_some_and(|actual| is_equal(actual, expected)))
    };
    let mut candidates = Vec::from_iter(paths.into_iter().filter(|path| has_suffix(path, str::eq_ignore_ascii_case)));
    candidates.sort_by_cached_key(|&path| {
        let mut directories = Vec::from_iter(path.split('/'));
        directories.pop();
        let common_depth =
            directories.iter().zip(includer.split('/')).take_while(|(left, right)| *left == right).count();
        let is_test_double = directories[common_depth..].iter().any(|directory| is_test_directory(directory));
        let differs_in_case = !has_suffix(path, str::eq);
        (is_test_double, differs_in_case, Reverse(common_depth), directories.len(), path)
    });
    candidates
}

pub(super) fn is_test_directory(name: &str) -> bool {
    let mut words = name.split(|character: char| !character.is_alphabetic());
    words.any(|word| TEST_DIRECTORY_WORDS.iter().any(|test_word| word.eq_ignore_ascii_case(test_word)))
}

#[cfg(test)]
mod tests {
    use super::rank_candidates;

    #[test]
    fn ranks_production_headers_by_common_prefix_before_test_doubles() {
        let paths = ["boot/config.h", "app/unit_tests/config.h", "app/board/inc/config.h", "app/myconfig.h"];
        assert_eq!(
            rank_candidates("config.h", "app/src/main.c", paths),
            ["app/board/inc/config.h", "boot/config.h", "app/unit_tests/config.h"]
        );
        assert_eq!(rank_candidates("config.h", "app/unit_tests/src/main.c", paths)[0], "app/unit_tests/config.h");
    }

    #[test]
    fn matches_every_directory_component_of_the_include_name() {
        let paths = ["a/uart/regs.h", "a/spi/regs.h"];
        assert_eq!(rank_candidates("..\\SPI\\regs.h", "a/uart/uart.c", paths), ["a/spi/regs.h"]);
    }
}
