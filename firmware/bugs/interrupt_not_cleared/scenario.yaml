name: Both halves of a move are reported
board: ../../arduino/scenarios/boards/uno.yaml
steps:
  - expect: { serial: ready }
  - lift: e2
  - expect: { serial: lift e2 }
  - place: e4
  - expect: { serial: place e4, within: 1 s }
