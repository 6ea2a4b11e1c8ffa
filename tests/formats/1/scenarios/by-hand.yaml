name: Every step that needs no firmware
board: boards/every-key.yaml
position: empty
seed: 3
fail_on: [brown_out]
steps:
  - put: { piece: N, at: a1, offset: [1 mm, 0 mm] }
  - put: { piece: q, at: h4 }
  - lift: a1
  - lift: h4
  - place: { at: e5, from: a1 }
  - place: aside
  - put: { piece: P, at: e2 }
  - start: { slide: { from: e2, to: e4, over: 600 ms } }
  - expect: { sensed: { e3: true }, within: 1 s }
  - path: { piece: K, through: [[0 ms, -40, 20, 40], { t: 200 ms, x: 60, y: 20, z: 0 }] }
  - remove: e5
  - sensors: { d5: true, e6: auto }
  - set: { stack: { gap: 4 mm } }
  - press: { button: confirm, for: 20 ms }
  - fault: { dead_sensor: e4, unplug: 0x24 }
  - repair: { unplug: 0x24 }
  - wait: 100 ms
  - never: { led: { status.1: green }, for: 10 ms }
  - expect:
      register: { address: 0x20, name: GPIOA, value: 0xfd }
      rail: { module: queenside, above: 4.5 V }
      current: { below: 500 mA }
      led: { a1: off, power: off }
  - snapshot: end
