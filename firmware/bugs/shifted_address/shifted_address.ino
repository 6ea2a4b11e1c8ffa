// Nothing is ever sensed: the datasheet's control byte, 0x48, is not the 7-bit address that Wire wants.
#include "scanner.h"

#ifdef MENDED
const uint8_t ADDRESS = 0x24;
#else
const uint8_t ADDRESS = 0x48;
#endif

uint16_t sense(uint8_t module) {
  Wire.requestFrom(uint8_t(ADDRESS + module), uint8_t(2), GPIO, 1, true);
  uint8_t a = Wire.read();
  uint8_t b = Wire.read();
  return ~word(b, a);
}

void setup() {
  startBus();
  enablePullUps();
  for (uint8_t module = 0; module < MODULES; module++) pieces[module] = sense(module);
  Serial.println(F("ready"));
}

void loop() {
  for (uint8_t module = 0; module < MODULES; module++) report(module, sense(module));
  delay(10);
}
