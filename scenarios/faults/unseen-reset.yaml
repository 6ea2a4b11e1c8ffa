name: A reset while the serial cable is out is found out at the next change
fail_on: [watchdog_reset, stack_overflow]
engine: true
steps:
  - move: e2e4
  - expect: { game: { moves: e2e4 } }
  - wait: 100 ms
  - fault: { lost_serial: 100 % }
  - fault: { reset: controller }
  - wait: 500 ms
  - repair: { lost_serial: 100 % }
  - move: e7e5
  - expect: { game: { moves: e2e4 e7e5 }, led: { e5: on } }
