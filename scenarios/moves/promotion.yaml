name: Pawns become queens, with and without a capture
position: 8/P7/4k3/8/8/4K3/6p1/7R w - - 0 1
steps:
  - move: a8=Q
  - move: gxh1=Q
  - expect: { game: { moves: a7a8q g2h1q } }
