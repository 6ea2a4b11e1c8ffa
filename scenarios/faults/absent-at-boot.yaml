name: A module that is missing at power-on is named, and taken up when it comes
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - fault: { unplug: 0x22 }
  - expect: { serial: 0 board f0f000000000ffff 0f0f0f0f00000000, notice: "0x22" }
  - repair: { unplug: 0x22 }
  - expect: { serial: back 0x22 }
  - move: e2e4
  - move: d7d5
  - expect: { game: { moves: e2e4 d7d5 } }
