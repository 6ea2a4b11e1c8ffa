name: Without bulk capacitors a step to full white browns the board out, and it comes back
engine: false
board: ../boards/no-bulk-capacitor.yaml
fail_on: [watchdog_reset, stack_overflow]
steps:
  - expect: { serial: "0 board" }
  - send: "show ffffff a1-h8\n"
  - expect: { finding: brown_out, serial: ready hallsim 1 brownout, within: 100 ms }
  - expect: { serial: "0 board ffff00000000ffff 0 ", led: { e4: off } }
