name: A sensor that drops out for 8 ms is not reported, but one that does for 20 ms is
fail_on: any
engine: false
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - wait: 5 ms
  - fault: { dead_sensor: e2 }
  - wait: 8 ms
  - repair: { dead_sensor: e2 }
  - never: { serial: lift, for: 100 ms }
  - fault: { dead_sensor: e2 }
  - wait: 20 ms
  - repair: { dead_sensor: e2 }
  - expect: { serial: "1 lift e2" }
  - expect: { serial: "2 place e2" }
