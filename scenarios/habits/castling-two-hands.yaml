name: Castling with both pieces in the air
position: r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1
steps:
  - lift: e1
  - lift: h1
  - place: { at: g1, from: e1 }
  - place: f1
  - expect: { game: { moves: e1g1 } }
  - move: { play: O-O-O, habit: two-hands }
  - expect: { game: { moves: e1g1 e8c8 } }
