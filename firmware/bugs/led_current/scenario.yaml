name: The board starts on USB power
board: ../../arduino/scenarios/boards/uno.yaml
steps:
  - set: { supply: { limit: 500 mA, resistance: 500 mohm } }
  - expect: { serial: ready, within: 1 s }
