name: The reply is begun while the move is still in the air
steps:
  - lift: e2
  - lift: c7
  - place: { at: e4, from: e2 }
  - place: c5
  - expect: { game: { moves: e2e4 c7c5 } }
  - move: { play: Nf3, habit: early-reply }
  - move: d6
  - expect: { game: { moves: e2e4 c7c5 g1f3 d7d6 } }
