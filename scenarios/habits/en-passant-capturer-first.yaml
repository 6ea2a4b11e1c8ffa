name: En passant with the victim lifted while the capturer is held
steps:
  - move: e4
  - move: a6
  - move: e5
  - move: d5
  - lift: e5
  - remove: d5
  - place: d6
  - expect: { game: { moves: e2e4 a7a6 e4e5 d7d5 e5d6 } }
