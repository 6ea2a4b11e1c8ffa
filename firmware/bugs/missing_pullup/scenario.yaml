name: A board at rest reports nothing
board: ../../arduino/scenarios/boards/uno.yaml
steps:
  - expect: { serial: ready }
  - never: { serial: { regex: lift|place }, for: 500 ms }
  - lift: e2
  - expect: { serial: lift e2 }
