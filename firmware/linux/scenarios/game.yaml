name: The engine follows a game through the program
board: ../board.yaml
engine: true
steps:
  - expect: { serial: "board ffff00000000ffff", within: 20 s }
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - lift: d7
  - expect: { led: { d6: on, d5: on, d4: off } }
  - place: d5
  - expect: { game: { moves: e2e4 d7d5 } }
  - move: exd5
  - expect: { game: { moves: e2e4 d7d5 e4d5 } }
