# yaml-language-server: $schema=../.hallsim/scenario.schema.json
# The text and the lights are the reference firmware's. With your own firmware, expect what it prints and shows.
name: A lifted pawn is reported, and shows where it can go
board: boards/board.yaml
steps:
  - expect: { serial: ready }
  - wait: 200 ms
  - lift: e2
  - expect: { serial: lift e2, led: { e3: on, e4: on, e5: off }, within: 200 ms }
  - place: e4
  - expect: { serial: place e4, within: 200 ms }
