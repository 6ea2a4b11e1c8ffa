name: However a pawn is swapped for a queen, it is a queen
position: 8/P7/4k3/8/8/3K4/6p1/8 w - - 0 1
steps:
  - move: { play: a8=Q, habit: swap-on-board }
  - move: { play: g1=Q, habit: queen-first }
  - expect: { game: { moves: a7a8q g2g1q } }
