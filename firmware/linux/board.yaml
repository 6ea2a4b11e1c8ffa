# The default four modules, on a Raspberry Pi.
controller:
  linux: [python3, -B, board.py]
leds:
  - { part: WS2812B, spi: spidev0.0 }
