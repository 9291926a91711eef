//! Tests of the engine's public API: differential tests against C compilers and against exhaustive enumeration, and
//! file tests with expected verdicts. `cargo xtask setup` installs the compilers.

mod buffer_loops;
mod compilers;
mod cortex_m;
mod data_model;
mod enumeration;
mod execution;
mod generator;
mod language;
mod nesting;
mod predefined_macros;
mod reports;
mod support;
mod verdicts;
