name: The GPA7/GPB7 erratum hangs the bus, and the move is still read
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - expect: { serial: "0 board" }
  - fault: { erratum: 0x20 }
  - move: d2d4
  - move: d7d5
  - move: d1d3   # d1 is GPA7
  - expect: { finding: erratum, serial: cleared, game: { moves: d2d4 d7d5 d1d3 } }
