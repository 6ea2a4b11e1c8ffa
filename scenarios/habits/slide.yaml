name: Slides through squares that are legal moves leave no ghost move
steps:
  - start: { slide: { from: e2, to: e4, over: 600 ms } }
  - never: { game: { moves: e2e3 }, for: 700 ms }
  - expect: { game: { moves: e2e4 } }
  - slide: { from: e7, to: e5, over: 400 ms }
  - slide: { from: f1, to: b5, over: 1.2 s }
  - expect: { game: { moves: e2e4 e7e5 f1b5 } }
