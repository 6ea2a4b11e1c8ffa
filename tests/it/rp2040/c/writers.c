// Variables that are last written in every way. The tests look for the lines that are marked.
#include "chip.h"

#define APART __attribute__((noipa))

volatile uint8_t flags[4];
volatile uint32_t hot, cleared = 1, copied, polled, from_core_1, turns, untouched = 7;
static uint32_t second_stack[128];

APART void set_flag(int index, uint8_t value) {
    flags[index] = value;  // setter
}

APART void set_both(void) {
    set_flag(1, 5);  // first flag
    set_flag(2, 6);  // second flag
    __asm volatile("");
}

// Both stores run often enough to be translated.
APART void count(uint32_t rounds) {
    for (uint32_t round = 0; round < rounds; round++) {
        if (round % 3 == 0) {
            hot = round;  // third round
        } else {
            hot = 2 * round;  // other rounds
        }
        __asm volatile("");
    }
}

static void second(void) {
    from_core_1 = 9;  // core 1
    while (SPINS) turns++;  // turns
    for (;;) {}
}

int main(void) {
    start_chip();
    set_both();  // both flags
    count(ROUNDS);
    void *(*set)(volatile void *, int, uint32_t) = ROM_FUNCTION("MS");
    set(&cleared, 0, sizeof cleared);  // memset
    unreset(RESET_DMA);
    REG(DMA) = (uint32_t)&untouched;
    REG(DMA + 4) = (uint32_t)&copied;
    REG(DMA + 8) = 1;
    REG(DMA + 12) = 0x3f << 15 | 2 << 2 | 1;
    launch_core_1(second, second_stack + 128);
    polled = 1;
    for (;;) polled = REG(SIO + 0x10);  // poll
}
