name: An expander that is reset alone is set up again before it makes ghosts
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: e2e4
  - expect: { serial: place e4 }
  - fault: { reset: 0x21 }
  - start: { never: { serial: { regex: lift|place }, for: 1 s } }
  - expect: { register: { address: 0x21, name: GPPUA, value: 0xff }, notice: "0x21", within: 300 ms }
  - wait: 1 s
  - move: e7e5
  - move: g1f3
  - expect: { game: { moves: e2e4 e7e5 g1f3 } }
