name: A capture with the victim lifted first
steps:
  - move: e4
  - move: d5
  - remove: d5
  - lift: e4
  - place: d5
  - expect: { game: { moves: e2e4 d7d5 e4d5 } }
