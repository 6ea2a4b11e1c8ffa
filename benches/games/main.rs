//! Random games through magnets, the reference firmware, the serial line and the engine.
//!
//! `cargo bench --bench games -- [GAMES [FIRST_SEED]]`

mod generate;
#[path = "../support/mod.rs"]
mod support;
mod tally;

use std::{fs, path::Path};
use support::best_of;
use tally::{Games, Tally};

const PLIES: usize = 120;
const GAMES_TIMED: u64 = 20;

fn main() {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<u64>().ok());
    let (count, first) = (numbers.next().unwrap_or(200), numbers.next().unwrap_or(1));
    // Kept after the run, so that a game that went wrong can be run again.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("games");
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }

    let [sloppy, human] = ["sloppy", "human"].map(|hands| {
        let tally = Games::write(&folder.join(hands), hands, first..first + count, PLIES).play();
        report(hands, count, &tally);
        tally
    });
    let wrong = [&sloppy.wrong[..], &human.wrong].concat();
    assert!(wrong.is_empty(), "wrong games, kept in {}: {}", folder.display(), wrong.join(" "));
    time(&Games::write(&folder.join("timed"), "human", first..first + GAMES_TIMED, PLIES));
    assert!(human.amended_percent() < 2.0, "too many moves are amended with human hands");
    assert!(sloppy.delay_ms(50) < 150.0 && human.delay_ms(50) < 150.0, "moves are shown too late");
}

fn report(hands: &str, count: u64, tally: &Tally) {
    let right = count as usize - tally.wrong.len();
    println!("{hands} hands: {right} of {count} games right, {} half-moves", tally.moves());
    let kinds: Vec<_> = tally.kinds.iter().map(|(kind, count)| format!("{kind:?} {count}")).collect();
    let habits: Vec<_> = tally.habits.iter().map(|(habit, count)| format!("{habit} {count}")).collect();
    println!("  moves    {}\n  habits   {}", kinds.join(", "), habits.join(", "));
    println!("  amended  {} ({:.2} %)", tally.amended, tally.amended_percent());
    let [median, slow, slowest] = [50, 90, 99].map(|percentile| tally.delay_ms(percentile));
    println!("  delay    median {median:.0} ms, 90 % within {slow:.0} ms, 99 % within {slowest:.0} ms");
}

fn time(games: &Games) {
    let simulated = games.play().simulated_seconds;
    let [one, two] = ["1", "2"].map(|jobs| best_of(3, games.command().args(["--jobs", jobs])));
    println!("speed: {GAMES_TIMED} games with human hands, {simulated:.0} s of play, best of 3, no trace");
    println!("  one core   {:.0} times real time, in {:.0} MB", simulated / one.wall_seconds, one.peak_mb);
    let gain = one.wall_seconds / two.wall_seconds;
    println!("  two cores  {:.0} times real time, {gain:.2} times one core", simulated / two.wall_seconds);
}
