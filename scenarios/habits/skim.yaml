name: A piece carried low over other squares lands on one
steps:
  - move: e4
  - move: e5
  - move: { play: Qh5, habit: skim }
  - expect: { game: { moves: e2e4 e7e5 d1h5 } }
