name: A Mega follows a move and lights it
fail_on: any
board: ../boards/mega.yaml
engine: true
steps:
  - lift: g1
  - expect: { serial: lift g1, led: { f3: green, h3: green, g3: off } }
  - place: f3
  - expect: { game: { moves: g1f3 } }
