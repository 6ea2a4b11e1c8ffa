// Reads four MCP23017s over Wire at 400 kHz as fast as it can, for a minute.
#include <Wire.h>

const uint8_t GPPUA = 0x0c, GPIOA = 0x12;
uint16_t last[4];

void select(uint8_t module, uint8_t address) {
  Wire.beginTransmission(0x20 + module);
  Wire.write(address);
}

void setup() {
  Serial.begin(115200);
  Wire.begin();
  Wire.setClock(400000);
  for (uint8_t module = 0; module < 4; module++) {
    select(module, GPPUA);
    Wire.write(0xff);
    Wire.write(0xff);
    Wire.endTransmission();
  }
}

void loop() {
  for (uint8_t module = 0; module < 4; module++) {
    select(module, GPIOA);
    Wire.endTransmission();
    Wire.requestFrom(0x20 + module, 2);
    uint16_t levels = Wire.read();
    levels |= Wire.read() << 8;
    if (levels != last[module]) Serial.println(last[module] = levels, HEX);
  }
  if (millis() >= 60000) Serial.println("done");
}
