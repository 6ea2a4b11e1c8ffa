# The board that chessboard.ino is written for.
module:
  sensors: [a1, b1, c1, d1, a2, b2, c2, d2, a3, b3, c3, d3, a4, b4, c4, d4]
  leds: [a1, b1, c1, d1, d2, c2, b2, a2, a3, b3, c3, d3, d4, c4, b4, a4]
modules:
  - { address: 0x24, at: a1, interrupt: D2 }
  - { address: 0x25, at: e1, interrupt: D2 }
  - { address: 0x26, at: a5, interrupt: D2 }
  - { address: 0x27, at: e5, interrupt: D2 }
leds:
  - { part: WS2812B, pin: D7 }
