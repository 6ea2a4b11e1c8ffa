name: Pieces knocked over are lit until they are restored
steps:
  - move: e4
  - move: d5
  - expect: { game: { moves: e2e4 d7d5 } }
  - lift: d5
  - lift: e4
  - lift: e7
  - lift: f7
  - expect: { led: { d5: yellow, e4: yellow, e7: yellow, f7: yellow } }
  - place: { at: d5, from: d5 }
  - place: { at: f7, from: f7 }
  - place: { at: e7, from: e7 }
  - place: e4
  - move: Nc3
  - expect: { game: { moves: e2e4 d7d5 b1c3 } }
