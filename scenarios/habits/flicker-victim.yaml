name: A piece that rocks while its attacker is held is not taken
steps:
  - move: e4
  - move: d5
  - lift: e4
  - path:
      piece: d5
      through:
        - [40 ms, 189, 225, 5]
        - [80 ms, 175, 225, 0]
        - [120 ms, 189, 225, 5]
        - [160 ms, 175, 225, 0]
  - expect: { serial: "lift d5" }
  - place: e5
  - expect: { game: { moves: e2e4 d7d5 e4e5 } }
