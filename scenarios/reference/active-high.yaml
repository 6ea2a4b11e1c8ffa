name: Sensors whose output rises for a magnet are read the right way up
fail_on: any
engine: false
board: ../boards/active-high.yaml
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - lift: e2
  - expect: { serial: 1 lift e2 }
