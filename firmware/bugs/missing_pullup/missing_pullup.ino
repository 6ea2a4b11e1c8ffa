// Ghost pieces come and go on half of each module: the sensors are open-drain, and only port A is pulled up.
#include "scanner.h"

void setup() {
  startBus();
  for (uint8_t module = 0; module < MODULES; module++) {
    writeRegister(module, GPPU, 0xff);
#ifdef MENDED
    writeRegister(module, GPPU + 1, 0xff);
#endif
  }
  readAllAndSayReady();
}

void loop() {
  scan();
  delay(10);
}
