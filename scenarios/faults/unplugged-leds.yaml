name: A module that is plugged in again shows its LEDs again
engine: false
fail_on: [watchdog_reset, stack_overflow]
steps:
  - expect: { serial: "0 board" }
  - send: "show 00ff00 e4 e5\n"
  - expect: { led: { e4: green, e5: green } }
  - fault: { unplug: 0x21 }
  - expect: { serial: lost 0x21, led: { e4: off } }
  - repair: { unplug: 0x21 }
  - expect: { led: { e4: green, e5: green }, within: 300 ms }
  - never: { serial: { regex: lift|place }, for: 500 ms }
