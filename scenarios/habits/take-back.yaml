name: Moves are taken back by putting the pieces where they stood
steps:
  - move: e4
  - move: d5
  - move: exd5
  - expect: { game: { moves: e2e4 d7d5 e4d5 } }
  - lift: d5
  - place: e4
  - put: { piece: p, at: d5 }
  - expect: { game: { moves: e2e4 d7d5 } }
  - take_back: 1
  - expect: { game: { moves: e2e4 } }
  - move: e5
  - expect: { game: { moves: e2e4 e7e5 } }
