name: Modules with one address are told apart by their multiplexers
fail_on: any
board: ../boards/multiplexed.yaml
engine: false
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - lift: d2
  - place: e5
  - lift: a7
  - place: h4
  - expect: { serial: { regex: "(?s)1 lift d2.*2 place e5.*3 lift a7.*4 place h4" } }
  - fault: { reset: controller }
  - expect: { serial: "0 board fffe00108000f7ff 0" }
  - expect: { asleep: 85 % }
