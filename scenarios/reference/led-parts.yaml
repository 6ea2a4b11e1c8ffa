name: Four kinds of LED chain are driven at once
fail_on: any
engine: false
board: ../boards/led-parts.yaml
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - send: "show 102030 a1 a8 h8 40506070 h1\n"
  - expect:
      serial: ok
      led: { a1: "#102030", h1: "#40506070", a8: "#102030", h8: "#102030", b1: off, g1: off, b8: off, g8: off }
