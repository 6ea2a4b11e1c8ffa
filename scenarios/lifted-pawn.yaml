name: A lifted pawn shows where it can go
steps:
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - lift: d7
  - expect: { led: { d6: on, d5: on, d4: off }, within: 200 ms }
  - snapshot: lifted
  - place: d5
  - expect: { game: { moves: e2e4 d7d5 } }
