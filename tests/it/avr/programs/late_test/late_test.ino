// The result of `digitalRead` is kept over a call, and GCC leaves the code that makes it out of the inlined call.
void setup() { Serial.begin(115200); }

void loop() {
  bool pressed = digitalRead(4);
  delay(5);
  if (pressed) Serial.println("pressed");
  delay(50);
}
