name: While SDA cannot be freed the modules are named, and afterwards they come back
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - expect: { serial: "0 board" }
  - fault: { stuck_sda: 255 }
  - expect: { serial: lost 0x20 stuck }
  - expect: { serial: back 0x20 }
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
