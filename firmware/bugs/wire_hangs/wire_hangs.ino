// One glitch leaves an expander holding SDA low, and Wire, which has no timeout unless asked, waits for ever.
#include "scanner.h"

void setup() {
  startBus();
#ifdef MENDED
  Wire.setWireTimeout(5000, true);
#endif
  enablePullUps();
  readAllAndSayReady();
}

void loop() {
  scan();
#ifdef MENDED
  if (digitalRead(SDA) == LOW) {
    Wire.end();
    for (uint8_t clock = 0; clock < 9 && digitalRead(SDA) == LOW; clock++) {
      pinMode(SCL, OUTPUT);
      delayMicroseconds(5);
      pinMode(SCL, INPUT);
      delayMicroseconds(5);
    }
    Wire.begin();
    Wire.setClock(400000);
  }
#endif
  delay(10);
}
