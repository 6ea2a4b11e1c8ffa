name: Every step that needs the firmware or the engine
board:
  controller: { mcu: atmega328p, clock: 16 MHz, firmware: reference, serial: { uart: 0, baud: 115200 } }
  magnet: { grade: N42 }
hands: human
engine: true
tolerances: [sensors, magnets, clock]
steps:
  - expect: { serial: { regex: "ready (?<product>\\w+)" } }
  - send: { hex: "0a" }
  - play: { moves: e4 e5, each: [expect: { serial: "place {to}" }] }
  - move: { play: Nf3, habit: hesitate }
  - expect: { game: { moves: e2e4 e7e5 g1f3, result: "*" }, asleep: 85 % }
  - take_back: 1
  - expect: { game: { fen: rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w } }
  - fault: { unplug: 0x21 }
  - expect: { notice: "0x21", finding: i2c_nack }
