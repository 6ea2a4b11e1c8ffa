name: The controller sleeps at least 85 % of the time, in play too
fail_on: any
engine: true
steps:
  - lift: e2
  - expect: { led: { e4: on } }
  - place: e4
  - slide: { from: e7, to: e5, over: 400 ms }
  - expect: { asleep: 85 % }
