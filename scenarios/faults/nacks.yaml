name: A game survives three I2C bytes in ten being refused
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - fault: { nacks: 30 % }
  - play: { moves: "e4 d5 exd5 Qxd5 Nc3 Qa5 Nf3 Nf6 Be2 Bg4 O-O" }
  - expect: { game: { moves: "e4 d5 exd5 Qxd5 Nc3 Qa5 Nf3 Nf6 Be2 Bg4 O-O" } }
