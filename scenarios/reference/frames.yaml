name: A typed frame replaces the last, on every module
fail_on: any
engine: false
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - send: "show 102030 a1 h1 FF0000 A8 h8 00ff00 c3-f6 0000ff e4\r\n"
  - expect:
      serial: "ok"
      led: { a1: "#102030", h1: "#102030", a8: "#ff0000", h8: "#ff0000", c6: green, f3: green, e4: blue, b3: off }
      within: 15 ms
  - wait: 10 ms
  - snapshot: frames
  - send: "$show 00ff00 e3 *05bb\n"
  - expect: { serial: "ok 05bb", led: { e3: "#00ff00", a1: off, e4: off }, within: 15 ms }
