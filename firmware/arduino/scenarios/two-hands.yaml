name: Two modules that interrupt at once are both heard
board: boards/uno.yaml
steps:
  - expect: { serial: ready }
  - start: { lift: a2 }
  - lift: h7
  - expect: { serial: "lift a2\r\nlift h7" }
  - place: h5
  - expect: { serial: place h5 }
