name: En passant with the victim lifted last
steps:
  - move: e4
  - move: a6
  - move: e5
  - move: d5
  - lift: e5
  - place: d6
  - expect: { led: { d5: green } }
  - remove: d5
  - expect: { game: { moves: e2e4 a7a6 e4e5 d7d5 e5d6 } }
