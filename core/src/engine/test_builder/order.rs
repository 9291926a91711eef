//! The output that lists a step's stub calls and volatile writes in order. In its value, `{poll() delay()}*1000` denotes
//! 1000 repetitions of the events in braces.

use super::key_ranges::MIN_RUN_LENGTH;
use crate::memory_model::{Channel, EventField, MemoryModel, Origin};
use crate::suite::TypedStep;

/// The name of the output.
pub const ORDER: &str = "#order";
/// The maximum number of items in a repeated group.
const MAX_GROUP_LENGTH: usize = 64;
/// The maximum length in bytes of an expanded value.
const MAX_EXPANDED_LENGTH: usize = 1 << 28;

/// Returns whether steps have the output [`ORDER`]: there are several channels, and C fixes the order of their events.
pub(super) fn has_order_output(memory_model: &MemoryModel) -> bool {
    let iter_orders = || {
        memory_model
            .objects
            .iter_ids()
            .filter(|&id| matches!(memory_model[id].origin, Origin::Events(_, EventField::Order)))
    };
    iter_orders().count() > 1
        && iter_orders().all(|id| !memory_model[id].is_order_dependent && memory_model.is_output(id.locate_bit(0)))
}

/// Returns the value of [`ORDER`] for `step`.
pub(super) fn format_order(memory_model: &MemoryModel, step: &TypedStep) -> String {
    let (mut items, mut starts) = (Vec::new(), vec![0]);
    for event in &step.events {
        if matches!(event.channel, Channel::Calls(_) | Channel::Writes(_)) {
            items.push(memory_model.format_channel_name(event.channel));
        }
        starts.push(items.len());
    }
    let format_segment = |(segment, count): (&[String], u64)| match count {
        1 => segment.to_vec(),
        _ => vec![format!("{{{}}}*{count}", join_items(segment.to_vec()))],
    };
    join_items(step.split_repetitions(&items, &starts, |_| true).into_iter().flat_map(format_segment).collect())
}

/// Returns `items` separated by spaces, with each long periodic run as a group. Groups nest.
fn join_items(items: Vec<String>) -> String {
    let (mut grouped_items, mut rest) = (Vec::new(), &items[..]);
    while let Some(item) = rest.first() {
        let count_repetitions = |period| rest.chunks(period).take_while(|chunk| *chunk == &rest[..period]).count();
        let periods = 1..=MAX_GROUP_LENGTH.min(rest.len() / MIN_RUN_LENGTH);
        let run = periods.map(|period| (period, count_repetitions(period))).find(|&(_, count)| count >= MIN_RUN_LENGTH);
        let format_group = |(period, count)| format!("{{{}}}*{count}", rest[..period].join(" "));
        grouped_items.push(run.map_or_else(|| item.clone(), format_group));
        rest = &rest[run.map_or(1, |(period, count)| period * count)..];
    }
    if grouped_items.len() < items.len() { join_items(grouped_items) } else { items.join(" ") }
}

/// Returns whether two values of [`ORDER`] denote the same sequence of events.
pub fn is_same_order(first: &str, second: &str) -> bool {
    expand_groups(first).is_some_and(|first| Some(first) == expand_groups(second))
}

/// Returns `text` without groups and white space, and with `p->x` for `p[0].x`. Returns `None` if a group is malformed or
/// too long.
fn expand_groups(text: &str) -> Option<String> {
    let (mut expanded, mut group_starts, mut rest) = (String::new(), Vec::new(), text);
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        match character {
            '{' => group_starts.push(expanded.len()),
            '}' => {
                let operand = rest.strip_prefix('*')?;
                rest = operand.trim_start_matches(|character: char| character.is_ascii_digit());
                let count: usize = operand[..operand.len() - rest.len()].parse().ok()?;
                let group = expanded.split_off(group_starts.pop()?);
                if group.len().saturating_mul(count).saturating_add(expanded.len()) > MAX_EXPANDED_LENGTH {
                    return None;
                }
                expanded += &group.repeat(count);
            }
            _ => expanded.extend((!character.is_whitespace()).then_some(character)),
        }
    }
    group_starts.is_empty().then(|| expanded.replace("[0].", "->"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_loops_become_nested_groups() {
        let plain_order = format!("init() {}", format!("{}send() ", "poll() delay() ".repeat(40)).repeat(20));
        let order = join_items(plain_order.split_whitespace().map(String::from).collect());
        assert_eq!(order, "init() {{poll() delay()}*40 send()}*20");
        assert!(is_same_order(&order, &plain_order));
        assert!(!is_same_order(&order.replace("40", "41"), &plain_order));
    }

    #[test]
    fn malformed_groups_equal_no_order() {
        for order in ["{a()", "a()}*2", "{a()}", "{a()}*", "{a()}*99999999999"] {
            assert_eq!(expand_groups(order), None, "{order}");
        }
    }
}
