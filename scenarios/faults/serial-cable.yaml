name: A capture made while the serial cable is out is read in its true order
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - play: { moves: "e4 d5 Nc3 f5" }
  - expect: { game: { moves: "e4 d5 Nc3 f5" } }
  - fault: { lost_serial: 100 % }
  - move: exf5   # by occupancy alone, this could as well be exd5
  - wait: 3 s
  - repair: { lost_serial: 100 % }
  - expect: { game: { moves: "e4 d5 Nc3 f5 exf5" }, led: { f5: on }, within: 3 s }
