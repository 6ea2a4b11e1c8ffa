// Every second rank is mirrored: the LEDs snake to and fro, but the sensors do not.
#include "scanner.h"

uint8_t channelMap(uint8_t module, uint8_t channel) {
#ifndef MENDED
  if (channel / 4 % 2) channel ^= 3;
#endif
  return squareOf(module, channel);
}

void setup() {
  startBus();
  enablePullUps();
  readAllAndSayReady();
}

void loop() {
  scan(channelMap);
  delay(10);
}
