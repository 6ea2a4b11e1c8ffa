name: Flipped I2C bits make no ghosts, and a game survives them
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - expect: { serial: "0 board" }
  - fault: { flipped_bits: 10 % }
  - never: { serial: { regex: lift|place|lost|suspect }, for: 5 s }
  - play: { moves: "e4 d5 exd5 Qxd5 Nc3 Qa5 Nf3 Nf6 Be2 Bg4 O-O" }
  - expect: { game: { moves: "e4 d5 exd5 Qxd5 Nc3 Qa5 Nf3 Nf6 Be2 Bg4 O-O" } }
