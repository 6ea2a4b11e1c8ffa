name: A game and its lights survive one serial byte in twenty being lost
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - fault: { lost_serial: 5 % }
  - play: { moves: "e4 d5 exd5 Qxd5 Nc3 Qa5 Nf3 Nf6 Be2 Bg4 O-O" }
  - expect: { game: { moves: "e4 d5 exd5 Qxd5 Nc3 Qa5 Nf3 Nf6 Be2 Bg4 O-O" } }
  - lift: b8
  - expect: { led: { c6: on, a6: on, d7: on, h1: off } }
