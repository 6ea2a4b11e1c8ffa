//! `hallsim perft` beside Stockfish's `go perft`: one thread, no hash table.

mod support;

use std::process::Command;
use support::{cost, hallsim};

const RUNS: usize = 5;
const TARGET: f64 = 2.0;
const POSITIONS: [(&str, &str, u8); 3] = [
    ("start", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", 6),
    ("Kiwipete", "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", 5),
    ("rook ending", "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 7),
];

/// Debian installs Stockfish in /usr/games, which is often not on the path.
fn stockfish(fen: &str, depth: u8) -> Command {
    let script =
        r#"printf 'position fen %s\ngo perft %s\nquit\n' "$0" "$1" | PATH="$PATH:/usr/games" stockfish"#;
    let mut command = Command::new("sh");
    command.args(["-c", script, fen, &depth.to_string()]);
    command
}

fn count(command: &mut Command) -> u64 {
    let output = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let total = output.lines().find_map(|line| line.strip_prefix("Nodes searched: ")?.parse().ok());
    total.unwrap_or_else(|| panic!("{command:?} gave no count; is it installed?"))
}

fn main() {
    println!("Least CPU time of {RUNS} runs. Stockfish's start-up is subtracted; ours is not.");
    println!(
        "{:<12} {:>5} {:>11} {:>10} {:>10} {:>6}",
        "position", "depth", "nodes", "hallsim", "stockfish", "ratio"
    );
    let ratios = POSITIONS.map(|(name, fen, depth)| {
        let mut ours = hallsim();
        ours.args(["perft", &depth.to_string(), "--fen", fen]);
        let nodes = count(&mut ours);
        assert_eq!(nodes, count(&mut stockfish(fen, depth)), "the counts differ for {name}");
        let commands = [ours, stockfish(fen, depth), stockfish(fen, 1)];
        let mut least = [f64::INFINITY; 3];
        for _ in 0..RUNS {
            for (least, command) in least.iter_mut().zip(&commands) {
                *least = least.min(cost(command).cpu_seconds);
            }
        }
        let (ours, theirs) = (least[0], least[1] - least[2]);
        println!("{name:<12} {depth:>5} {nodes:>11} {ours:>8.2} s {theirs:>8.2} s {:>5.1}x", theirs / ours);
        theirs / ours
    });
    assert!(ratios[0] >= TARGET, "from the start, perft is less than {TARGET} times as fast as Stockfish's");
}
