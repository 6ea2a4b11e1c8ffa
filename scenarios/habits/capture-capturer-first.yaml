name: A capture with the capturer lifted first
steps:
  - move: e4
  - move: d5
  - lift: e4
  - expect: { led: { e5: green, d5: orange } }
  - remove: d5
  - place: d5
  - expect: { game: { moves: e2e4 d7d5 e4d5 } }
