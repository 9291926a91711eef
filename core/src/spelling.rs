//! Suggestions for misspelled names, by Damerau–Levenshtein distance.

/// A suggestion may differ from a name by one edit, and by one more for each this many bytes of the name.
const BYTES_PER_EDIT: usize = 4;

/// Returns the candidate with the minimum edit distance from `name`, if that distance is small enough for a typo.
pub fn find_closest_name<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let get_distance = |candidate: &str| strsim::damerau_levenshtein(&candidate.to_lowercase(), &name.to_lowercase());
    let closest = candidates.into_iter().min_by_key(|candidate| get_distance(candidate))?;
    (get_distance(closest) <= 1 + name.len() / BYTES_PER_EDIT).then_some(closest)
}

/// Returns the message suffix "; did you mean `…`?" if one of `candidates` is close to `name`.
pub fn format_suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    find_closest_name(name, candidates).map(|closest| format!("; did you mean `{closest}`?"))
}
