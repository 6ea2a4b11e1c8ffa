name: A sensor that flickers during a move changes nothing
steps:
  - move: { play: e4, habit: flicker }
  - move: { play: d5, habit: flicker }
  - move: { play: exd5, habit: flicker }
  - expect: { game: { moves: e2e4 d7d5 e4d5 } }
