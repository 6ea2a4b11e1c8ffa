name: A lifted piece is reported, and the LEDs show what they are told
board: ../board.yaml
steps:
  - expect: { serial: "board ffff00000000ffff", within: 20 s }
  - lift: e2
  - expect: { serial: lift e2 }
  - send: "show 00ff00 e3 e4 200000 a8-b7\n"
  - expect: { led: { e3: "#00ff00", e4: "#00ff00", e2: off, a7: "#200000", b8: "#200000", c8: off } }
  - place: e4
  - expect: { serial: place e4 }
  - lift: g8
  - expect: { serial: lift g8 }
