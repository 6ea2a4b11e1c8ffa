name: A lift and a placing are each reported within 25 ms of the sensor
fail_on: any
engine: false
steps:
  - expect: { serial: "0 board ffff00000000ffff 0" }
  - start: { lift: e2 }
  - expect: { sensed: { e2: false } }
  - expect: { serial: "1 lift e2", within: 25 ms }
  - wait: 200 ms
  - start: { place: e4 }
  - expect: { sensed: { e4: true } }
  - expect: { serial: "2 place e4", within: 25 ms }
  - wait: 200 ms
  - snapshot: lift
