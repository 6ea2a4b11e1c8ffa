# One module on the bench, wired as the parts came to hand: another address, a scrambled channel order,
# two spare pins, and the LED chain running backwards from A1.
modules:
  - address: 0x27
    sensors: [d4, a1, c3, b2, a4, d1, b3, none, c1, a2, d3, b4, c4, a3, d2, none]
    leds: [a4, b4, c4, d4, d3, c3, b3, a3, a2, b2, c2, d2, d1, c1, b1, a1]
leds:
  - { part: WS2812B, pin: A1 }
controller:
  serial: { baud: 57600 }
