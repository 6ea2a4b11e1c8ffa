name: Both sides castle long
position: r3k2r/pppppppp/8/8/8/8/PPPPPPPP/R3K2R w KQkq - 0 1
steps:
  - move: O-O-O
  - move: O-O-O
  - expect: { game: { moves: e1c1 e8c8 } }
  - expect: { game: { fen: 2kr3r/pppppppp/8/8/8/8/PPPPPPPP/2KR3R w - - 2 2 } }
