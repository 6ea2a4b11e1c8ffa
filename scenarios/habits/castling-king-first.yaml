name: Castling with the king first shows the rook where to go
position: r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1
steps:
  - lift: e1
  - place: g1
  - expect: { led: { h1: green, f1: green } }
  - lift: h1
  - place: f1
  - expect: { game: { moves: e1g1 } }
