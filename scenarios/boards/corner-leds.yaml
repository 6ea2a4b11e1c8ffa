# LEDs on the corners that squares share.
leds:
  - { name: corner, pin: D6, squares: [a1, [a1, b1], none, [a1, b1, a2, b2], [a2, b2]] }
