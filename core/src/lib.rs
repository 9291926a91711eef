//! The fencepost engine, which generates tests and verdicts for C sources. It performs no I/O, reads no clock and starts
//! no threads.
//!
//! 1. [`compile`] reads the translation units of a [`request::Build`] through a [`Loader`], and links them into a
//!    [`Program`].
//! 2. [`select`] validates the [`request::Options`], and returns the functions that they select.
//! 3. [`analyse`] resolves the goals of one function. Several threads may analyse functions of one program concurrently.
//! 4. A [`format::Format`] renders the [`report::Report`] as text, as a C program, or for another tool.
//!
//! [`run_main`] interprets a whole program instead. Invalid input results in a [`report::Message`] with a source location,
//! never in a panic. The most deeply nested C that is accepted needs a stack of 8 MiB.
//!
//! The [`workspace`] module combines these steps with `fencepost.toml`, user-supplied tests, justifications and gates. The
//! `fencepost` command and the WebAssembly module are both built on it.
//!
//! This is `examples/boundaries.rs`:
//!
#![doc = concat!("```\n", include_str!("../examples/boundaries.rs"), "```")]

mod arithmetic;
mod bytecode;
mod cache;
mod criteria;
mod engine;
mod exec;
pub mod format;
mod inline;
mod ir;
mod limits;
mod lower;
mod memory_model;
mod mutation;
pub mod report;
pub mod request;
mod scalar_field;
mod spelling;
pub mod study;
mod suite;
pub mod target;
mod types;
pub mod workspace;

pub use engine::{Analysis, analyse, criterion_names, operator_names, run_main, select};
pub use fencepost_grammar::Loader;
pub use ir::{FunctionId, Program};
pub use lower::compile;
pub use suite::Suite;
