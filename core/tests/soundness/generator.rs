//! The state of the random generator, and the profiles that select which parts of C a program uses.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    NegativeCounters,
    /// A full-range `int` input, and left shifts of signed values.
    WideArithmetic,
    Globals,
    Pointers,
    Structs,
    Unions,
    Stubs,
    Volatile,
    Floats,
    StaticLocals,
    /// Resets and endless loops.
    NonReturning,
}

use Feature::*;

/// The seeds cycle through these. A program with few features is more likely to combine two uses of one of them.
pub const PROFILES: [(&str, &[Feature]); 12] = [
    ("scalars", &[]),
    ("counters", &[NegativeCounters, Globals]),
    ("polling", &[NegativeCounters, Stubs]),
    ("arithmetic", &[WideArithmetic]),
    ("pointers", &[Pointers, Globals]),
    ("structs", &[Structs]),
    ("unions", &[Unions]),
    ("stubs", &[Stubs, Globals, Pointers]),
    ("volatile", &[Volatile, NonReturning]),
    ("floats", &[Floats]),
    ("statics", &[StaticLocals]),
    (
        "mixed",
        &[NegativeCounters, WideArithmetic, Globals, Pointers, Structs, Unions, Stubs, Volatile, Floats, NonReturning],
    ),
];

/// A weight, the features that are required, and the function that generates the markup.
pub type Production = (u32, &'static [Feature], fn(&mut Generator) -> String);

pub struct Generator {
    pub random: Rng,
    pub profile: &'static str,
    features: &'static [Feature],
    /// Whether the loop counter `i` is in scope.
    pub is_in_loop: bool,
    /// The remaining nesting levels of expressions, and of statements.
    pub expression_depth: u32,
    pub statement_depth: u32,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let (profile, features) = PROFILES[(seed % PROFILES.len() as u64) as usize];
        Self {
            random: Rng::with_seed(seed),
            profile,
            features,
            is_in_loop: false,
            expression_depth: 2,
            statement_depth: 2,
        }
    }

    pub fn has_feature(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn pick_item<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    /// Expands one of the `productions` whose features are enabled, chosen by weight.
    pub fn expand_production(&mut self, productions: &[Production]) -> String {
        let enabled =
            productions.iter().filter(|(_, required, _)| required.iter().all(|&feature| self.has_feature(feature)));
        let weighted: Vec<_> = enabled.flat_map(|&(weight, _, generate)| (0..weight).map(move |_| generate)).collect();
        self.pick_item(&weighted)(self)
    }
}
