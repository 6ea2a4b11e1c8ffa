name: A module strapped to another's address is named lost, and play goes on once it is mended
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - fault: { wrong_address: { module: 0x21, answers: 0x20 } }
  - expect: { serial: lost 0x21 absent, notice: "0x21" }
  - wait: 1 s
  - repair: { wrong_address: 0x21 }
  - expect: { serial: back 0x21 }
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
