name: A module is unplugged, and a piece leaves it meanwhile
board: ../board.yaml
steps:
  - expect: { serial: "board ffff00000000ffff", within: 20 s }
  - fault: { unplug: 0x21 }
  - expect: { serial: lost 0x21 absent f0f0f0f0 }
  - remove: h1
  - repair: { unplug: 0x21 }
  - expect: { serial: back 0x21 }
  - expect: { serial: lift h1 }
