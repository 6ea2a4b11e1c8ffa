// A WS2812B chain on any pin of a 16 MHz AVR, without a library.
#pragma once
#include <Arduino.h>

const uint8_t LED_PIN = 7;
const uint8_t LED_COUNT = 64;

uint8_t pixels[LED_COUNT][3];  // green, red, blue

void setPixel(uint8_t led, uint32_t rgb) {
  pixels[led][0] = rgb >> 8;
  pixels[led][1] = rgb >> 16;
  pixels[led][2] = rgb;
}

void fillPixels(uint32_t rgb) {
  for (uint8_t led = 0; led < LED_COUNT; led++) setPixel(led, rgb);
}

// Takes 2 ms, with interrupts off.
void showPixels() {
  pinMode(LED_PIN, OUTPUT);
  delayMicroseconds(300);  // lets the last frame latch
  volatile uint8_t *port = portOutputRegister(digitalPinToPort(LED_PIN));
  uint8_t low = *port & ~digitalPinToBitMask(LED_PIN);
  uint8_t high = low | digitalPinToBitMask(LED_PIN);
  const uint8_t *next = &pixels[0][0];

  noInterrupts();
  for (uint8_t left = sizeof pixels; left > 0; left--) {
    uint8_t value = *next++;
    uint8_t bits = 8;
    // 20 cycles a bit: a 0 is high for 6 of them, a 1 for 12.
    asm volatile(
        "1: st %a[port], %[high] \n"
        "   lsl %[value]         \n"
        "   rjmp .+0             \n"
        "   brcs 2f              \n"
        "   st %a[port], %[low]  \n"
        "   rjmp 3f              \n"
        "2: nop                  \n"
        "   rjmp .+0             \n"
        "3: rjmp .+0             \n"
        "   st %a[port], %[low]  \n"
        "   rjmp .+0             \n"
        "   nop                  \n"
        "   dec %[bits]          \n"
        "   brne 1b              \n"
        : [value] "+r"(value), [bits] "+r"(bits)
        : [port] "e"(port), [high] "r"(high), [low] "r"(low));
  }
  interrupts();
}
