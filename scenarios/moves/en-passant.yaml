name: Both sides capture en passant
steps:
  - move: e4
  - move: h5
  - move: e5
  - move: d5
  - move: exd6
  - move: h4
  - move: g4
  - move: hxg3
  - expect: { game: { moves: e2e4 h7h5 e4e5 d7d5 e5d6 h5h4 g2g4 h4g3 } }
  - expect: { sensed: { d5: false, g4: false } }
