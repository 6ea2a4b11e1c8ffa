//! PGN's export format.

use crate::chess::{Game, Outcome, Position, Side};

const LINE_WIDTH: usize = 79;

/// A game as PGN. `tags` replace or add to the seven that PGN requires; unless they give a `Result`,
/// it is that of the game's outcome, claimable or not.
pub fn write(game: &Game, tags: &[(&str, &str)]) -> String {
    let given = |name: &str| tags.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
    let result = given("Result").unwrap_or(game.outcome().map_or("*", Outcome::result));
    let fen = game.start().fen();
    let mut header = vec![
        ("Event", "?"),
        ("Site", "?"),
        ("Date", "????.??.??"),
        ("Round", "?"),
        ("White", "?"),
        ("Black", "?"),
    ];
    header.push(("Result", result));
    if *game.start() != Position::start() {
        header.extend([("SetUp", "1"), ("FEN", &fen)]);
    }
    for &(name, value) in tags {
        match header.iter_mut().find(|(key, _)| *key == name) {
            Some(tag) => tag.1 = value,
            None => header.push((name, value)),
        }
    }

    let mut text = String::new();
    for (name, value) in header {
        let value = value.replace('\\', r"\\").replace('"', "\\\"").replace(char::is_control, " ");
        text += &format!("[{name} \"{value}\"]\n");
    }
    let moves = game.positions().iter().zip(game.moves()).enumerate().map(|(ply, (position, &mv))| {
        let (number, san) = (position.move_number(), position.san(mv));
        match position.side_to_move() {
            Side::White => format!("{number}. {san}"),
            Side::Black if ply == 0 => format!("{number}... {san}"),
            Side::Black => san,
        }
    });
    let mut column = LINE_WIDTH;
    for word in moves.chain([result.to_owned()]) {
        let fits = column + 1 + word.len() <= LINE_WIDTH;
        column = word.len() + if fits { column + 1 } else { 0 };
        text.push(if fits { ' ' } else { '\n' });
        text += &word;
    }
    text + "\n\n"
}
