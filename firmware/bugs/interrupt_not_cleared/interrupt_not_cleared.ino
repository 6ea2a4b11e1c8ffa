// The first move works and then the board goes dead: INTF says which pin changed, but reading it does not
// release INT, so no second edge ever comes.
#include "scanner.h"

const uint8_t INTF = 0x0e;
volatile bool interrupted;

void setup() {
  startBus();
  enablePullUps();
  for (uint8_t module = 0; module < MODULES; module++) writeRegister(module, IOCON, IOCON_MIRROR | IOCON_ODR);
  for (uint8_t module = 0; module < MODULES; module++) writeBothPorts(module, GPINTEN, 0xff);
  pinMode(INTERRUPT_PIN, INPUT_PULLUP);
  attachInterrupt(digitalPinToInterrupt(INTERRUPT_PIN), [] { interrupted = true; }, FALLING);
  readAllAndSayReady();
}

void loop() {
  if (!interrupted) return;
  interrupted = false;
#ifdef MENDED
  scan();  // reading GPIO releases INT
#else
  for (uint8_t module = 0; module < MODULES; module++) {
    Wire.requestFrom(uint8_t(FIRST_ADDRESS + module), uint8_t(2), INTF, 1, true);
    uint8_t a = Wire.read();
    uint8_t b = Wire.read();
    report(module, pieces[module] ^ word(b, a));
  }
#endif
}
