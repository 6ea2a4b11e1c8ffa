name: A dead sensor is named, and play goes on around it
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - fault: { dead_sensor: a1 }
  - expect: { notice: a1, led: { a1: on }, within: 10 s }
  - move: e7e5
  - expect: { game: { moves: e2e4 e7e5 } }
  - repair: { dead_sensor: a1 }
  - move: g1f3
  - expect: { game: { moves: e2e4 e7e5 g1f3 }, led: { a1: off } }
