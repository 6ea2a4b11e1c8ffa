// Works after power-on, but sees ghosts after the reset button: the expanders are still in BANK=1, where
// 0x12 is no longer GPIOA.
#include "scanner.h"

const uint8_t IOCON_BANK = 0x80;
const uint8_t BANK1_IOCON = 0x05, BANK1_GPIOA = 0x09, BANK1_GPIOB = 0x19;

void setup() {
  startBus();
#ifdef MENDED
  // IOCON if BANK is 1, and a harmless GPINTENB if it is 0.
  for (uint8_t module = 0; module < MODULES; module++) writeRegister(module, BANK1_IOCON, 0);
#endif
  enablePullUps();
  readAllAndSayReady();
  for (uint8_t module = 0; module < MODULES; module++) writeRegister(module, IOCON, IOCON_BANK);
}

uint8_t readRegister(uint8_t module, uint8_t address) {
  Wire.requestFrom(uint8_t(FIRST_ADDRESS + module), uint8_t(1), address, 1, true);
  return Wire.read();
}

void loop() {
  for (uint8_t module = 0; module < MODULES; module++) {
    report(module, ~word(readRegister(module, BANK1_GPIOB), readRegister(module, BANK1_GPIOA)));
  }
  delay(10);
}
