// A chess board for an Uno or a Mega. It prints "lift e2" and "place e4", and marks the last of each with
// an LED. Send "led e4 ff8000" or "clear" to light it yourself, and wait for "ok" before the next line.
#include <Wire.h>

#include "pixels.h"
#include "wiring.h"

const unsigned long DEBOUNCE_MS = 20;
const uint32_t LIFTED = 0x402000, PLACED = 0x004000;

uint16_t pieces[MODULES];  // as last reported
uint16_t seen[MODULES];    // as last read
unsigned long seenAt;
volatile bool interrupted;
String line;

void onInterrupt() { interrupted = true; }

void setup() {
  Serial.begin(115200);
  Wire.begin();
  Wire.setClock(400000);
  Wire.setWireTimeout(5000, true);
  showPixels();

  // Open-drain first, because the four INT pins share a wire.
  for (uint8_t module = 0; module < MODULES; module++) writeRegister(module, IOCON, IOCON_MIRROR | IOCON_ODR);
  for (uint8_t module = 0; module < MODULES; module++) {
    writeBothPorts(module, GPPU, 0xff);
    writeBothPorts(module, GPINTEN, 0xff);
    if (!readModule(module, seen[module])) {
      Serial.print(F("no module at 0x"));
      Serial.println(FIRST_ADDRESS + module, HEX);
    }
    pieces[module] = seen[module];
  }
  pinMode(INTERRUPT_PIN, INPUT_PULLUP);
  attachInterrupt(digitalPinToInterrupt(INTERRUPT_PIN), onInterrupt, FALLING);
  Serial.println(F("ready"));
}

void reportChanges() {
  for (uint8_t module = 0; module < MODULES; module++) {
    for (uint8_t channel = 0; channel < 16; channel++) {
      bool occupied = bitRead(seen[module], channel);
      if (occupied == bitRead(pieces[module], channel)) continue;
      uint8_t square = squareOf(module, channel);
      printChange(square, occupied);
      if (!occupied) fillPixels(0);
      setPixel(ledOf(square), occupied ? PLACED : LIFTED);
    }
    pieces[module] = seen[module];
  }
  showPixels();
}

bool obey() {
  if (line == "clear") {
    fillPixels(0);
  } else if (line.startsWith("led ") && line.length() == 13) {
    uint8_t file = line[4] - 'a', rank = line[5] - '1';
    if (file > 7 || rank > 7) return false;
    setPixel(ledOf(rank * 8 + file), strtoul(line.c_str() + 7, NULL, 16));
  } else {
    return false;
  }
  showPixels();
  return true;
}

void loop() {
  // A second module can pull the wire low before the first lets go, which makes no new edge.
  if (interrupted || digitalRead(INTERRUPT_PIN) == LOW) {
    interrupted = false;
    for (uint8_t module = 0; module < MODULES; module++) readModule(module, seen[module]);
    seenAt = millis();
  }
  if (memcmp(seen, pieces, sizeof seen) != 0 && millis() - seenAt >= DEBOUNCE_MS) reportChanges();

  while (Serial.available()) {
    char letter = Serial.read();
    if (letter == '\n') {
      line.trim();
      Serial.println(obey() ? F("ok") : F("what?"));
      line = "";
    } else if (line.length() < 32) {
      line += letter;
    }
  }
}
