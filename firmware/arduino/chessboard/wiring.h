// Four 4x4 modules, each with an MCP23017. Squares are numbered from a1 = 0 along the ranks to h8 = 63.
#pragma once
#include <Arduino.h>
#include <Wire.h>

const uint8_t MODULES = 4;
const uint8_t FIRST_ADDRESS = 0x24;
const uint8_t INTERRUPT_PIN = 2;  // every module's INTA

// Port A's registers when BANK is 0. Port B's is the next.
const uint8_t GPINTEN = 0x04, IOCON = 0x0a, GPPU = 0x0c, GPIO = 0x12;
const uint8_t IOCON_MIRROR = 0x40, IOCON_ODR = 0x04;

void writeRegister(uint8_t module, uint8_t address, uint8_t value) {
  Wire.beginTransmission(FIRST_ADDRESS + module);
  Wire.write(address);
  Wire.write(value);
  Wire.endTransmission();
}

void writeBothPorts(uint8_t module, uint8_t address, uint8_t value) {
  writeRegister(module, address, value);
  writeRegister(module, address + 1, value);
}

// Sets a bit in `pieces` for each sensor that feels a magnet. Leaves it alone if the module does not answer.
bool readModule(uint8_t module, uint16_t &pieces) {
  Wire.beginTransmission(FIRST_ADDRESS + module);
  Wire.write(GPIO);
  if (Wire.endTransmission(false) != 0 || Wire.requestFrom(FIRST_ADDRESS + module, 2) != 2) return false;
  uint8_t a = Wire.read();
  uint8_t b = Wire.read();
  pieces = ~word(b, a);
  return true;
}

// The sensors run along a module's ranks.
uint8_t squareOf(uint8_t module, uint8_t channel) {
  return (module / 2 * 4 + channel / 4) * 8 + module % 2 * 4 + channel % 4;
}

// The LEDs snake along a module's ranks, and then go on to the next module.
uint8_t ledOf(uint8_t square) {
  uint8_t file = square % 8, rank = square / 8;
  uint8_t along = rank % 2 ? 3 - file % 4 : file % 4;
  return (rank / 4 * 2 + file / 4) * 16 + rank % 4 * 4 + along;
}

void printChange(uint8_t square, bool occupied) {
  Serial.print(occupied ? F("place ") : F("lift "));
  Serial.print(char('a' + square % 8));
  Serial.println(square / 8 + 1);
}
