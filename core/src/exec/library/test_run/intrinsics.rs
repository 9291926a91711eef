//! The intrinsics on which the C runtime of a test program is built. `workspace/c_tests/runtime/intrinsics.h` declares
//! them.

use fencepost_grammar::ast::FloatingRank;
use fencepost_solver::domain::{Domain, FloatKind};

use super::TestOutcome;
use crate::exec::call::Argument;
use crate::exec::{Interpreter, Value};
use crate::ir::Type;
use crate::memory_model::ScalarField;

/// Unless documented otherwise, these methods return `None` if the run has terminated or been truncated.
impl<D: Domain> Interpreter<'_, '_, D> {
    /// Calls the intrinsic `name`. Returns `None` if there is no such intrinsic, or if this is not a test program.
    pub(in crate::exec::library) fn call_test_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Argument<D::Int>],
    ) -> Option<Value<D::Int>> {
        if !D::IS_CONCRETE || self.test_run.is_none() {
            return None;
        }
        let to_void = |_| Self::ZERO;
        let result = match (name.strip_prefix("__fencepost_")?, arguments) {
            ("fail_if", [(is_failure, _), _]) if is_failure.bits == D::ZERO => Some(Self::ZERO),
            ("fail_if", &[(is_failure, _), (text, _)]) => self.read_text(text).map(|text| {
                self.report_outcome(TestOutcome::Failed(self.context.span, text));
                is_failure
            }),
            ("ignore_test", []) => {
                self.report_outcome(TestOutcome::Ignored);
                None
            }
            ("reject", &[(text, _)]) => self.read_text(text).and_then(|text| self.reject_unsupported(text)),
            ("run_test", _) => self.run_test(arguments).map(to_void),
            ("setjmp", &[(buffer, _)]) => self.call_setjmp(buffer),
            ("longjmp", &[(buffer, _), (result, _)]) => self.call_longjmp(buffer, result).map(to_void),
            ("allocate_block", &[(size, _)]) => self.allocate_test_block(self.domain.as_constant(size.bits)?),
            ("free_block", &[(pointer, _)]) => self.free_test_block(pointer).map(to_void),
            ("get_block_size", &[(pointer, _)]) => {
                self.find_live_block(pointer).map(|(_, size)| self.make_integer(size.into()))
            }
            ("is_same_memory", &[(left, _), (right, _), (size, _)]) => {
                let is_same = self.is_same_memory(left, right, self.domain.as_constant(size.bits)? as u64);
                is_same.map(|is_same| self.make_integer(is_same.into()))
            }
            ("read_file", &[(path, _)]) => self.read_file(path),
            ("parse_double", &[(text, _), (length, _)]) => self.parse_float(text, length, FloatingRank::Double),
            ("parse_float", &[(text, _), (length, _)]) => self.parse_float(text, length, FloatingRank::Float),
            _ => return None,
        };
        Some(result.unwrap_or(Self::ZERO))
    }

    fn make_integer(&mut self, value: i128) -> Value<D::Int> {
        Self::make_number(self.domain.make_constant(value))
    }

    /// Records `outcome` unless the test has one. A speculative evaluation is terminated instead.
    fn report_outcome(&mut self, outcome: TestOutcome) {
        if self.speculation.is_some() {
            self.raise_runtime_error(crate::exec::RuntimeErrorKind::Assertion, D::ONE);
        } else if let Some(run) = &mut self.test_run {
            run.reported_outcome.get_or_insert(outcome);
        }
    }

    pub(super) fn read_text(&mut self, start: Value<D::Int>) -> Option<String> {
        self.read_string(start, None).map(String::from_utf8_lossy_owned)
    }

    /// Compares `size` bytes, except those that are uninitialised on either side, such as the padding of a struct.
    fn is_same_memory(&mut self, left: Value<D::Int>, right: Value<D::Int>, size: u64) -> Option<bool> {
        for offset in (0..size).map(|index| index * 8) {
            self.trace.statement_count += 1;
            let mut bytes = [left, right];
            for byte in &mut bytes {
                let place = self.dereference_pointer(*byte, offset, 8);
                *byte = self.is_alive().then(|| self.load_scalar(&place, ScalarField::new_unsigned(0, 8), false))?;
            }
            if bytes[0].bits != bytes[1].bits && bytes.iter().all(|byte| byte.tag != Self::UNINITIALISED.tag) {
                return Some(false);
            }
        }
        Some(true)
    }

    /// Returns a heap block with the content of the file at `path`, or null if the host has no such file.
    fn read_file(&mut self, path: Value<D::Int>) -> Option<Value<D::Int>> {
        let path = self.read_text(path)?;
        let Some(content) = self.test_run.as_mut()?.host.read_file(&path) else { return Some(Self::ZERO) };
        let block = self.allocate_test_block(content.len() as i128)?;
        if !content.is_empty() && self.try_charge_cells(content.len() as u64) {
            self.store_bytes(block, &content);
        }
        Some(block)
    }

    /// Returns the value of the decimal number in the `length` bytes at `text`, correctly rounded to `rank`.
    fn parse_float(&mut self, text: Value<D::Int>, length: Value<D::Int>, rank: FloatingRank) -> Option<Value<D::Int>> {
        let bytes = self.read_string(text, Some(self.domain.as_constant(length.bits)? as usize))?;
        let (Type::Float(kind, _), Ok(text)) = (self.program.target.floating(rank), str::from_utf8(&bytes)) else {
            return None;
        };
        let value = if kind == FloatKind::Single { text.parse::<f32>().map(f64::from) } else { text.parse() };
        Some(self.make_integer(kind.encode_ordinal(value.ok()?)))
    }
}
