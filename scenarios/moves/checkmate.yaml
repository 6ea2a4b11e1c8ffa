name: The fool's mate ends the game
steps:
  - move: f3
  - move: e5
  - move: g4
  - move: Qh4#
  - expect: { game: { moves: f2f3 e7e5 g2g4 d8h4, result: 0-1 }, led: { e8: green, e1: red } }
