controller: external
magnet: { diameter: 6 mm, height: 3 mm, count: 1, remanence: 1.3 T }
stack: { pitch: 40 mm, layers: { felt: 1 mm, insert: 2 mm, diffuser: 2 mm } }
sensor:
  { part: DRV5033, pullup: 10 kohm, operate: 4 mT, release: 2.5 mT, polarity: unipolar, output: open-drain, period: 5 ms, active: low }
i2c: { pullup: 4.7 kohm, capacitance: 100 pF, clock: 100 kHz }
supply: { voltage: 5 V, limit: 2 A, resistance: 100 mohm, response: 100 us }
module:
  expander: MCP23017
  capacitors: { bulk: 100 uF, per_square: 100 nF }
  sensors: [a1, b1, c1, d1, a2, b2, c2, d2, a3, b3, c3, d3, a4, b4, c4, d4]
  leds: [a1, b1, c1, d1, d2, c2, b2, a2, a3, b3, c3, d3, d4, c4, b4, a4]
modules:
  - { address: 0x20, at: a1, name: queenside, interrupt: [INT1, INT2] }
  - { address: 0x21, at: e1, turn: 90, interrupt: { INTB: INT2 } }
  - { address: 0x38, expander: PCF8574A, mux: { address: 0x70, channel: 2 }, sensors: [e5, e6, none, d5] }
  - { address: 0x24 }
leds:
  - { part: WS2812B, pin: DIN, modules: [0x21, queenside] }
  - { part: APA102, pin: MOSI, clock: SCK, name: status, squares: [[e5, d5], clock, none], count: 4 }
  - { part: SK6812RGBW, spi: spidev0.0, count: 2 }
  - { part: LED, module: 0x24, active: high, colour: green, squares: [power] }
buttons:
  confirm: { pin: BUTTON, to: ground, pull: up }
  menu: { module: 0x24, pin: GPB0, to: vcc, pull: down }
pulls: { INT2: up }
