name: A glitch on the bus does not stop the board
board: ../../arduino/scenarios/boards/uno.yaml
steps:
  - expect: { serial: ready }
  - fault: { stuck_sda: 8 }
  - lift: e2
  - expect: { serial: lift e2, within: 1 s }
