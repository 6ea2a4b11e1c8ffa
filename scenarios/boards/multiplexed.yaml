# Four modules with the same address straps, behind two TCA9548A multiplexers.
modules:
  - { address: 0x20, at: a1, mux: { address: 0x70, channel: 0 } }
  - { address: 0x20, at: e1, mux: { address: 0x70, channel: 7 } }
  - { address: 0x20, at: a5, turn: 180, mux: { address: 0x71, channel: 0 } }
  - { address: 0x20, at: e5, turn: 180, mux: { address: 0x71, channel: 3 } }
