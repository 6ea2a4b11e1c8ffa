// What the sketches in this folder do right, so that each shows only its own bug.
#pragma once
#include "pixels.h"
#include "wiring.h"

uint16_t pieces[MODULES];

void startBus() {
  Serial.begin(115200);
  Wire.begin();
  Wire.setClock(400000);
}

void enablePullUps() {
  for (uint8_t module = 0; module < MODULES; module++) writeBothPorts(module, GPPU, 0xff);
}

void readAllAndSayReady() {
  for (uint8_t module = 0; module < MODULES; module++) readModule(module, pieces[module]);
  Serial.println(F("ready"));
}

void report(uint8_t module, uint16_t now, uint8_t (*map)(uint8_t, uint8_t) = squareOf) {
  for (uint8_t channel = 0; channel < 16; channel++) {
    if (bitRead(now ^ pieces[module], channel)) printChange(map(module, channel), bitRead(now, channel));
  }
  pieces[module] = now;
}

void scan(uint8_t (*map)(uint8_t, uint8_t) = squareOf) {
  for (uint8_t module = 0; module < MODULES; module++) {
    uint16_t now;
    if (readModule(module, now)) report(module, now, map);
  }
}
