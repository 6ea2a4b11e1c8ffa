name: A victim pushed off its square is told from the other victim
steps:
  - move: e4
  - move: d5
  - move: a3
  - move: f5
  - move: { play: exf5, habit: quick-capture }
  - expect: { game: { moves: e2e4 d7d5 a2a3 f7f5 e4f5 } }
