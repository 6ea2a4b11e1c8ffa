name: An LED on a corner is lit by any of its squares
fail_on: any
engine: false
board: ../boards/corner-leds.yaml
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - send: "show ff0000 b1\n"
  - expect: { serial: ok, led: { corner.0: off, corner.1: red, corner.2: off, corner.3: red, corner.4: off } }
