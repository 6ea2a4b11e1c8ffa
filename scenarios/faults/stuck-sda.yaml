name: A stuck SDA is clocked free
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - expect: { serial: "0 board" }
  - fault: { stuck_sda: 9 }
  - expect: { serial: cleared, notice: I2C, within: 30 ms }
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
