// Send "e2 e4 d7 d5\n" and some squares stay dark: bytes that arrive during showPixels() are lost.
#include "scanner.h"

void setup() {
  Serial.begin(115200);
  Serial.println(F("ready"));
}

void loop() {
  static uint8_t file;
  int letter = Serial.read();
  if (letter >= 'a' && letter <= 'h') file = letter - 'a';
  if (letter >= '1' && letter <= '8') {
    setPixel(ledOf((letter - '1') * 8 + file), 0x004000);
#ifndef MENDED
    showPixels();
#endif
  }
  if (letter == '\n') {
    showPixels();
    Serial.println(F("ok"));  // the host waits for this before its next line
  }
}
