name: Pawns become a knight, a bishop and a rook
position: 8/P1P5/4k3/8/8/4K3/6p1/7R w - - 0 1
steps:
  - move: a8=N
  - move: gxh1=B
  - move: c8=R
  - expect: { game: { moves: a7a8n g2h1b c7c8r } }
