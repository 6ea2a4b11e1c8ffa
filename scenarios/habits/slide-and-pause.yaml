name: A slide that stops on the way is shown, then amended
steps:
  - slide: { from: d2, to: d3, over: 300 ms }
  - expect: { game: { moves: d2d3 } }
  - slide: { from: d3, to: d4, over: 300 ms }
  - expect: { game: { moves: d2d4 } }
