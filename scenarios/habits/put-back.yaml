name: A piece lifted and put back is no move
steps:
  - lift: g1
  - expect: { led: { f3: green, h3: green } }
  - wait: 3 s
  - place: { at: g1, offset: [3 mm, -2 mm] }
  - expect: { led: { f3: off, h3: off } }
  - move: d4
  - expect: { game: { moves: d2d4 } }
