name: Castling through check is not recorded
position: 4kr2/8/8/8/8/8/8/4K2R w K - 0 1
steps:
  - lift: e1
  - place: g1
  - lift: h1
  - place: f1
  - expect: { led: { e1: yellow, h1: yellow, f1: red, g1: red } }
  - lift: f1
  - place: h1
  - lift: g1
  - place: e1
  - move: Ke2
  - expect: { game: { moves: e1e2 } }
