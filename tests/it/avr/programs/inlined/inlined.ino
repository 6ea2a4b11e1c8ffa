// Each of the core's functions is called once, so that link-time optimisation inlines it.
volatile uint8_t turns, presses;

void setup() { turns = 1; delay(20); presses = 1; }

void loop() {
  turns++;
  bool pressed = digitalRead(2);
  if (pressed) presses++;
}
