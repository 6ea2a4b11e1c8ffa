name: A slide is reported square by square
fail_on: any
engine: false
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - slide: { from: d7, to: d4, over: 900 ms }
  - expect: { serial: { regex: "(?s)1 lift d7.*2 place d6.*3 lift d6.*4 place d5.*5 lift d5.*6 place d4" } }
