use super::*;

/// Every order of `steps`, as scripts.
fn orders(steps: &[&str]) -> Vec<String> {
    if steps.is_empty() {
        return vec![String::new()];
    }
    let starting_with = |first: usize| {
        let rest = [&steps[..first], &steps[first + 1..]].concat();
        orders(&rest).into_iter().map(move |tail| format!("{} {tail}", steps[first]))
    };
    (0..steps.len()).flat_map(starting_with).collect()
}

#[test]
fn a_plain_move_is_shown_within_150_ms() {
    Table::new().hands("-e2 +e4 110").shows("e2e4").hands("-g8 +f6 110").shows("e2e4 g8f6");
}

#[test]
fn a_capture_is_read_with_either_piece_lifted_first() {
    Table::at(ONE_VICTIM).hands("-e4 -d5 +d5 110").shows("e4d5");
    Table::at(ONE_VICTIM).hands("-d5 9000 -e4 9000 +d5 110").shows("e4d5");
    Table::at(TWO_VICTIMS).hands("-e4 -f5 30 +f5").ends("e4f5");
}

#[test]
fn castling_is_read_in_any_order_at_any_pace() {
    for (uci, steps) in [("e1g1", ["-e1", "+g1", "-h1", "+f1"]), ("e1c1", ["-e1", "+c1", "-a1", "+d1"])] {
        let is_possible =
            |script: &&String| steps.chunks(2).all(|half| script.find(half[0]) < script.find(half[1]));
        for script in orders(&steps).iter().filter(is_possible) {
            Table::at(CASTLING).hands(script).ends(uci).directly();
            Table::at(CASTLING).hands(&script.replace(' ', " 8000 ")).ends(uci);
        }
    }
}

#[test]
fn castling_may_be_slid() {
    Table::at(CASTLING).hands("-e1 200 +f1 90 -f1 200 +g1 -h1 +f1").ends("e1g1").directly();
    Table::at(CASTLING).hands("-a1 200 +b1 90 -b1 +c1 90 -c1 +d1 -e1 +c1").ends("e1c1").directly();
}

#[test]
fn a_rook_that_could_have_castled_is_a_rook_move() {
    Table::at(CASTLING).hands("-h1 +f1").ends("h1f1");
    Table::at(CASTLING).hands("-h1 +f1 200 -a7 10").shows("h1f1");
}

#[test]
fn castling_through_check_records_nothing() {
    let mut table = Table::at("4kr2/8/8/8/8/8/8/4K2R w K - 0 1");
    table.hands("-e1 +g1 -h1 +f1 9000").shows("").lights("e1 f1 g1 h1").directly();
}

#[test]
fn en_passant_is_read_in_any_order() {
    for script in orders(&["-e5", "+d6", "-d5"]).iter().filter(|script| script.starts_with('-')) {
        Table::at(EN_PASSANT).hands(&script.replace(' ', " 6000 ")).ends("e5d6").directly();
    }
}

#[test]
fn en_passant_after_a_slide_is_not_a_capture_on_the_square_passed() {
    let fen = "4k3/3p4/8/4P3/8/8/8/4K3 b - - 0 1";
    Table::at(fen).hands("-d7 +d6 3000 -d6 +d5 -d5 -e5 +d6").ends("d7d5 e5d6");
    Table::at(fen).hands("-d7 +d5 3000 -d5 +d6 1000 -e5 -d6 +d6").ends("d7d6 e5d6");
}

#[test]
fn a_steady_slide_shows_only_its_end() {
    Table::new().hands("-e2 200 +e3 100 -e3 200 +e4 110").shows("e2e4").directly();
    Table::at(OPEN_FILE).hands("-a1 500 +a2 250 -a2 +a3 500 -a3 +a4").ends("a1a4").directly();
}

#[test]
fn a_slide_with_long_pauses_is_amended() {
    Table::new()
        .hands("-e2 +e3 5000")
        .shows("e2e3")
        .hands("-e3 5000")
        .shows("e2e3")
        .hands("+e4")
        .ends("e2e4");
    Table::at(OPEN_FILE).hands("-a1 +a5 3000 -a5 +a6 3000 -a7 -a6 +a7").ends("a1a7");
}

#[test]
fn a_slide_towards_a_lifted_victim_is_no_move() {
    Table::at(OPEN_FILE).hands("-a7 -a1 +a4 3000 -a4 +a7").ends("a1a7").directly();
}

#[test]
fn lifting_and_adjusting_record_nothing() {
    Table::at(ONE_VICTIM).hands("-d5 +d5 -e4 20000 +e4 -f6 +f6 -e4 -d5 +e4 +d5").ends("").directly();
}

#[test]
fn a_nudge_that_looks_like_a_capture_is_amended() {
    Table::at(ONE_VICTIM).hands("-e4 -d5 +d5 2000 +e5").ends("e4e5");
    Table::at(ONE_VICTIM).hands("-e4 -d5 +d5 2000 +e4").ends("");
    Table::at(ONE_VICTIM).hands("-e4 -d5 40 +d5 +e5").ends("e4e5").directly();
}

#[test]
fn a_brushed_victim_yields_to_one_that_is_lifted() {
    Table::at(TWO_VICTIMS).hands("-e4 -d5 40 +d5 200 -f5 200 +f5").ends("e4f5").directly();
}

#[test]
fn adjusting_the_other_victim_afterwards_changes_nothing() {
    Table::at(TWO_VICTIMS).hands("-e4 -d5 +d5 -f5 +f5 2000 -f5 +f5").ends("e4d5").directly();
}

#[test]
fn the_wrong_victim_is_amended_by_a_move_that_only_the_right_one_allows() {
    let mut table = Table::at(TWO_VICTIMS);
    table.hands("-e4 -d5 +d5 -f5 +f5").ends("e4d5").hands("-d5 +d4").ends("e4f5 d5d4");
}

#[test]
fn a_hidden_capture_is_told_by_the_reply() {
    Table::at(ONE_VICTIM).hands("-e4 20000").shows("").hands("-a7 +a6").ends("e4d5 a7a6");
    Table::at(ONE_VICTIM).hands("-e4 -f6 -d5 +d5").ends("e4d5 f6d5").directly();
    Table::at(ONE_VICTIM).hands("-e4 -d5 -f6 +d5").ends("e4d5 f6d5").directly();
}

#[test]
fn a_hidden_capture_may_be_answered_on_the_square_that_it_left() {
    Table::at(ONE_VICTIM).hands("-e4 -f6 +e4").ends("e4d5 f6e4");
}

#[test]
fn a_hidden_capture_may_be_answered_by_another() {
    Table::at("4k3/8/4p3/3p4/4P3/8/8/4K3 w - - 0 1").hands("-e4 -e6 -e1 +e2").ends("e4d5 e6d5 e1e2");
}

#[test]
fn a_pawn_may_be_taken_en_passant_the_instant_that_it_lands() {
    let mut table = Table::at("4k3/3p4/8/4P3/8/8/8/4K3 b - - 0 1");
    table.hands("-d7 +d5 72 -d5 800 -e5 +d6 72 -e8 +d8").ends("d7d5 e5d6 e8d8");
}

#[test]
fn a_later_slide_along_the_line_of_a_hidden_capture_is_not_part_of_it() {
    let mut table = Table::at("2b1k3/3p4/8/7p/8/8/8/2BQK3 w - - 0 1");
    table.hands("-d1 3000 -c8 2000 -c1 60 -h5 30 +d2 30 -d2 90 +e3 +h4").ends("d1d7 c8d7 c1e3 h5h4");
}

#[test]
fn the_reply_to_a_hidden_capture_may_slide_over_the_square_that_it_left() {
    let mut table = Table::at("k7/2r5/8/8/8/2R5/2p5/7K w - - 0 1");
    table.hands("-c3 -c2 -c7 +c3 130 -c3 +c2").ends("c3c2 c7c2");
}

#[test]
fn a_move_that_has_been_answered_unseen_is_not_amended_by_the_next() {
    // The hidden capture gives check, which the rook slides to block.
    let mut table = Table::at("k3r3/p7/4P3/8/8/7R/8/4K3 w - - 0 1");
    table
        .hands("-h3 +a3 -e8 3000 -a3 +b3 2300 -b3 50 +c3 30 -c3 50 +d3 30 -d3 50 +e3")
        .ends("h3a3 e8e6 a3e3");
}

#[test]
fn four_captures_in_a_row_may_be_hidden() {
    let mut table = Table::at("2kr1b1r/pQ1pp3/2q5/4n3/7N/3p3P/1P3P2/RNB1R1K1 b - - 0 22");
    table.hands("-c6 -e1 -b7 -e5 -b1 -b2 +b1").ends("c6b7 e1e5 b7b2 e5e7 b2b1");
}

#[test]
fn castling_may_pass_twice_over_the_square_that_a_hidden_capture_left() {
    let mut table = Table::at("4kb1r/8/8/1p6/2P5/P7/8/1K6 b k - 0 1");
    table.hands("-f8 -c4 -e8 50 -h8 10 +f8 20 -f8 60 +g8 +f8").ends("f8a3 c4b5 e8g8");
}

#[test]
fn a_queen_may_be_set_first_where_a_hidden_capture_began() {
    let mut table = Table::at("3k1n2/5P1P/8/3b4/6P1/8/8/5K2 b - - 1 55");
    table.hands("-f8 2000 +f8 -f7 -h7 -g4 +g5").ends("f8h7 f7f8q h7f8 g4g5");
}

#[test]
fn adjusting_the_piece_that_moved_is_no_capture() {
    let mut table = Table::at("7k/8/8/8/2p5/8/1P6/7K w - - 0 1");
    table.hands("-b2 +b4 -b4 -c4 +b3 -b3 350 +b3").ends("b2b4 c4b3").directly();
    let mut table = Table::at("6k1/8/4r3/6N1/8/8/8/1K6 w - - 0 1");
    table.hands("-g5 2000 -g8 +f7 -f7 160 +f7").ends("g5e6 g8f7");
    let mut table = Table::at("6k1/8/4r3/6N1/8/8/8/1K6 w - - 0 1");
    table.hands("-g5 -g8 +f7 -f7 700 +f7").ends("g5f7 g8f7");
}

#[test]
fn a_repetition_is_not_cut_out_later() {
    let mut table = Table::at("8/7k/8/2r1B1p1/8/8/8/1K6 b - - 4 34");
    table.hands("-c5 +c4 30 -c4 +c3 30 -c3 +c2 -e5 +c7 -c2 +c3 30 -c3 +c4 30 -c4 +c5 -c7 +e5 -c5 -b1 +c1");
    table.ends("c5c2 e5c7 c2c5 c7e5 c5e5 b1c1");
}

#[test]
fn a_reply_may_be_lifted_just_before_the_move() {
    Table::new().hands("-e2 +e4 -g8 +f6 -f6 80 -e4 +e5 +d5").ends("e2e4 g8f6 e4e5 f6d5");
}

#[test]
fn a_flicker_neither_spoils_nor_makes_the_gesture() {
    Table::at(PROMOTION).hands("-e7 -a1 20 +b4 20 +a1 -b4 +e8").ends("e7e8b");
    Table::at(PROMOTION).hands(&format!("-e7 +e8 -e8 {} +e8", "40 +a4 40 -a4 ".repeat(4))).ends("e7e8q");
}

#[test]
fn two_victims_are_never_guessed_between() {
    for (victim, uci) in [("d5", "e4d5"), ("f5", "e4f5")] {
        let replace = format!("-{victim} +{victim}");
        Table::at(TWO_VICTIMS).hands("-e4 20000").shows("").lights("e4 e5 d5 f5").hands(&replace).ends(uci);
        let mut table = Table::at(TWO_VICTIMS);
        table.hands("-e4 -a7 +a6 -a2 +a3 9000").shows("").lights("d5 f5").says("d5 or f5");
        table.hands(&replace).ends(&format!("{uci} a7a6 a2a3")).directly();
    }
}

#[test]
fn two_victims_that_were_both_brushed_are_told_apart_by_the_same_gesture() {
    let mut table = Table::at(TWO_VICTIMS);
    table.hands("-e4 -d5 40 +d5 100 -f5 40 +f5").ends("").lights("d5 f5").hands("-f5 +f5").ends("e4f5");
}

#[test]
fn a_reply_that_only_one_victim_allows_decides() {
    Table::at(TWO_VICTIMS).hands("-e4 -f5 +f4").ends("e4d5 f5f4").directly();
}

#[test]
fn a_reply_may_begin_before_the_move_ends() {
    Table::new().hands("-e2 -d7 +e4 350").shows("e2e4").hands("+d5").ends("e2e4 d7d5").directly();
    Table::new().hands("-e2 -d7 +d5 +e4").ends("e2e4 d7d5").directly();
    Table::at(CASTLING).hands("-e1 +g1 -a7 -h1 +a6 +f1").ends("e1g1 a7a6").directly();
    Table::at(ONE_VICTIM).hands("-e4 -d5 -f6 +d5 +g4").ends("e4d5 f6g4").directly();
}

#[test]
fn a_knight_that_goes_home_has_moved_only_on_its_own_turn() {
    Table::new().hands("-g1 +f3 -f3 +g1").ends("");
    Table::new().hands("-g1 +f3 -g8 +f6 -f3 +g1 -f6 +g8").ends("g1f3 g8f6 f3g1 f6g8").directly();
    Table::new().hands("-g1 +f3 -g8 +f6 -f6 +g8").ends("g1f3").hands("-f3 +g1").ends("");
    Table::new().hands("-g1 +f3 -g8 +f6 -f6 +g8 50 -f3 100 +g1").ends("");
}

#[test]
fn captures_are_taken_back() {
    let mut table = Table::at(ONE_VICTIM);
    table.hands("-e4 -d5 +d5 -f6 -d5 +d5").ends("e4d5 f6d5");
    table.hands("-d5 +f6 +d5").ends("e4d5").hands("-d5 +e4 +d5").ends("").hands("-e4 +e5").ends("e4e5");
}

#[test]
fn two_moves_are_taken_back_in_the_wrong_order() {
    Table::new().hands("-e2 +e4 -e7 +e5 -d2 +d4 -d7 +d6 -d4 +d2 -d6 +d7").ends("e2e4 e7e5");
}

#[test]
fn an_illegal_move_is_never_recorded() {
    Table::new().hands("-e2 +e5 9000 -e7 +e6 -d2 +d4 9000").shows("").directly();
    Table::new().hands("-e2 +e5 -e5 +e4").ends("e2e4");
    Table::new().hands("-e7 +e5").ends("");
    Table::at(ONE_VICTIM).hands("-e4 -d5 +d5 9000 -g1 +f3").ends("e4d5").directly();
}

#[test]
fn pieces_knocked_over_may_be_stood_up_in_any_order() {
    for script in orders(&["+e4", "+d5", "+f6", "+d8"]) {
        Table::at(ONE_VICTIM).hands(&format!("-e4 20 -d5 20 -f6 20 -d8 {script}")).ends("").directly();
        let slowly = script.replace(' ', " 4000 ");
        Table::at(ONE_VICTIM).hands(&format!("-e4 -d5 -f6 -d8 {slowly} -e4 +e5")).ends("e4e5");
    }
}

#[test]
fn setting_the_pieces_up_begins_a_new_game() {
    let start = Position::start().occupied();
    let mut table = Table::new();
    table.hands("-f2 +f3 -e7 +e5 -g2 +g4 -d8 +h4").ends("f2f3 e7e5 g2g4 d8h4");
    table.arrange(start).ends("").hands("-d2 +d4").ends("d2d4").directly();
    assert_eq!(table.count(|output| *output == Output::NewGame), 1);

    let mut table = Table::at(PROMOTION);
    table.arrange(Bitboard::EMPTY).arrange(start).hands("-d2 +d4").ends("d2d4");
    assert_eq!(*table.engine.game().start(), Position::start());
}

#[test]
fn no_swap_of_pawn_for_queen_underpromotes() {
    for script in ["-e7 +e8", "-e7 +e8 -e8 +e8 -e8 +e8 -e8 +e8", "+e8 -e7", "-e7 +e8 -e8 +a4 +e8 -a4"] {
        Table::at(PROMOTION).hands(script).ends("e7e8q").directly();
    }
    for script in ["-e7 -d8 +d8 -d8 +d8", "-d8 +d8 -e7"] {
        Table::at(PROMOTION).hands(script).ends("e7d8q").directly();
    }
}

#[test]
fn a_menu_square_chooses_the_promotion() {
    for (menu, letter) in [("a4", 'n'), ("b4", 'b'), ("c4", 'r'), ("d4", 'q')] {
        let touch = format!("+{menu} 100 -{menu}");
        let (quiet, capture) = (format!("e7e8{letter}"), format!("e7d8{letter}"));
        Table::at(PROMOTION).hands(&format!("-e7 {touch} +e8 -e8 +e8")).ends(&quiet).directly();
        Table::at(PROMOTION).hands(&format!("-d8 -e7 {touch} +d8")).ends(&capture).directly();
        Table::at(PROMOTION).hands(&format!("-e7 {touch} -d8 +d8")).ends(&capture).directly();
        Table::at(PROMOTION).hands(&format!("-e7 +b4 -b4 +e8 -e8 {touch} +e8")).ends(&quiet);
    }
}

#[test]
fn a_reply_that_slides_over_the_menu_chooses_nothing() {
    Table::at(PROMOTION).hands("-e7 +e8 -e8 -d8 +d4 -d4 +e8 +d3").ends("e7e8q d8d3");
}

#[test]
fn only_the_computers_move_is_taken_on_its_turn() {
    let mut table = Table::new();
    table.engine.set_computer(Some(Side::Black));
    table.hands("-e2 +e4").ends("e2e4");
    assert_eq!(table.count(|output| *output == Output::WantsMove), 1);
    assert_eq!(table.engine.status(), "the computer is thinking");
    table.engine.computer_move(table.now, "d2d4".parse().unwrap());
    table.engine.computer_move(table.now, "c7c5".parse().unwrap());
    table.lights("c7 c5").hands("-e7 +e5").ends("e2e4").lights("e7 e5").hands("-e5 +e7");
    table.hands("-c7 +c6 3000 -c6").lights("c7 c5").hands("+c5").ends("e2e4 c7c5").directly();
    table.hands("-c5 +c7 -e4 +e2").ends("");
}

#[test]
fn the_computers_underpromotion_needs_no_gesture() {
    let mut table = Table::at(PROMOTION);
    table.engine.set_computer(Some(Side::White));
    table.engine.computer_move(Time::ZERO, "e7e8r".parse().unwrap());
    table.hands("-e7 +e8").ends("e7e8r");
}
