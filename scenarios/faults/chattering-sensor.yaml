name: A chattering sensor is named and makes no moves
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - expect: { serial: "0 board" }
  - fault: { chattering_sensor: e4 }
  - expect: { serial: suspect e4, notice: e4 }
  - move: d2d4
  - move: d7d5
  - expect: { game: { moves: d2d4 d7d5 }, asleep: 85 % }
  - repair: { chattering_sensor: e4 }
  - expect: { serial: steady e4, within: 2500 ms }
  - move: e2e4
  - expect: { game: { moves: d2d4 d7d5 e2e4 } }
