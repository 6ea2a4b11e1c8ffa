name: An unplugged module is named, play goes on, and its moves are caught up with
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: d2d4
  - fault: { unplug: 0x23 }
  - expect: { serial: lost 0x23 absent f0f0f0f000000000, notice: "0x23", within: 100 ms }
  - move: d7d5
  - move: c2c4
  - expect: { game: { moves: d2d4 d7d5 c2c4 } }
  - move: g8f6
  - repair: { unplug: 0x23 }
  - expect: { serial: back 0x23, within: 300 ms }
  - expect: { game: { moves: d2d4 d7d5 c2c4 g8f6 }, led: { g8: on, f6: on } }
