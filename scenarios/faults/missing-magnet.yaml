name: A piece with no magnet is named by its square
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - fault: { missing_magnet: h2 }
  - expect: { notice: h2, led: { h2: on }, within: 10 s }
  - move: e7e5
  - expect: { game: { moves: e2e4 e7e5 } }
  - repair: { missing_magnet: h2 }
  - move: g1f3
  - expect: { game: { moves: e2e4 e7e5 g1f3 }, led: { h2: off } }
