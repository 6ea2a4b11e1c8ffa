name: A sensor that flickers as a piece is lifted gives one report
board: ../../arduino/scenarios/boards/uno.yaml
steps:
  - expect: { serial: ready }
  - start: { never: { serial: place e2, for: 500 ms } }
  - fault: { chattering_sensor: e2 }
  - wait: 100 ms
  - repair: { chattering_sensor: e2 }
  - lift: e2
  - expect: { serial: lift e2 }
