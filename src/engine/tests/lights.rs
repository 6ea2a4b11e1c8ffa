use super::*;

#[test]
fn a_lifted_piece_shows_its_targets_at_once() {
    Table::new().lights("").hands("-e2 +e4 200").lights("e2 e4").hands("-d7").lights("d7 d6 d5");
    Table::new().hands("-e2 +e3 100 -d7").lights("d7 d6 d5");
}

#[test]
fn the_targets_stay_lit_through_a_slide() {
    Table::new().hands("-e2 +e3 200").lights("e2 e3 e4");
}

#[test]
fn a_pinned_piece_shows_only_where_it_belongs() {
    Table::at("4r1k1/8/8/8/8/8/4N3/4K3 w - - 0 1").hands("-e2 200").lights("e2");
}

#[test]
fn an_illegal_move_lights_exactly_the_squares_to_put_right() {
    Table::new().hands("-e2 +e4 -g8 +g6 200").lights("g8 g6").hands("-g6 +g8").lights("e2 e4");
    Table::new().hands("-d1 -d7 +d7 200").lights("d1 d7");
}

#[test]
fn half_a_move_lights_the_other_half() {
    Table::at(CASTLING).hands("-e1 +g1").lights("f1 h1");
    Table::at(CASTLING).hands("-h1 +f1 3000 -e1").lights("g1");
    Table::at(EN_PASSANT).hands("-e5 +d6").lights("d5");
}

#[test]
fn check_and_the_result_are_shown_on_the_kings() {
    Table::at("4k3/8/8/8/8/8/8/R3K3 w - - 0 1").hands("-a1 +a8 200").lights("a1 a8 e8");
    let mut mate = Table::at("4k3/8/4K3/8/8/8/8/R7 w - - 0 1");
    mate.hands("-a1 +a8 200").lights("a1 a8 e8 e6");
    let frame = mate.engine.frame();
    assert!(frame[square("e6").index()].green > 0 && frame[square("e8").index()].red > 0);
    assert_eq!(mate.engine.status(), "1-0 by checkmate");
    Table::at("k7/8/8/1Q6/8/8/8/7K w - - 0 1").hands("-b5 +b6 500").lights("b5 b6 a8 h1");
}

#[test]
fn the_promotion_menu_skips_occupied_squares() {
    let mut table = Table::at("8/4P2k/8/8/1p6/8/8/K7 w - - 0 1");
    table.hands("-e7").lights("e7 e8 a4 c4 d4 e4").hands("+e8 -e8").lights("e8 a4 c4 d4 e4");
    table.hands("+c4 -c4 +e8").ends("e7e8b");
}

#[test]
fn a_board_that_is_not_set_up_stays_dark_and_silent() {
    let mut table = Table::with(Position::start(), Bitboard::EMPTY, Options::default());
    table.hands("+a1 +e4 -a1 20000").lights("");
    assert_eq!((table.engine.status().as_str(), &table.outputs[..]), ("set up the pieces", &[][..]));
    table.arrange(Position::start().occupied()).hands("-e2 +e4").ends("e2e4");
}

#[test]
fn setting_up_a_position_is_no_capture() {
    let position = Position::from_fen(ONE_VICTIM).unwrap();
    let occupied = position.occupied() & !squares("e4 d5");
    Table::with(position, occupied, Options::default()).hands("+d5").ends("").lights("e4");
}
