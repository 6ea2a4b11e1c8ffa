name: Full white is dimmed to what a USB port can give
fail_on: any
board: ../boards/usb.yaml
engine: false
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - send: "show ffffff a1-h8\n"
  - expect: { serial: dimmed, led: { a1: white, h8: white } }
  - never: { serial: ready, for: 500 ms }
  - expect: { rail: { module: 0x20, above: 4.5 V } }
  - send: "show ffffff e4\n"
  - expect: { led: { e4: "#ffffff" } }
