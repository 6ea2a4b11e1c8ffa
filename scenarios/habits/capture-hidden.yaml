name: A capture that no sensor reports is settled by the reply
steps:
  - move: e4
  - move: d5
  - move: { play: exd5, habit: hidden-capture }
  - move: Nf6
  - never: { serial: "lift d5", for: 500 ms }
  - expect: { game: { moves: e2e4 d7d5 e4d5 g8f6 } }
