name: The third time a position arises is a draw
steps:
  - move: e4
  - move: e5
  - move: Nf3
  - move: Nf6
  - move: Ng1
  - move: Ng8
  - move: Nf3
  - move: Nf6
  - move: Ng1
  - expect: { game: { moves: e2e4 e7e5 g1f3 g8f6 f3g1 f6g8 g1f3 g8f6 f3g1, result: "*" } }
  - move: Ng8
  - expect: { game: { result: 1/2-1/2 } }
