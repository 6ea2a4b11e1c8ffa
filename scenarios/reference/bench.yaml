name: One oddly wired module works without a compiler
fail_on: any
board: ../boards/bench.yaml
position: empty
engine: false
steps:
  - expect: { serial: "0 board 0 0" }
  - put: { piece: N, at: d4 }
  - put: { piece: p, at: d2 }
  - put: { piece: K, at: a1 }
  - expect: { serial: { regex: "(?s)1 place d4.*2 place d2.*3 place a1" } }
  - send: "show ff0000 a4 0000ff a1 00ff00 c2\n"
  - expect: { serial: ok, led: { a4: red, a1: blue, c2: green, b2: off } }
  - wait: 10 ms
  - snapshot: bench
