//! Shortening a game, which cannot be done by dropping moves from its middle.

use super::tree::{nested, text, with_steps};
use crate::{
    chess::{Game, Move, Position},
    input::yaml::Node,
    scenario::{Scenario, Step, Variables, move_words},
};

/// The steps that move no piece.
const ONLOOKERS: [&str; 11] =
    ["wait", "expect", "never", "send", "type", "press", "power", "fault", "repair", "set", "sensors"];

/// The scenario with each `play` written out as its moves and the steps that follow them.
pub fn unfolded(scenario: &Scenario) -> Node {
    let mut steps = Vec::new();
    for node in &scenario.steps.to_vec() {
        let played = match Step::read(node, &scenario.board, scenario) {
            Ok(Step::Play { game, each }) => Some((Game::clone(&game), each)),
            Ok(Step::Moves { list, each }) => game_after(scenario, &steps, &list).map(|game| (game, each)),
            _ => None,
        };
        let Some((game, each)) = played else {
            steps.push(node.clone());
            continue;
        };
        for (position, &mv) in game.positions().iter().zip(game.moves()) {
            let mut variables = Variables::default();
            variables.describe_move(position, mv);
            steps.push(nested(&["move"], text(node, mv)));
            steps.extend(each.iter().map(|step| variables.fill(step)));
        }
    }
    with_steps(&scenario.node, steps)
}

/// The moves in `list`, played after `earlier`.
fn game_after(scenario: &Scenario, earlier: &[Node], list: &Node) -> Option<Game> {
    let last = positions(scenario, earlier).pop().map(|(_, position)| position);
    let mut game = Game::new(last.or_else(|| scenario.setup.start.position().ok().cloned())?);
    for word in move_words(list).ok()? {
        game.push(game.position().parse_move(&word).ok()?);
    }
    Some(game)
}

/// The index of each `move` step and the position after it, for as long as nothing else has moved a piece.
fn positions(scenario: &Scenario, steps: &[Node]) -> Vec<(usize, Position)> {
    let Ok(mut position) = scenario.setup.start.position().cloned() else { return Vec::new() };
    let moves =
        steps.iter().enumerate().filter(|(_, step)| ONLOOKERS.iter().all(|verb| step.get(verb).is_none()));
    let play = |(index, step): (usize, &Node)| {
        position = position.after(move_of(step, &position)?);
        Some((index, position.clone()))
    };
    moves.map_while(play).collect()
}

fn move_of(step: &Node, position: &Position) -> Option<Move> {
    let value = step.get("move")?;
    position.parse_move(value.get("play").unwrap_or(value).text().ok()?).ok()
}

/// The game stopped after each of its moves in turn, and there checked.
pub fn endings(scenario: &Scenario) -> Vec<Node> {
    let steps = scenario.steps.to_vec();
    let ending = |(index, position): (usize, Position)| {
        let check = nested(&["expect", "game", "fen"], text(&steps[index], position.fen()));
        with_steps(&scenario.node, [&steps[..=index], &[check]].concat())
    };
    positions(scenario, &steps).into_iter().map(ending).collect()
}

/// The game begun from a later position, the latest first and then twice as far back each time.
pub fn late_starts(scenario: &Scenario) -> Vec<Node> {
    // Firmware cannot be told a position.
    if scenario.reports.as_ref().is_some_and(|reports| reports.tells_moves()) {
        return Vec::new();
    }
    let steps = scenario.steps.to_vec();
    let positions = positions(scenario, &steps);
    let preamble = &steps[..positions.first().map_or(0, |(index, _)| *index)];
    let start = |(index, position): &(usize, Position)| {
        let resumes = (index + 1..steps.len())
            .find(|&later| ["expect", "never"].iter().all(|verb| steps[later].get(verb).is_none()))?;
        let mut node = scenario.node.clone();
        node.set("position", text(&scenario.node, position.fen()));
        Some(with_steps(&node, [preamble, &steps[resumes..]].concat()))
    };
    let latest_first = positions.iter().rev().enumerate();
    latest_first
        .filter(|(back, _)| *back == 0 || back.is_power_of_two())
        .filter_map(|(_, entry)| start(entry))
        .collect()
}
