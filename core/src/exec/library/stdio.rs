//! The output functions of `stdio.h`, for whole programs, in which every value is concrete. They have no effect on the
//! host: `stdout` goes to the caller's sink, `stderr` is discarded, and there are no files.

use fencepost_grammar::ast::{FloatingRank, IntegerRank};

use super::format::Conversion;
use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::exec::call::Argument;
use crate::exec::{Interpreter, Value};
use crate::ir::Type;
use crate::memory_model::{ScalarField, ScalarKind};
use crate::target::Integer;
use fencepost_solver::domain::{Domain, IntKind, Op};

/// The synthetic addresses of the two streams.
pub const STDOUT: i128 = 1;
pub const STDERR: i128 = 2;

/// The arguments that a format string has not consumed yet.
enum RemainingArguments<'r, I> {
    Slice(&'r [Argument<I>]),
    /// A `va_list`.
    VaList(Value<I>),
}

/// Unless documented otherwise, these methods return `None` if the run has terminated or been truncated.
impl<D: Domain> Interpreter<'_, '_, D> {
    /// Calls the `stdio.h` function `name`. Returns `None` if it is not implemented.
    pub(super) fn call_stdio_function(&mut self, name: &str, arguments: &[Argument<D::Int>]) -> Option<Value<D::Int>> {
        let values: Vec<Value<D::Int>> = arguments.iter().map(|argument| argument.0).collect();
        let stdout = Self::make_number(self.domain.make_constant(STDOUT));
        let result = match (name, &values[..]) {
            ("printf" | "vprintf", [_, ..]) => {
                self.format_arguments(name, arguments).and_then(|text| self.write_stream(stdout, &text))
            }
            ("fprintf" | "vfprintf", &[stream, _, ..]) => {
                self.format_arguments(name, &arguments[1..]).and_then(|text| self.write_stream(stream, &text))
            }
            ("sprintf" | "vsprintf", &[destination, _, ..]) => {
                self.print_to_buffer(destination, Some(i128::MAX), name, &arguments[1..])
            }
            ("snprintf" | "vsnprintf", &[destination, size, _, ..]) => {
                self.print_to_buffer(destination, self.domain.as_constant(size.bits), name, &arguments[2..])
            }
            ("puts", &[text]) => {
                self.read_string(text, None).and_then(|text| self.write_stream(stdout, &[&text[..], b"\n"].concat()))
            }
            ("fputs", &[text, stream]) => {
                self.read_string(text, None).and_then(|text| self.write_stream(stream, &text))
            }
            ("putchar", &[byte]) => self.write_stream_byte(stdout, byte),
            ("putc" | "fputc", &[byte, stream]) => self.write_stream_byte(stream, byte),
            ("fwrite", &[source, size, count, stream]) => self.write_stream_block(stream, source, size, count),
            ("fflush", [_]) => Some(0),
            _ => return None,
        };
        Some(Self::make_number(self.domain.make_constant(result.unwrap_or(0))))
    }

    fn write_stream(&mut self, stream: Value<D::Int>, text: &[u8]) -> Option<i128> {
        match (self.domain.as_constant(stream.bits), &mut self.process.output) {
            (Some(STDOUT), Some(output)) => output(text),
            (Some(STDOUT | STDERR), _) => {}
            _ => return self.reject_unsupported("output to a stream other than `stdout` or `stderr`".into()),
        }
        Some(text.len() as i128)
    }

    fn write_stream_byte(&mut self, stream: Value<D::Int>, byte: Value<D::Int>) -> Option<i128> {
        let byte = self.domain.as_constant(byte.bits)? as u8;
        self.write_stream(stream, &[byte]).map(|_| byte.into())
    }

    fn write_stream_block(
        &mut self,
        stream: Value<D::Int>,
        source: Value<D::Int>,
        size: Value<D::Int>,
        count: Value<D::Int>,
    ) -> Option<i128> {
        let (size, count) = (self.domain.as_constant(size.bits)?, self.domain.as_constant(count.bits)?);
        let bytes: Option<Vec<u8>> =
            (0..size.saturating_mul(count)).map(|index| self.read_byte(source, index as u64)).collect();
        self.write_stream(stream, &bytes?).map(|_| count)
    }

    fn print_to_buffer(
        &mut self,
        destination: Value<D::Int>,
        capacity: Option<i128>,
        name: &str,
        arguments: &[Argument<D::Int>],
    ) -> Option<i128> {
        let (text, capacity) = (self.format_arguments(name, arguments)?, capacity?);
        let truncated_text = &text[..(capacity - 1).clamp(0, text.len() as i128) as usize];
        if capacity > 0 {
            self.store_bytes(destination, &[truncated_text, &[0]].concat());
        }
        Some(text.len() as i128)
    }

    pub(super) fn store_bytes(&mut self, destination: Value<D::Int>, bytes: &[u8]) {
        let place = self.dereference_pointer(destination, 0, bytes.len() as u64 * 8);
        self.visit_locations(place, |interpreter, location| {
            for (&byte, index) in bytes.iter().zip(0..) {
                let byte = Self::make_number(interpreter.domain.make_constant(byte.into()));
                interpreter.write_field(
                    location.object,
                    ScalarField::new_unsigned(location.offset + index * 8, 8),
                    byte,
                );
            }
        });
    }

    /// Returns the text that the `printf` variant `name` produces. `arguments` starts with the format string.
    fn format_arguments(&mut self, name: &str, arguments: &[Argument<D::Int>]) -> Option<Vec<u8>> {
        let mut remaining = match arguments {
            &[_, (list, _)] if name.starts_with('v') => RemainingArguments::VaList(list),
            _ => RemainingArguments::Slice(&arguments[1..]),
        };
        let (format, mut text) = (self.read_string(arguments[0].0, None)?, Vec::new());
        let int = self.program.target.kind(Integer::signed(IntegerRank::Int));
        let mut format = &format[..];
        while let Some(&byte) = format.split_off_first() {
            if byte != b'%' {
                text.push(byte);
            } else if let Some(conversion) =
                Conversion::parse_specification(&mut format, || self.take_integer_argument(&mut remaining, int))
            {
                text.extend(self.format_conversion(&conversion, &mut remaining)?);
            } else {
                return self.reject_unsupported("a format that ends early, or has a huge width or precision".into());
            }
            self.trace.statement_count += 1;
        }
        Some(text)
    }

    fn format_conversion(
        &mut self,
        conversion: &Conversion,
        remaining: &mut RemainingArguments<D::Int>,
    ) -> Option<Vec<u8>> {
        let target = self.program.target;
        let pointer = ScalarField {
            scalar: ScalarKind::Pointer,
            ..ScalarField::new_unsigned(0, target.pointer_size() as u8 * 8)
        };
        Some(match conversion.specifier {
            b'%' => b"%".to_vec(),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                conversion.format_integer(self.take_integer_argument(remaining, conversion.get_integer_kind(target))?)
            }
            b'c' if conversion.has_no_modifier() => {
                conversion.pad_text(&[self.take_integer_argument(remaining, IntKind::new_unsigned(8))? as u8])
            }
            b's' if conversion.has_no_modifier() => {
                let text = self.take_argument(remaining, pointer)?;
                conversion.pad_text(&self.read_string(text, conversion.precision)?)
            }
            b'p' => match self
                .take_argument(remaining, pointer)
                .and_then(|pointer| self.domain.as_constant(pointer.bits))?
            {
                0 => conversion.pad_text(b"(nil)"),
                address => conversion.format_integer(IntKind::new_unsigned(pointer.width).wrap_value(address)),
            },
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' => {
                let Type::Float(kind, _) = target.floating(FloatingRank::Double) else { return None };
                let value = self.take_argument(
                    remaining,
                    ScalarField {
                        scalar: ScalarKind::Float(kind),
                        ..ScalarField::new_unsigned(0, kind.get_bit_width())
                    },
                )?;
                conversion.format_float(kind.decode_ordinal(self.domain.as_constant(value.bits)?))
            }
            letter => return self.reject_unsupported(format!("this form of `%{}` in a format", letter.escape_ascii())),
        })
    }

    fn take_integer_argument(&mut self, remaining: &mut RemainingArguments<D::Int>, kind: IntKind) -> Option<i128> {
        let promoted = kind.bits.max(self.program.target.kind(Integer::signed(IntegerRank::Int)).bits);
        let value = self.take_argument(remaining, ScalarField::new_unsigned(0, promoted))?;
        self.domain.as_constant(value.bits).map(|value| kind.wrap_value(value))
    }

    fn take_argument(
        &mut self,
        remaining: &mut RemainingArguments<D::Int>,
        field: ScalarField,
    ) -> Option<Value<D::Int>> {
        match remaining {
            RemainingArguments::VaList(list) => {
                let value = self.load_through_pointer(*list, 0, field);
                list.bits = self.domain.apply_constant(Op::Add, list.bits, 8);
                value
            }
            RemainingArguments::Slice(arguments) => {
                let is_float = |scalar| matches!(scalar, ScalarKind::Float(_));
                // An argument wider than its conversion prints its low bits on every common target.
                let is_compatible = |argument_field: ScalarField| {
                    is_float(argument_field.scalar) == is_float(field.scalar) && argument_field.width >= field.width
                };
                match arguments.split_off_first() {
                    Some(&(value, ty))
                        if ScalarField::from_type(&self.program.types, ty, None).is_some_and(is_compatible) =>
                    {
                        Some(value)
                    }
                    _ => self.reject_unsupported("a format that its arguments don't match".into()),
                }
            }
        }
    }

    /// Reads the string at `start`, up to its terminator or `limit` bytes.
    pub(super) fn read_string(&mut self, start: Value<D::Int>, limit: Option<usize>) -> Option<Vec<u8>> {
        let bytes = (0..limit.map_or(u64::MAX, |limit| limit as u64)).map(|index| self.read_byte(start, index));
        bytes.take_while(|byte| *byte != Some(0)).collect()
    }

    fn read_byte(&mut self, start: Value<D::Int>, index: u64) -> Option<u8> {
        self.trace.statement_count += 1;
        let value = self.load_through_pointer(start, index * 8, ScalarField::new_unsigned(0, 8))?;
        self.domain.as_constant(value.bits).map(|byte| byte as u8)
    }

    pub(super) fn load_through_pointer(
        &mut self,
        pointer: Value<D::Int>,
        offset: u64,
        field: ScalarField,
    ) -> Option<Value<D::Int>> {
        let place = self.dereference_pointer(pointer, offset, field.width.into());
        let value = self.is_alive().then(|| self.load_scalar(&place, field, false))?;
        if value.tag == Self::UNINITIALISED.tag {
            self.report_undefined(UndefinedBehaviour::UninitialisedRead, D::ONE);
        }
        self.is_alive().then_some(value)
    }

    pub(super) fn reject_unsupported<T>(&mut self, description: String) -> Option<T> {
        self.truncate_unsupported(description);
        None
    }
}
