name: Every square of a line is lit
board: ../../arduino/scenarios/boards/uno.yaml
steps:
  - expect: { serial: ready }
  - send: "e2 e4 d7 d5\n"
  - expect: { serial: ok, led: { e2: green, e4: green, d7: green, d5: green }, within: 100 ms }
