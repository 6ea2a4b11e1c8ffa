name: Setting the pieces up again begins a new game
steps:
  - move: f3
  - move: e5
  - move: g4
  - move: Qh4#
  - expect: { game: { result: 0-1 } }
  - lift: e5
  - place: e7
  - lift: f3
  - place: f2
  - lift: h4
  - place: d8
  - lift: g4
  - place: g2
  - expect: { game: { moves: "" } }
  - move: d4
  - expect: { game: { moves: d2d4 } }
