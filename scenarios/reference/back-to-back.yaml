name: Commands that arrive during an LED update are all obeyed
fail_on: any
engine: false
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - send: "show ff0000 a1\nshow 00ff00 b2 c3 d4 e5 f6 g7\nshow 0000ff h8\n"
  - expect: { serial: "ok 42fa" }
  - expect: { serial: "ok fc2c" }
  - expect: { serial: "ok fe5e", led: { h8: blue, g7: off } }
