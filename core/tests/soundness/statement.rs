//! Random statements, as markup. Several patterns make a goal infeasible unless an alias, a stub, a device or a late
//! iteration intervenes, so the programs contain both infeasible goals and goals that only appear infeasible.

use crate::expression::{
    format_array_element, format_comparison, format_compound_decision, format_member, format_nonzero_test,
    format_operation, format_pointer_comparison, format_pointer_element, format_single_decision, format_sum,
};
use crate::generator::Feature::*;
use crate::generator::Generator;
use crate::markup::{SiteKind, instrument_site, mark_site, select_text};

fn format_line(text: &str) -> String {
    format!("{}{text}\n", select_text("", "begin_statement(); "))
}

fn format_if(decision: &str, body: &str) -> String {
    format_line(&format!("if ({decision}) {{\n{body}}}"))
}

fn format_loop(header: &str, body: &str) -> String {
    format_line(&format!("{header} {{{}\n{body}}}", select_text("", "begin_iteration();")))
}

fn format_update(variable: &str, step: i32) -> String {
    match step {
        1 => format_operation("$++", "INCREMENT(#, $)", &[variable]),
        -1 => format_operation("$--", "DECREMENT(#, $)", &[variable]),
        ..=0 => format_operation("$ -= $", "DECREASE(#, $, $)", &[variable, &(-step).to_string()]),
        _ => format_operation("$ += $", "INCREASE(#, $, $)", &[variable, &step.to_string()]),
    }
}

impl Generator {
    pub fn generate_body(&mut self) -> String {
        let mut body = self.generate_pattern();
        if self.random.bool() {
            body =
                if self.random.bool() { body + &self.generate_statement() } else { self.generate_statement() + &body };
        }
        if self.has_feature(NonReturning) && self.random.u32(..5) == 0 {
            // `wait_tick` delimits the iterations in the output, so runs that stop after the same one are comparable.
            let stop = select_text("", "if (!--main_loop_iteration_count) end_step(ENDLESS);");
            let iteration = format_if(&self.generate_decision(), &self.generate_effect());
            return body + &format_loop("for (;;)", &(iteration + &format_line(&format!("wait_tick();{stop}"))));
        }
        // Proofs about state that reaches no output are slow, so most results depend on the static locals.
        let state = if self.has_feature(StaticLocals) { "x ^ y ^ count ^ total" } else { "x ^ y" };
        body + &format_line(&format!("return {};", self.pick_item(&[state, state, state, state, "x", "y & 1"])))
    }

    fn generate_pattern(&mut self) -> String {
        self.statement_depth -= 1;
        let text = self.expand_production(&[
            (4, &[], Self::generate_reload),
            (3, &[], Self::generate_nested_test),
            (1, &[], Self::generate_switch),
            (1, &[], Self::generate_counted_loop),
            (1, &[], Self::generate_conditional_initialization),
            (24, &[NegativeCounters], Self::generate_counted_loop),
            (10, &[Stubs, Globals], Self::generate_reload),
            (3, &[Stubs, Globals], Self::generate_deferred_write),
            (5, &[Pointers], Self::generate_reload),
            (1, &[Pointers], Self::generate_cursor_loop),
            (5, &[Structs], Self::generate_reload),
            (5, &[Unions], Self::generate_reload),
            (6, &[Volatile], Self::generate_volatile_reload),
            (6, &[Floats], Self::generate_float_test),
            (8, &[StaticLocals], Self::generate_state_transition),
        ]);
        self.statement_depth += 1;
        text
    }

    fn generate_statement(&mut self) -> String {
        match self.random.u32(..6) {
            0 if self.statement_depth > 0 && !self.is_in_loop => self.generate_pattern(),
            0..3 => format_if(&self.generate_decision(), &self.generate_branch()),
            3 => {
                let (decision, first, second) =
                    (self.generate_decision(), self.generate_branch(), self.generate_effect());
                format_line(&format!("if ({decision}) {{\n{first}}} else {{\n{second}}}"))
            }
            _ => self.generate_effect(),
        }
    }

    /// Returns the body of a branch, which may end the call.
    fn generate_branch(&mut self) -> String {
        self.expand_production(&[
            (4, &[], Self::generate_effect),
            (3, &[], |generator| format_line(&format!("return {};", generator.generate_constant()))),
            (2, &[NonReturning], |_| format_line("reset_system();")),
            (1, &[NonReturning], |_| format_line(&select_text("for (;;) {}", "end_step(ENDLESS);"))),
        ])
    }

    /// Returns a store or a stub call.
    fn generate_effect(&mut self) -> String {
        let text = self.expand_production(&[
            (3, &[], |generator| format!("{} = {}", generator.generate_lvalue(), generator.generate_constant())),
            (3, &[], |generator| format!("{} = {}", generator.generate_lvalue(), generator.generate_integer())),
            (1, &[], |generator| {
                format_operation(
                    "$ += $",
                    "INCREASE(#, $, $)",
                    &[generator.pick_item(&["x", "y"]), &generator.generate_integer()],
                )
            }),
            (1, &[Pointers], |generator| format!("r = {}", generator.generate_pointer())),
            (1, &[Structs], |generator| {
                format!(
                    "{} = {}",
                    format_member(&generator.generate_node_pointer(), "link"),
                    generator.generate_input_pointer()
                )
            }),
            (1, &[Structs], |_| {
                ["s", "t"].map(|pointer| format_operation("*$", "RECORD(#, $)", &[pointer])).join(" = ")
            }),
            // No NaN is stored, because its bits depend on the processor.
            (1, &[Unions], |generator| {
                format!("{} = {}", generator.generate_real_member(), generator.generate_float_constant())
            }),
            (2, &[Stubs], |generator| format!("fill_buffer({})", generator.generate_pointer())),
            (1, &[Stubs], |generator| format!("send_buffer({})", generator.generate_pointer())),
            (1, &[Stubs], |generator| format!("send_value({})", generator.generate_integer())),
            (1, &[Stubs], |_| "x = read_sensor()".into()),
            (1, &[Stubs, Globals], |_| "subscribe(on_event)".into()),
            (1, &[Stubs, Pointers], |_| "r = acquire_buffer()".into()),
            (3, &[Stubs, Structs], |generator| format!("update_node({})", generator.generate_node_pointer())),
            (2, &[Volatile], |generator| format!("x = {}", generator.generate_volatile_read())),
            (2, &[Volatile], |generator| {
                let (source, instrumented) = generator.pick_item(&[
                    ("status = (", "write_volatile(0, ("),
                    ("port = (", "write_volatile(1, (unsigned char)("),
                ]);
                format!(
                    "{}{}{}",
                    select_text(source, instrumented),
                    generator.generate_integer(),
                    select_text(")", "))")
                )
            }),
            (3, &[Floats], |generator| format!("h = {}", generator.generate_float())),
            (3, &[StaticLocals], |generator| {
                format_update(generator.pick_item(&["count", "total"]), generator.pick_item(&[1, 1, -1, 2]))
            }),
        ]);
        format_line(&format!("{text};"))
    }

    /// Returns a branch on the comparison of `left` and `right` by a random operator.
    fn generate_test(&mut self, left: &str, right: &str) -> String {
        let decision = format_single_decision(&format_comparison(left, self.generate_operator(), right));
        format_if(&decision, &self.generate_branch())
    }

    /// Fixes the value of an lvalue, runs an effect that may overwrite it, and tests it again.
    fn generate_reload(&mut self) -> String {
        let (lvalue, effect) = (self.generate_lvalue(), self.generate_effect());
        if self.random.bool() {
            let constant = self.pick_item(&["0", "1", "3"]);
            format_line(&format!("{lvalue} = {constant};")) + &effect + &self.generate_test(&lvalue, constant)
        } else {
            format_line(&format!("x = {lvalue};")) + &effect + &self.generate_test(&lvalue, "x")
        }
    }

    /// Passes an address or a callback to one stub, and tests whether a later stub has used it.
    fn generate_deferred_write(&mut self) -> String {
        let (escape, variable) = self.pick_item(&[
            ("fill_buffer(&y);", "y"),
            ("job.link = &y; update_node(&job);", "y"),
            ("update_node(&job);", "job.value"),
            ("subscribe(on_event);", "hidden"),
            ("send_value(y);", "y"),
            ("send_value(hidden);", "hidden"),
        ]);
        format_line(&format!("{escape}\n{variable} = 0;\nwait_tick();")) + &self.generate_test(variable, "0")
    }

    fn generate_volatile_reload(&mut self) -> String {
        let read = self.generate_volatile_read();
        format_line(&format!("x = {read};")) + &self.generate_test(&read, "x")
    }

    /// Tests one value twice, so that the outer test restricts the inner one.
    fn generate_nested_test(&mut self) -> String {
        let value = self.generate_integer();
        let outer = format_comparison(&value, self.generate_operator(), &self.generate_constant());
        let constant = self.generate_constant();
        if self.random.u32(..3) == 0 {
            let (operator, inner) =
                (self.pick_item(&["&&", "||"]), format_comparison(&value, self.generate_operator(), &constant));
            return format_if(
                &format_compound_decision(&format!("{outer} {operator} {inner}")),
                &self.generate_branch(),
            );
        }
        let effect = if self.random.bool() { self.generate_effect() } else { String::new() };
        format_if(&format_single_decision(&outer), &(effect + &self.generate_test(&value, &constant)))
    }

    /// The inner test of the `else` branch can depend on NaN, an infinity or rounding.
    fn generate_float_test(&mut self) -> String {
        let (value, constant) = (self.generate_float(), self.generate_float_constant());
        let outer = format_single_decision(&format_comparison(&value, self.generate_operator(), &constant));
        let (effect, inner) = (self.generate_effect(), self.generate_test(&value, &constant));
        format_line(&format!("if ({outer}) {{\n{effect}}} else {{\n{inner}}}"))
    }

    fn generate_conditional_initialization(&mut self) -> String {
        let (first, other) = (self.generate_decision(), self.generate_decision());
        let second = if self.random.bool() { &first } else { &other };
        let store = format_line(&format!("u = a;{}", select_text("", "u_is_set = 1;")));
        let load = format_line(&format!("x = {};", format_operation("$", "READ_IF_SET(#, $)", &["u"])));
        format_if(&first, &store) + &format_if(second, &load)
    }

    fn generate_state_transition(&mut self) -> String {
        let (variable, limit) = (self.pick_item(&["count", "total"]), self.pick_item(&["2", "3", "7", "20"]));
        let step = self.pick_item(&[1, 1, 2, -1]);
        let guard = format_comparison(variable, self.pick_item(&["<", "<", "!=", "<="]), limit);
        let update = format_if(&format_single_decision(&guard), &format_line(&(format_update(variable, step) + ";")));
        let threshold = self.pick_item(&[limit, limit, "5", "-20"]);
        update + &self.generate_test(variable, threshold)
    }

    fn generate_switch(&mut self) -> String {
        // Without enclosing parentheses, which the location in the report would exclude.
        let value = self.generate_variable() + self.pick_item(&["", "", " & 3", " | 2", " ^ b"]);
        let mut labels = [-1, 0, 1, 2, 3, 5, 200, 300];
        self.random.shuffle(&mut labels);
        let mut body = String::new();
        for label in &labels[..self.random.usize(1..4)] {
            body += &mark_site(SiteKind::Case, &format!("case {label}:{}", select_text("", "enter_case(#);")));
            body += "\n";
            body += &if self.random.u32(..4) == 0 {
                self.generate_test(&format!("({value})"), "1")
            } else {
                self.generate_effect()
            };
            body += self.pick_item(&["break;\n", "break;\n", ""]);
        }
        body += &if self.random.bool() {
            format!("default:{}\n{}", select_text("", "enter_default();"), self.generate_effect())
        } else {
            select_text("", "default: enter_default();")
        };
        format_line(&format!(
            "switch ({}) {{\n{body}}}",
            instrument_site(SiteKind::Case, "$", "SWITCH_VALUE(#, $)", &[&value])
        ))
    }

    /// Returns a loop over the counter `i`, which may take over a hundred iterations to reach a goal in its body.
    fn generate_counted_loop(&mut self) -> String {
        let start = if self.has_feature(NegativeCounters) { self.pick_item(&[-40, -16, -16, -3, -1, 30]) } else { 0 };
        let step = if start > 0 { self.pick_item(&[-1, -2]) } else { self.pick_item(&[1, 1, 1, 2, 3]) };
        let operator = if step < 0 { self.pick_item(&[">", ">="]) } else { self.pick_item(&["<", "<="]) };
        // Long loops take most of the engine's time, so only the profiles about counters have them.
        let bound = self.expand_production(&[
            (1, &[], |generator| generator.pick_item(&["4", "(a & 7)", "(b & 15)"]).into()),
            (6, &[NegativeCounters], |generator| generator.pick_item(&["a", "a", "a", "b", "n", "20"]).into()),
        ]);
        let ty = self.pick_item(&["int", "int", "int", "short", "long"]);
        let decision = format_single_decision(&format_comparison("i", operator, &bound));
        let header = format!("for ({ty} i = {start}; {decision}; {})", format_update("i", step));
        self.is_in_loop = true;
        let body = self.expand_production(&[
            (3, &[], Self::generate_counter_test),
            (1, &[], Self::generate_statement),
            (2, &[], |generator| {
                let array = if generator.has_feature(Globals) { "table" } else { "cells" };
                let (offset, distance) = generator.pick_item(&[("16", 3), ("16", 4), ("40", 4), ("40", 5), ("40", 6)]);
                let index = format!("{} >> {distance}", format_sum("i", offset));
                format_line(&format!("{} = 1;", format_array_element(array, &index)))
            }),
            (1, &[], |generator| {
                format_line(&(format_update("x", generator.pick_item(&[1, -1, 2])) + ";"))
                    + &generator.generate_counter_test()
            }),
            (2, &[Pointers], |generator| {
                format_line(&format!("x ^= {};", format_pointer_element(generator.pick_item(&["p", "q"]), "i")))
            }),
            (8, &[Stubs], |generator| generator.generate_polling_exit("read_sensor()")),
            (4, &[Volatile], |generator| {
                let read = generator.generate_volatile_read();
                generator.generate_polling_exit(&read)
            }),
        ]);
        self.is_in_loop = false;
        format_loop(&header, &body)
    }

    fn generate_counter_test(&mut self) -> String {
        let threshold = self.pick_item(&["-41", "-17", "-1", "0", "8", "8", "25", "60", "127"]);
        let decision = format_single_decision(&format_comparison("i", self.generate_operator(), threshold));
        // A `return` would usually end the loop in its first iteration.
        let body = if self.random.u32(..4) == 0 { self.generate_branch() } else { self.generate_effect() };
        format_if(&decision, &body)
    }

    fn generate_polling_exit(&mut self, read: &str) -> String {
        let exit = self.generate_counter_test() + &format_line(self.pick_item(&["break;", "return i;"]));
        format_if(&format_single_decision(&format_nonzero_test(read)), &exit)
    }

    fn generate_cursor_loop(&mut self) -> String {
        let (base, length) = (self.pick_item(&["p", "cells"]), self.pick_item(&["(b & 3)", "(b & 7)", "2"]));
        let end = select_text(&format!("{base} + {length}"), &format!("offset_pointer({base}, {length})"));
        let decision = format_single_decision(&format_pointer_comparison("r", "<", &end));
        let header = format!("for (r = {base}; {decision}; {})", select_text("r++", "r = offset_pointer(r, 1)"));
        let store = format!("{} = {};", format_operation("*$", "DEREFERENCE(#, $)", &["r"]), self.generate_integer());
        format_loop(&header, &format_line(&store))
    }
}
