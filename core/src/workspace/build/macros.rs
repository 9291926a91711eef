//! Accumulates the changes that a compiler and its flags make to the predefined macros.

use std::collections::BTreeMap;

/// Changes to the predefined macros of a target.
#[derive(Clone, Default)]
pub(super) struct PredefinedMacros {
    /// See [`Unit::implied_macros`](crate::request::Unit::implied_macros).
    pub values: BTreeMap<String, Option<String>>,
    /// See [`Unit::uncertain_macros`](crate::request::Unit::uncertain_macros).
    pub uncertain_patterns: Vec<String>,
}

impl PredefinedMacros {
    /// Applies `definitions`, which are separated by white space: `NAME=VALUE`, `NAME` for the value 1, or `!NAME` to
    /// undefine the macro.
    pub fn set_macros(&mut self, definitions: &str) {
        for definition in definitions.split_ascii_whitespace() {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            match name.strip_prefix('!') {
                Some(name) => self.values.insert(name.into(), None),
                None => self.values.insert(name.into(), Some(value.into())),
            };
        }
    }

    /// Marks `patterns`, which are separated by white space, as uncertain, except the names that have been set.
    pub fn mark_uncertain(&mut self, patterns: &str) {
        let patterns = patterns.split_ascii_whitespace().filter(|&pattern| !self.values.contains_key(pattern));
        self.uncertain_patterns.extend(patterns.map(str::to_owned));
    }
}
