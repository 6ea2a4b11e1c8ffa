name: A dead LED cuts the chain but not the game, and the frame returns with its repair
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - fault: { dead_led: a1 }
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - never: { led: { e4: on }, for: 500 ms }
  - repair: { dead_led: a1 }
  - expect: { led: { e2: on, e4: on }, within: 2100 ms }
