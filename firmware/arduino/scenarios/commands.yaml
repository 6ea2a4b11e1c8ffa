name: The sketch lights what it is told to
board: boards/uno.yaml
steps:
  - expect: { serial: ready }
  - send: "led g6 ff8001\n"
  - expect: { serial: ok, led: { g6: "#ff8001", f6: off, h6: off } }
  - send: "led z9 ffffff\n"
  - expect: { serial: "what?" }
  - send: "clear\n"
  - expect: { serial: ok, led: { g6: off } }
