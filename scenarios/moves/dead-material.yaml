name: A king and a bishop cannot mate
position: 4k3/8/7r/8/8/8/8/2B1K3 w - - 0 1
steps:
  - move: Bxh6
  - expect: { game: { moves: c1h6, result: 1/2-1/2 } }
