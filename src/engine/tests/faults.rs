use super::*;

const KINGSIDE: u64 = 0xf0f0_f0f0;

fn lost() -> Message {
    Message::ModuleLost { module: "0x21".into(), squares: KINGSIDE, why: "absent".into() }
}

fn back() -> Message {
    Message::ModuleBack { module: "0x21".into(), squares: KINGSIDE }
}

/// The board comes back from a reset with these squares changed.
fn reset(table: &mut Table, changes: &str) {
    table.occupied ^= squares(changes);
    let occupancy = Message::Occupancy(table.occupied.0);
    table.hear(Message::Booted { cause: "watchdog".into() }).wait(50).hear(occupancy);
}

#[test]
fn a_reset_in_mid_capture_loses_nothing() {
    let mut table = Table::at(ONE_VICTIM);
    reset(table.hands("-e4"), "d5");
    table.hands("+d5").ends("e4d5").says("restarted (watchdog)");
}

#[test]
fn moves_made_while_the_board_was_away_are_read() {
    let mut table = Table::new();
    reset(&mut table, "e2 e4 e7 e6 g1 f3");
    table.wait(3000);
    assert!(["e2e4 e7e6 g1f3", "g1f3 e7e6 e2e4"].contains(&table.engine.game().uci().as_str()));
}

#[test]
fn a_lost_module_is_named_and_caught_up_with() {
    let mut table = Table::new();
    table.hear(lost()).says("module 0x21 (e1 to h4) is absent").hands("-d2 +d4 -d7 +d5").ends("d2d4 d7d5");
    table.hear(back()).hands("1 -g1 1 +f3").ends("d2d4 d7d5 g1f3").directly();
}

#[test]
fn a_module_that_is_lost_at_boot_is_no_missing_pieces() {
    let mut table = Table::at(ONE_VICTIM);
    let there = table.occupied & Bitboard(KINGSIDE);
    reset(&mut table, &list(there, "").replace(',', ""));
    table.hear(lost()).wait(9000).lights("").hear(back());
    there.into_iter().for_each(|square| table.set(square, true));
    table.ends("").hands("-e4 -d5 +d5").ends("e4d5").directly();
}

#[test]
fn a_piece_that_could_have_gone_out_of_sight_is_not_taken_to_have_captured() {
    Table::at("4k3/1p6/8/3B4/8/8/8/K7 w - - 0 1").hear(lost()).hands("-d5 -e8 +d8").ends("");
}

#[test]
fn a_single_module_follows_the_moves_that_it_can_see() {
    let sensors = Bitboard(0x0f0f_0f0f);
    let occupied = Position::start().occupied() & sensors;
    let mut table = Table::with(Position::start(), occupied, Options { sensors, ..Options::default() });
    table.wait(9000).lights("").hands("-d2 +d4").ends("d2d4");
}

#[test]
fn the_game_goes_on_around_a_dead_sensor_which_is_named() {
    let occupied = Position::start().occupied().without(square("g1"));
    let mut table = Table::with(Position::start(), occupied, Options::default());
    table.wait(4000).says("a piece belongs on g1").hands("-f2 +f3").ends("f2f3").lights("f2 f3 g1");
    table.hands("-e7 +e5 +h3").ends("f2f3 e7e5 g1h3").lights("g1 h3").directly();
}

#[test]
fn a_sensor_that_dies_under_a_piece_with_a_victim_is_no_capture() {
    Table::at(ONE_VICTIM).hands("-e4 6000 -a2 +a3 -a7 +a6 -b2 +b3").ends("a2a3 a7a6 b2b3").directly();
}

#[test]
fn a_move_onto_a_dead_sensor_is_named_and_waits_for_the_repair() {
    Table::new().hands("-e2 11000").says("can go to e3 or e4").hands("-e7 +e5 +e4").ends("e2e4 e7e5");
}

#[test]
fn the_game_goes_on_around_a_stuck_sensor() {
    let mut table = Table::new();
    table.hands("+e5 6000").says("e5").hands("-e2 +e4 -e7 3000").shows("e2e4");
    table.hands("-g1 +f3").ends("e2e4 e7e5 g1f3").directly();
}

#[test]
fn a_flicker_under_a_victim_is_no_capture() {
    let flicker = "60 -d5 40 +d5 ".repeat(8);
    Table::at(ONE_VICTIM).hands(&format!("-e4 {flicker} 5000 +e5")).ends("e4e5").directly();
}

#[test]
fn a_capturer_may_wobble_as_it_lands() {
    let wobble = "30 -d5 30 +d5 ".repeat(4);
    Table::at(ONE_VICTIM).hands(&format!("-e4 -d5 +d5 {wobble}")).ends("e4d5").directly();
}

#[test]
fn a_flicker_elsewhere_does_not_hold_up_the_game() {
    let flicker = "100 -a1 100 +a1 ".repeat(4);
    Table::new().hands(&format!("{flicker} 1 -e2 {flicker} 1 +e4 {flicker}")).shows("e2e4").directly();
}

#[test]
fn moves_to_and_from_a_chattering_sensor_are_read_from_the_other_squares() {
    let mut table = Table::new();
    table.hear(Message::Suspect(square("f3"))).says("f3 chatters").hands("-g1 -a7 +a6").ends("g1f3 a7a6");
    table.hands("+e5").ends("g1f3 a7a6 f3e5").directly();
}

#[test]
fn a_board_that_never_answers_is_reported_once() {
    let mut engine = Engine::new(Game::default(), Options::default());
    while let Some(at) = engine.deadline().filter(|&at| at < Time::secs(30)) {
        engine.advance(at);
    }
    let outputs = std::iter::from_fn(|| engine.next_output());
    assert_eq!(outputs.filter(|output| matches!(output, Output::Notice(_))).count(), 1);
}

#[test]
fn the_bytes_of_the_protocol_page_light_a_lifted_pawn() {
    let mut engine = Engine::new(Game::default(), Options::default());
    let lines = [
        "$ready hallsim 1 power *d42e",
        "$0 board ffff00000000ffff 0 *4db4",
        "$ok 7ac7 *9561",
        "$1 lift e2 *b265",
    ];
    for byte in lines.join("\r\n").bytes() {
        engine.receive(Time::ms(1), &[byte]);
    }
    let Some(Output::Send(last)) = std::iter::from_fn(|| engine.next_output()).last() else { panic!() };
    let last = String::from_utf8(last).unwrap();
    assert!(last.contains("$show 282828 e2 006000 e3 e4 *"), "{last}");
}
