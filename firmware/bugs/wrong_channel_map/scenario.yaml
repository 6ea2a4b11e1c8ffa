name: A lift is reported on its own square
board: ../../arduino/scenarios/boards/uno.yaml
steps:
  - expect: { serial: ready }
  - lift: e2
  - expect: { serial: lift e2, within: 100 ms }
