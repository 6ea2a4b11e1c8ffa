// On USB power the board lights up and dies: its greeting asks for 3.8 A.
#include "scanner.h"

void setup() {
  startBus();
#ifdef MENDED
  fillPixels(0x0c0c0c);
#else
  fillPixels(0xffffff);
#endif
  showPixels();
  delay(300);
  fillPixels(0);
  showPixels();
  enablePullUps();
  readAllAndSayReady();
}

void loop() {
  scan();
  delay(10);
}
