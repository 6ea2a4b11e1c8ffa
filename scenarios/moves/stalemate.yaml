name: Stalemate is a draw
position: 7k/8/8/8/8/8/8/K4Q2 w - - 0 1
steps:
  - move: Qf7
  - expect: { game: { moves: f1f7, result: 1/2-1/2 }, led: { a1: yellow, h8: yellow } }
