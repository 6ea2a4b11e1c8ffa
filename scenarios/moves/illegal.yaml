name: An illegal move lights the squares to put right
steps:
  - lift: e2
  - place: e5
  - expect: { led: { e2: yellow, e5: red, e4: off } }
  - expect: { game: { moves: "" } }
  - lift: e5
  - place: e4
  - expect: { game: { moves: e2e4 } }
