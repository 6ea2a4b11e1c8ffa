name: Fifty moves without a capture or a pawn move are a draw
position: 4k3/8/8/8/8/8/8/R3K3 w - - 98 80
steps:
  - move: Ra4
  - expect: { game: { moves: a1a4, result: "*" } }
  - move: Kd7
  - expect: { game: { moves: a1a4 e8d7, result: 1/2-1/2 } }
