//! Edits to a scenario's YAML.

use crate::{
    input::{
        Error,
        yaml::{Node, Value},
    },
    scenario::{Scenario, Step, own_board},
};

/// A value that errors will blame on the place of `near`.
pub fn text(near: &Node, value: impl ToString) -> Node {
    near.holding(Value::Text(value.to_string().into()))
}

/// `{ a: { b: value } }` for the keys `a`, `b`.
pub fn nested(keys: &[&str], value: Node) -> Node {
    keys.iter().rfold(value, |inner, key| {
        let mut outer = inner.holding(Value::Empty);
        outer.set(key, inner);
        outer
    })
}

/// All of a scenario's file.
pub fn document(scenario: &Scenario) -> Node {
    with_steps(&scenario.node, scenario.steps.to_vec())
}

pub fn with_steps(scenario: &Node, steps: Vec<Node>) -> Node {
    let mut changed = scenario.clone();
    // Taken out first, so that the steps come last in the file.
    changed.remove("steps");
    changed.set("steps", scenario.holding(Value::List(steps)));
    changed
}

pub fn set_tolerances(scenario: &mut Node, names: &[&str]) {
    if names.is_empty() {
        return scenario.remove("tolerances");
    }
    let names = names.iter().map(|name| text(scenario, name)).collect();
    scenario.set("tolerances", scenario.holding(Value::List(names)));
}

/// Brings the board inline, since a scenario has no other place to name firmware.
pub fn set_firmware(scenario: &mut Node, firmware: Node) -> Result<(), Error> {
    let mut board = own_board(scenario)?.unwrap_or_else(|| scenario.holding(Value::Empty));
    board.merge(&nested(&["controller", "firmware"], firmware));
    scenario.set("board", board);
    Ok(())
}

fn is_snapshot(step: &Node) -> bool {
    step.get("start").unwrap_or(step).get("snapshot").is_some()
}

pub fn has_snapshot(step: &Node) -> bool {
    is_snapshot(step) || Step::inner(step).iter().any(has_snapshot)
}

/// What is left of a step, if anything is.
pub fn without_snapshots(mut step: Node) -> Option<Node> {
    for (verb, key) in [("play", "each"), ("repeat", "steps")] {
        if let Some(inner) = step.get_mut(verb).and_then(|options| options.get_mut(key)) {
            inner.value =
                Value::List(inner.one_or_more().iter().cloned().filter_map(without_snapshots).collect());
        }
    }
    let is_empty_repeat = step.get("repeat").is_some() && Step::inner(&step).is_empty();
    (!is_snapshot(&step) && !is_empty_repeat).then_some(step)
}
