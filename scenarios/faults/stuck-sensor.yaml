name: A stuck sensor is named, and play goes on around it
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - fault: { stuck_sensor: h5 }
  - expect: { notice: h5, led: { h5: on }, within: 10 s }
  - move: e7e5
  - expect: { game: { moves: e2e4 e7e5 } }
  - repair: { stuck_sensor: h5 }
  - move: g1f3
  - expect: { game: { moves: e2e4 e7e5 g1f3 }, led: { h5: off } }
