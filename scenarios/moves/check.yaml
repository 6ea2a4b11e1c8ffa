name: A king in check is lit
steps:
  - move: e4
  - move: f6
  - move: Qh5+
  - expect: { led: { e8: red, d1: blue, h5: blue } }
  - move: g6
  - expect: { led: { e8: off } }
