//! Edits to a scenario's YAML.

use crate::{
    analysis::design::relocate::seen_from,
    input::{
        Error,
        yaml::{Node, Value},
    },
};
use std::path::Path;

/// A value that errors will blame on the place of `near`.
pub fn text(near: &Node, value: impl ToString) -> Node {
    near.holding(Value::Text(value.to_string()))
}

/// `{ a: { b: value } }` for the keys `a`, `b`.
pub fn nested(keys: &[&str], value: Node) -> Node {
    keys.iter().rfold(value, |inner, key| {
        let mut outer = inner.holding(Value::Empty);
        outer.set(key, inner);
        outer
    })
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
    let mut board = match scenario.get("board") {
        Some(inline) if inline.is_map() => inline.clone(),
        Some(file) if !file.is("default") => {
            Node::read(&file.path()?).map_err(|error| error.at(&file.place))?
        }
        _ => scenario.holding(Value::Empty),
    };
    board.merge(&nested(&["controller", "firmware"], firmware));
    scenario.set("board", board);
    Ok(())
}

/// Says whether there were any.
pub fn remove_snapshots(scenario: &mut Node) -> bool {
    fn remove(list: &mut Node) -> bool {
        let mut steps = list.one_or_more().to_vec();
        let before = steps.len();
        steps.retain(|step| step.get("start").unwrap_or(step).get("snapshot").is_none());
        let mut any = steps.len() < before;
        for each in steps.iter_mut().filter_map(|step| at(step, &["play", "each"])) {
            any |= remove(each);
        }
        list.value = Value::List(steps);
        any
    }
    scenario.get_mut("steps").is_some_and(remove)
}

/// Respells every path for a file at `output`.
pub fn relocate(scenario: &mut Node, output: &Path) {
    if let Some(board) = scenario.get_mut("board").filter(|board| !board.is("default")) {
        respell(board, output);
        relocate_board(board, output);
    }
    scenario.get_mut("steps").into_iter().for_each(|steps| relocate_steps(steps, output));
}

fn relocate_board(board: &mut Node, output: &Path) {
    if let Some(controller) = board.get_mut("controller")
        && let (Some(command), None) = (controller.get("linux"), controller.get("cwd"))
    {
        controller.set("cwd", text(command, "."));
    }
    for keys in [&["firmware"][..], &["controller", "firmware"], &["controller", "cwd"]] {
        at(board, keys)
            .filter(|path| !path.is("reference"))
            .into_iter()
            .for_each(|path| respell(path, output));
    }
}

fn relocate_steps(steps: &mut Node, output: &Path) {
    if let Value::List(steps) = &mut steps.value {
        return steps.iter_mut().for_each(|step| relocate_steps(step, output));
    }
    let step = steps;
    step.get_mut("set").into_iter().for_each(|board| relocate_board(board, output));
    for keys in [&["play"][..], &["play", "pgn"]] {
        at(step, keys).into_iter().for_each(|path| respell(path, output));
    }
    for keys in [&["start"][..], &["play", "each"]] {
        at(step, keys).into_iter().for_each(|inner| relocate_steps(inner, output));
    }
}

/// Leaves alone anything but a single value.
fn respell(path: &mut Node, output: &Path) {
    if let Ok(target) = path.path() {
        *path = text(path, seen_from(output, &target));
    }
}

fn at<'a>(node: &'a mut Node, keys: &[&str]) -> Option<&'a mut Node> {
    keys.iter().try_fold(node, |node, key| node.get_mut(key))
}
