name: A piece with a weak magnet is named by its square
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - fault: { weak_magnet: { at: c1, strength: 5 % } }
  - expect: { notice: c1, led: { c1: on }, within: 10 s }
  - move: e7e5
  - expect: { game: { moves: e2e4 e7e5 } }
  - repair: { weak_magnet: c1 }
  - move: g1f3
  - expect: { game: { moves: e2e4 e7e5 g1f3 }, led: { c1: off } }
