//! `--stats` and `--trace`: subscribers to the engine's tracing spans. The engine reports costs, and the clock is here.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fencepost_core::report::Report;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

/// The number of goals that the statistics list.
const MAX_GOAL_COUNT: usize = 20;

/// Installs the subscribers that the flags ask for. Returns the collector of `--stats`.
pub fn install_subscribers(collects_statistics: bool, prints_trace: bool) -> Option<Statistics> {
    let statistics = collects_statistics.then(Statistics::default);
    if collects_statistics || prints_trace {
        let printer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        let printer = printer.with_timer(tracing_subscriber::fmt::time::uptime()).with_span_events(FmtSpan::CLOSE);
        let subscriber = tracing_subscriber::registry().with(statistics.clone()).with(prints_trace.then_some(printer));
        tracing::subscriber::set_global_default(subscriber).expect("a process runs one analysis command");
    }
    statistics
}

/// A tracing layer that adds up time and cost.
#[derive(Clone, Default)]
pub struct Statistics(Arc<Mutex<Totals>>);

#[derive(Default)]
struct Totals {
    functions: BTreeMap<Subject, Usage>,
    /// By the name of the phase and that of the engine. A phase's own total has no engine.
    phases: BTreeMap<(String, Option<String>), Usage>,
    solver_costs: BTreeMap<String, u64>,
    /// By function and goal.
    goals: BTreeMap<(Subject, Subject), Usage>,
}

/// A function, phase, engine or goal. `name` is the text of a goal.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    name: String,
    file: String,
    line: u64,
    column: u64,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    time: Duration,
    cost: u64,
    resolved_count: u64,
}

impl Usage {
    fn add_usage(&mut self, other: Self) {
        self.time += other.time;
        self.cost += other.cost;
        self.resolved_count += other.resolved_count;
    }

    fn format_columns(self) -> String {
        format!("{:>10.1} {:>12}", self.time.as_secs_f64() * 1e3, self.cost)
    }
}

/// The fields of a span or event, and the time spent inside the span.
#[derive(Default)]
struct SpanData {
    subject: Subject,
    usage: Usage,
    entry_time: Option<Instant>,
    /// The time in the goals inside this one, such as the mutants that its witness was run on.
    nested_goal_time: Duration,
}

impl Visit for SpanData {
    fn record_u64(&mut self, field: &Field, value: u64) {
        match field.name() {
            "line" => self.subject.line = value,
            "column" => self.subject.column = value,
            "cost" => self.usage.cost = value,
            "resolved" => self.usage.resolved_count = value,
            _ => {}
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "name" | "text" => self.subject.name = value.into(),
            "file" => self.subject.file = value.into(),
            _ => {}
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if field.name() == "tier" {
            self.subject.name = format!("{value:?}").to_lowercase();
        }
    }
}

fn update_span<S: Subscriber + for<'a> LookupSpan<'a>>(
    context: &Context<S>,
    id: &Id,
    update: impl FnOnce(&mut SpanData),
) {
    if let Some(span) = context.span(id)
        && let Some(data) = span.extensions_mut().get_mut()
    {
        update(data);
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Statistics {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let mut data = SpanData::default();
        attributes.record(&mut data);
        context.span(id).expect("the registry has a new span").extensions_mut().insert(data);
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        update_span(&context, id, |data| values.record(data));
    }

    fn on_enter(&self, id: &Id, context: Context<S>) {
        update_span(&context, id, |data| data.entry_time = Some(Instant::now()));
    }

    fn on_exit(&self, id: &Id, context: Context<S>) {
        update_span(&context, id, |data| {
            data.usage.time += data.entry_time.take().map_or_default(|time| time.elapsed())
        });
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut data = SpanData::default();
        event.record(&mut data);
        if data.usage.cost > 0 {
            *self.lock_totals().solver_costs.entry(data.subject.name).or_default() += data.usage.cost;
        }
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let span = context.span(&id).expect("the registry has a closing span");
        let Some(SpanData { subject, mut usage, nested_goal_time, .. }) = span.extensions_mut().remove() else {
            return;
        };
        let find_ancestor = |kind: &str| {
            let ancestor = span.scope().find(|ancestor| ancestor.name() == kind);
            ancestor
                .and_then(|ancestor| Some(ancestor.extensions().get::<SpanData>()?.subject.clone()))
                .unwrap_or_default()
        };
        let mut totals = self.lock_totals();
        let total = match span.name() {
            "function" => totals.functions.entry(subject).or_default(),
            "phase" => {
                totals.functions.entry(find_ancestor("function")).or_default().cost += usage.cost;
                totals.phases.entry((subject.name, None)).or_default()
            }
            "engine" => totals.phases.entry((find_ancestor("phase").name, Some(subject.name))).or_default(),
            "goal" => {
                if let Some(parent) = span.parent().filter(|parent| parent.name() == "goal") {
                    update_span(&context, &parent.id(), |data| data.nested_goal_time += usage.time);
                }
                usage.time = usage.time.saturating_sub(nested_goal_time);
                totals.goals.entry((find_ancestor("function"), subject)).or_default()
            }
            _ => return,
        };
        total.add_usage(usage);
    }
}

impl Statistics {
    fn lock_totals(&self) -> std::sync::MutexGuard<'_, Totals> {
        self.0.lock().expect("no subscriber panics")
    }

    /// Returns the tables of `--stats`. `report` supplies the status of each goal.
    pub fn format_tables(&self, report: &Report) -> String {
        let totals = self.lock_totals();
        let format_heading = |title: &str| format!("\n{:>10} {:>12}  {title}", "time (ms)", "cost");
        let mut lines = vec![format_heading("function")];
        for (function, usage) in sort_by_time(&totals.functions) {
            lines.push(format!("{}  {} ({}:{})", usage.format_columns(), function.name, function.file, function.line));
        }
        lines.push(format_heading("phase and engine"));
        let rows = sort_by_time(&totals.phases);
        for ((phase, _), usage) in rows.iter().filter(|((_, engine), _)| engine.is_none()) {
            lines.push(format!("{}  {phase}", usage.format_columns()));
            for ((engine_phase, engine), usage) in &rows {
                if let Some(engine) = engine
                    && engine_phase == phase
                    && (usage.cost > 0 || usage.resolved_count > 0)
                {
                    lines.push(format!("{}    {engine}: {} resolved", usage.format_columns(), usage.resolved_count));
                }
            }
        }
        lines.push(format!("\n{:>23}  solver tier", "cost"));
        lines.extend(totals.solver_costs.iter().map(|(tier, cost)| format!("{cost:>23}  {tier}")));
        lines.push(format_heading("goal"));
        for ((function, goal), usage) in sort_by_time(&totals.goals).into_iter().take(MAX_GOAL_COUNT) {
            let status = find_status(report, function, goal).unwrap_or("not reported");
            lines.push(format!(
                "{}  {}, line {}: {} ({status})",
                usage.format_columns(),
                function.name,
                goal.line,
                goal.name
            ));
        }
        lines.join("\n")
    }
}

fn sort_by_time<K>(usages: &BTreeMap<K, Usage>) -> Vec<(&K, &Usage)> {
    let mut entries = Vec::from_iter(usages);
    entries.sort_by_key(|(_, usage)| Reverse(usage.time));
    entries
}

/// Returns the name of the status that `report` has for `goal` of `function`.
fn find_status(report: &Report, function: &Subject, goal: &Subject) -> Option<&'static str> {
    let functions =
        report.functions.iter().filter(|entry| entry.name == function.name && entry.location.file == function.file);
    let mut entries = functions.flat_map(|entry| entry.goals());
    let entry = entries.find(|entry| {
        (u64::from(entry.location.line), u64::from(entry.location.column)) == (goal.line, goal.column)
            && entry.text() == goal.name
    })?;
    Some(entry.verdict.status.name())
}
