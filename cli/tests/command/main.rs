//! End-to-end tests of the `fencepost` binary. `cargo xtask setup` installs the compilers and CBMC that they run.

mod cbmc;
mod compilers;
mod configuration;
mod corpus;
mod doc_examples;
mod export;
mod export_bare_metal;
mod export_portability;
mod export_staleness;
mod formats;
mod gates;
mod harness;
mod inline;
mod limits;
mod mutants;
mod mutation_scores;
mod papers;
mod saved_suites;
mod strict_tests;
mod study;
mod usage;
mod user_tests;
