name: Both sides castle short
position: r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1
steps:
  - move: O-O
  - move: O-O
  - expect: { game: { moves: e1g1 e8g8 } }
  - expect: { game: { fen: r4rk1/pppppppp/8/8/8/8/PPPPPPPP/R4RK1 w - - 2 2 } }
