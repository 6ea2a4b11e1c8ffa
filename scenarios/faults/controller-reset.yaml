name: After the controller alone is reset, the lights come back and the game goes on
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: e2e4
  - lift: d7
  - expect: { led: { d5: on } }
  - fault: { reset: controller }
  - expect: { serial: ready hallsim 1 reset }
  - expect: { serial: ok, led: { d5: on }, within: 200 ms }
  - place: d5
  - expect: { game: { moves: e2e4 d7d5 } }
