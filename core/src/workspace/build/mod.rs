//! Interprets compiler command lines, and derives a [`Build`] from them.
//!
//! 1. `compiler` identifies the dialect and the target from the program's name.
//! 2. `flags` applies each argument, which the tables of `dialects` map to an action.
//! 3. `machine` derives the predefined macros from the `-m` flags, once the target is known.
//! 4. [`configure_build`] selects the one data model with which all units are analysed.
//!
//! Whatever may change the meaning of a unit and isn't modelled becomes its [`Unit::doubt`].

mod arm;
mod compiler;
mod contraction;
mod dialects;
mod directives;
mod flags;
mod machine;
mod macros;
mod settings;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::create_message;
use crate::Loader;
use crate::lower::fingerprint_unit;
use crate::report::Message;
use crate::request::{Build, Unit};
use crate::target::{DataModel, DataModelOptions, Target};
pub use flags::{FlagContext, UnitFlags};
pub use settings::{CharSignedness, CompilerSettings};

/// The maximum number of paths that one warning lists.
const MAX_LISTED_PATH_COUNT: usize = 3;

/// The settings that all units of a [`Build`] share.
#[derive(Clone, Copy, PartialEq, Eq)]
struct SharedSettings {
    data_model: DataModel,
    is_wrapping: bool,
}

impl SharedSettings {
    /// Returns the name of the target, followed by the flags that change its defaults.
    fn format_flags(self) -> String {
        let mut words = self.data_model.list_gcc_flags();
        words.insert(0, self.data_model.target.name().into());
        words.extend(self.is_wrapping.then(|| "-fwrapv".into()));
        words.join(" ")
    }
}

/// Sets the units, the target and the data model of `build` from `unit_flags`. Returns a warning for each reason why a unit
/// has no proofs.
///
/// `explicit_target` overrides the compilers' targets. If the units disagree, the most frequent data model is used. A
/// flag in `ignored_flags` is no reason for doubt.
pub fn configure_build(
    build: &mut Build,
    unit_flags: Vec<UnitFlags>,
    explicit_target: Option<Target>,
    ignored_flags: &[String],
) -> Vec<Message> {
    let get_settings = |flags: &UnitFlags, target| SharedSettings {
        data_model: DataModel::new(target, flags.get_data_model_options(target)),
        is_wrapping: flags.unit.wrapping,
    };
    let infer_settings = |flags: &UnitFlags| {
        let target = explicit_target.or(flags.infer_target().target).filter(|_| !flags.is_unlisted)?;
        Some(get_settings(flags, target))
    };
    let own_settings = Vec::from_iter(unit_flags.iter().map(infer_settings));
    let Some(first_flags) = unit_flags.first() else { return Vec::new() };
    let shared = find_most_frequent(own_settings.iter().flatten().copied())
        .unwrap_or_else(|| get_settings(first_flags, explicit_target.unwrap_or_default()));
    build.target = shared.data_model.target;
    // The units need not agree on contraction, as a unit that has none is a special case of one that may have it.
    let may_contract = unit_flags.iter().any(|flags| flags.may_contract(build.target));
    build.data_model = convert_to_options(DataModel { may_contract, ..shared.data_model });

    let mut paths_by_reason = IndexMap::<_, Vec<_>>::new();
    build.units.clear();
    for (flags, settings) in unit_flags.into_iter().zip(own_settings) {
        let (mut unit, mut reasons) = flags.into_unit(build.target, explicit_target.is_some(), ignored_flags);
        if let Some(settings) = settings.filter(|&settings| settings != shared) {
            let (own, used) = (settings.format_flags(), shared.format_flags());
            reasons.push(format!("it is built for `{own}`, but is analysed with other files for `{used}`"));
        }
        unit.wrapping = shared.is_wrapping;
        unit.doubt = reasons.first().cloned();
        reasons.into_iter().for_each(|reason| paths_by_reason.entry(reason).or_default().push(unit.path.clone()));
        build.units.push(unit);
    }
    let create_warning = |(reason, paths): (String, Vec<String>)| {
        create_message(format!("no proofs in {}: {reason}", format_paths(&paths)))
    };
    paths_by_reason.into_iter().map(create_warning).collect()
}

/// Removes each unit of `build` that is preprocessed to the same code as an earlier build of its file.
pub fn remove_equivalent_units(build: &mut Build, loader: &dyn Loader) {
    let mut build_counts = FxHashMap::<_, usize>::default();
    build.units.iter().for_each(|unit| *build_counts.entry(unit.path.clone()).or_default() += 1);
    let mut seen_builds = FxHashMap::<String, Vec<_>>::default();
    let mut units = std::mem::take(&mut build.units);
    units.retain(|unit: &Unit| {
        let has_several_builds = build_counts[&unit.path] > 1;
        let Some(code) = has_several_builds.then(|| fingerprint_unit(build, unit, loader)).flatten() else {
            return true;
        };
        let identity = (code, unit.doubt.clone(), unit.implied_macros.get("__STDC_VERSION__").cloned());
        let identities = seen_builds.entry(unit.path.clone()).or_default();
        let is_new = !identities.contains(&identity);
        if is_new {
            identities.push(identity);
        }
        is_new
    });
    build.units = units;
}

/// Returns the first [`MAX_LISTED_PATH_COUNT`] distinct `paths`, and the number of the others.
pub fn format_paths(paths: &[String]) -> String {
    let distinct_paths = indexmap::IndexSet::<_>::from_iter(paths.iter().map(String::as_str));
    let list = Vec::from_iter(distinct_paths.iter().copied().take(MAX_LISTED_PATH_COUNT)).join(", ");
    match distinct_paths.len().saturating_sub(MAX_LISTED_PATH_COUNT) {
        0 => list,
        omitted_count => format!("{list} and {omitted_count} more"),
    }
}

/// Returns the most frequent of `values`, preferring the earliest.
fn find_most_frequent<T: PartialEq>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts: Vec<(T, usize)> = Vec::new();
    for value in values {
        match counts.iter_mut().find(|(other, _)| *other == value) {
            Some((_, count)) => *count += 1,
            None => counts.push((value, 1)),
        }
    }
    counts.into_iter().rev().max_by_key(|&(_, count)| count).map(|(value, _)| value)
}

/// Returns the options that select `model`, without those that are the default of its target.
fn convert_to_options(model: DataModel) -> DataModelOptions {
    let default = DataModel::from(model.target);
    DataModelOptions {
        signed_char: (model.is_char_signed != default.is_char_signed).then_some(model.is_char_signed),
        short_enums: (model.has_short_enums != default.has_short_enums).then_some(model.has_short_enums),
        pack_struct: model.packs_structs,
        max_member_alignment: model.max_member_alignment,
        fp_contract: (model.may_contract != default.may_contract).then_some(model.may_contract),
    }
}
