name: Adjusting a piece that could be taken does not take it
steps:
  - move: e4
  - move: d5
  - lift: d5
  - place: d5
  - never: { game: { moves: e2e4 d7d5 e4d5 }, for: 1 s }
  - move: e5
  - expect: { game: { moves: e2e4 d7d5 e4e5 } }
