name: The engine keeps up at 9600 baud
fail_on: any
board: ../boards/slow-line.yaml
engine: true
steps:
  - lift: e2
  - expect: { led: { e3: green, e4: green } }
  - place: e4
  - expect: { game: { moves: e2e4 } }
