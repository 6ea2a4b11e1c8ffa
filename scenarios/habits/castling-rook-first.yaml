name: Castling with the rook first, promptly and after a long wait
position: r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1
steps:
  - lift: h1
  - place: f1
  - lift: e1
  - place: g1
  - expect: { game: { moves: e1g1 } }
  - lift: a8
  - place: d8
  - expect: { game: { moves: e1g1 a8d8 } }
  - lift: e8
  - place: c8
  - expect: { game: { moves: e1g1 e8c8 } }
