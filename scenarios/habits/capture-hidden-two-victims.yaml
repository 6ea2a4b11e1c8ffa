name: With two victims, a hidden capture waits to be shown
steps:
  - move: e4
  - move: d5
  - move: a3
  - move: f5
  # To the sensors, this is the same as e4 taking the place of d5 or f5 in an instant.
  - remove: e4
  - expect: { led: { d5: orange, f5: orange } }
  - never: { game: { moves: e2e4 d7d5 a2a3 f7f5 e4d5 }, for: 3 s }
  - expect: { game: { moves: e2e4 d7d5 a2a3 f7f5 } }
  - lift: f5
  - place: f5
  - expect: { game: { moves: e2e4 d7d5 a2a3 f7f5 e4f5 } }
