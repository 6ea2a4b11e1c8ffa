// Polls eight pins every 10 ms for a minute. It keeps off I2C, whose timing simavr does not get right.
#include <avr/sleep.h>

uint8_t last;

void setup() {
  Serial.begin(115200);
  for (uint8_t pin = 2; pin < 10; pin++) pinMode(pin, INPUT_PULLUP);
}

void loop() {
  uint8_t levels = 0;
  for (uint8_t pin = 2; pin < 10; pin++) levels = levels << 1 | digitalRead(pin);
  if (levels != last) Serial.println(last = levels, HEX);
  delay(10);
  if (millis() >= 60000) {
    Serial.println("done");
    Serial.flush();
    noInterrupts();
    sleep_mode();
  }
}
