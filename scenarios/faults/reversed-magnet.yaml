name: A piece with a reversed magnet is named by its square
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - fault: { reversed_magnet: c7 }
  - expect: { notice: c7, led: { c7: on }, within: 12 s }
  - move: e7e5
  - expect: { game: { moves: e2e4 e7e5 } }
  - repair: { reversed_magnet: c7 }
  - move: g1f3
  - expect: { game: { moves: e2e4 e7e5 g1f3 }, led: { c7: off } }
