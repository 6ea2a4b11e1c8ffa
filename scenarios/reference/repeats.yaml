name: Reports are repeated for a program until it acknowledges them
fail_on: any
engine: false
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - send: "$ack 0 *3ba0\n"
  - start: { lift: e2 }
  - expect: { serial: "1 lift e2" }
  - expect: { serial: "1 lift e2", within: 60 ms }
  - send: "$ack 1 *2b81\n"
  - wait: 10 ms
  - never: { serial: lift, for: 1500 ms }
  # A host that missed a reset acknowledges a number from before it.
  - send: "$ack 77 *f81b\n"
  - expect: { serial: "1 board ffff00000000efff 0", within: 10 ms }
  # A person takes over.
  - send: "state\n"
  - expect: { serial: "1 board" }
  - never: { serial: board, for: 1500 ms }
