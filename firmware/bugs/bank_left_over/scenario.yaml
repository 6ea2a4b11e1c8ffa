name: The reset button makes no ghosts
board: ../../arduino/scenarios/boards/uno.yaml
steps:
  - expect: { serial: ready }
  - wait: 50 ms
  - fault: { reset: controller }
  - expect: { serial: ready }
  - never: { serial: { regex: lift|place }, for: 200 ms }
  - lift: e2
  - expect: { serial: lift e2 }
