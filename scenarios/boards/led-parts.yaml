# Each module has its own chain, of a different part.
leds:
  - { part: WS2812B-V5, pin: D5, modules: [0x20] }
  - { part: SK6812RGBW, pin: A0, modules: [0x21] }
  - { part: APA102, pin: D11, clock: D13, modules: [0x22] }
  - { part: SK9822, pin: D8, clock: D9, modules: [0x23] }
