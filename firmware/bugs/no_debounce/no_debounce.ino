// A piece that wobbles on the edge of its sensor's reach is reported as a flurry of moves.
#include "scanner.h"

void setup() {
  startBus();
  enablePullUps();
  readAllAndSayReady();
}

void loop() {
#ifdef MENDED
  static uint16_t seen[MODULES];
  static unsigned long seenAt[MODULES];
  for (uint8_t module = 0; module < MODULES; module++) {
    uint16_t now;
    if (!readModule(module, now)) continue;
    if (now != seen[module]) seenAt[module] = millis();
    seen[module] = now;
    if (millis() - seenAt[module] >= 50) report(module, now);
  }
#else
  scan();
#endif
}
