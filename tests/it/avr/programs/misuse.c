/* One misuse for each macro, on the line that a comment names after it. With none, only sound code that looks
   like one. */
#include <avr/wdt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <util/delay.h>

#include "console.h"

#define KEEP __attribute__((noinline))

struct pixel { uint8_t green, red, blue; };

struct move { char san[8]; uint32_t at; uint8_t from, to; };

volatile uint8_t count = 9, mask = 1 << 5;
uint8_t first[8], second[8], third[8];
struct pixel pixels[8];
volatile struct move history[8];
char text[4];
uint8_t task_stack[100];
uint8_t *volatile kept;
void (*volatile handler)(void);
struct game { uint8_t history[280], turn, squares[64]; } *game;
struct { uint8_t id; struct game *game; } player;
char names[4][6];
uint8_t *cursor, *limit;

KEEP static void use(const void *pointer) { asm volatile("" ::"r"(pointer) : "memory"); }

KEEP static void fill(volatile uint8_t *to, uint8_t length) {
    while (length--) *to++ = 7; /* POINTER BLOCK FRAME */
}

KEEP static void remember(uint8_t ply) { history[ply].from = ply; } /* LARGE FAR FIRST */

KEEP static void pass(struct game *of) { of->turn++; } /* NULL_MEMBER */

KEEP static void stamp(volatile struct move *move, const volatile struct move *unless) {
    if (move != unless) move->to = 1; /* ELEMENT */
}

KEEP static void fill_down(volatile uint8_t *end, uint8_t length) {
    while (length--) *--end = 7;
}

KEEP static void mark_length(uint8_t *end) { ((volatile uint8_t *)task_stack)[end - second] = 1; }

KEEP static void think(uint8_t depth) { /* IN_HEAP IN_STATICS TASK */
    volatile uint8_t list[250];
    list[0] = depth;
    if (depth) think(depth - 1);
    list[1] = list[0];
}

KEEP static void shifted(uint8_t i) { first[i - 8] = second[i - 8] = third[i - 8] = i; }

KEEP static void in_frame(void) {
    uint8_t local[4];
    fill(local, count + 3);
}

__attribute__((always_inline)) static inline void switch_stack(void *top) {
    asm volatile("in r0,__SREG__\n cli\n out __SP_H__,%B0\n out __SREG__,r0\n out __SP_L__,%A0" ::"e"(top));
}

static void sound(void) {
    /* Neighbours filled in turn by one instruction, in both orders. */
    static uint8_t *const arrays[] = {first, second, third, second, first};
    for (uint8_t i = 0; i < count - 4; i++) fill(arrays[i], 8);
    for (uint8_t i = 0; i < count - 4; i++) memset(arrays[i], i, count - 1);
    for (uint8_t i = 0; i < count - 4; i++) {
        for (uint8_t j = 0; j < count - 1; j++) ((volatile uint8_t *)arrays[i])[j] = 0;
    }
    /* An index with an offset, which the compiler folds into the address of a neighbour. */
    for (uint8_t i = 8; i < count + 7; i++) shifted(i);
    /* A pointer to an array's end, and null pointers that are tested, subtracted or only read through. */
    for (uint8_t i = 1; i < count; i++) fill_down(second + i, i), fill(third + i, 8 - i), mark_length(second + i);
    for (uint8_t i = 0; i < count; i++) {
        use(&game), use(&cursor), use(&limit);
        if (game) pass(game);
        use(game);
        ((volatile uint8_t *)first)[limit - cursor] = *(volatile uint8_t *)&game->turn;
        use(0);
        ((volatile uint8_t *)first)[cursor ? strlen((char *)cursor) : 0] = 0;
    }
    snprintf(text, sizeof text, "%d", 12345);

    /* Both ways to measure free memory, and a walk of the free list. */
    kept = calloc(100, 1);
    size_t size = RAMEND;
    uint8_t *block;
    while (!(block = malloc(size))) size -= 16;
    free(block);
    for (size = 16; (block = malloc(size)); size += 64) use(block), free(block);
    use(block = malloc(10));
    kept = realloc(kept, 200);
    free(block);
    extern struct chunk { size_t size; struct chunk *next; } *__flp;
    size = 0;
    for (struct chunk *chunk = __flp; chunk; chunk = chunk->next) size += chunk->size;
    print(size && kept[99] == 0 ? "" : "lost\n");

    /* Floating bits that are masked, shifted or multiplied away. */
    PORTD = mask;
    use(0);
    uint8_t pins = PIND;
    _delay_ms(1);
    print(pins & mask && pins >> (count - 4) & 1 && (uint8_t)(pins * (count - 5)) >> 7 ? "" : "low\n");
}

static uint16_t measure(void) {
    ADCSRA = _BV(ADEN) | _BV(ADSC) | 7;
    loop_until_bit_is_clear(ADCSRA, ADSC);
    return ADC;
}

int main(void) {
    print("hello\n");
    use(first), use(second), use(third), use(pixels), use(&game), use(&player), use(names);
#if INDEXED
    for (uint8_t i = 0; i < count; i++) ((volatile uint8_t *)second)[i] = i; /* INDEXED */
#elif BELOW
    for (int8_t i = 7; i >= 8 - count; i--) ((volatile uint8_t *)second)[i] = i; /* BELOW */
#elif STRUCTS
    for (volatile struct pixel *at = pixels; at < pixels + count; at++) at->green = 1; /* STRUCTS */
#elif LARGE
    for (uint8_t i = 0; i < count; i++) remember(i);
#elif FAR
    remember(count - 6);
    remember(count + 3);
#elif FIRST
    remember(count + 31);
#elif ELEMENT
    for (volatile uint8_t i = 0; i < count; i++) stamp(&history[i], &history[2]);
#elif COPIED
    for (volatile uint8_t i = 0; i < count; i += 3) strcpy(names[i], text); /* COPIED */
#elif ROWS
    for (uint8_t row = 0; row < count - 6; row++) {
        for (uint8_t i = 0; i < 4; i++) ((volatile uint8_t(*)[4])second)[row][i] = i; /* ROWS */
    }
#elif POINTER
    fill(second, count);
#elif MEMSET
    memset(second, 1, count); /* MEMSET */
#elif SPRINTF
    sprintf(text, "e%de4", count); /* SPRINTF */
#elif BLOCK
    fill(malloc(8), count);
#elif FRAME
    in_frame();
#elif READ_FREED
    kept = calloc(8, 1);
    free(kept);
    put(kept[4]); /* READ_FREED */
#elif WRITE_MOVED
    uint8_t *old = kept = malloc(8);
    use(malloc(8));
    kept = realloc(kept, 40);
    *(volatile uint8_t *)old = 1; /* WRITE_MOVED */
#elif FREE_TWICE
    kept = malloc(8);
    free(kept);
    free(kept); /* FREE_TWICE */
#elif LEAK
    for (;;) kept = malloc(40); /* LEAK */
#elif UNCHECKED
    for (uint8_t block = 0; block < 4; block++) kept = malloc(RAMEND / 8);
    kept = malloc(RAMEND / 2);
    kept[6] = 1; /* UNCHECKED */
#elif NULL_WRITE
    kept = malloc(RAMEND);
    kept[6] = 1; /* NULL_WRITE */
#elif NULL_INDEX
    kept = malloc(RAMEND);
    ((volatile uint8_t *)kept)[mask] = 0; /* NULL_INDEX */
#elif NULL_FAR
    if (game) put('1');
    use(0);
    game->squares[count] = 1; /* NULL_FAR */
#elif NULL_MEMBER
    pass(player.game);
#elif NULL_CLEARED
    memset(game->squares, 0, count); /* NULL_CLEARED */
#elif NULL_CALL
    handler(); /* NULL_CALL */
#elif NULL_METHOD
    /* As C++ lays out an object with virtual methods. */
    struct shape { void (*const *methods)(struct shape *, uint8_t); };
    struct shape *shape = (struct shape *)kept;
    shape->methods[3](shape, mask); /* NULL_METHOD */
#elif IN_HEAP
    kept = malloc(RAMEND - RAMSTART - 400);
    think(1);
#elif IN_STATICS
    think(40);
#elif TASK
    switch_stack(task_stack + 99);
    think(0);
#elif MASKED
    uint8_t pins = PIND;
    _delay_ms(1);
    kept = (uint8_t *)(uint16_t)pins;
    use(0);
    if ((uint16_t)kept & mask) put('1'); /* MASKED */
#elif MISO
    DDRB = 0x27 & ~(RAMEND > 0x900 ? 0x08 : 0x10);
    SPCR = _BV(SPE) | _BV(MSTR);
    SPDR = 0;
    loop_until_bit_is_set(SPSR, SPIF);
    if (SPDR & 1) put('1'); /* MISO */
#elif STRAY_LEDS
    DDRB = 1;
    for (uint8_t bit = 0; bit < 72; bit++) {
        asm volatile("sbi %0,0\n rjmp .\n nop\n cbi %0,0\n .rept 5\n rjmp .\n .endr" ::"I"(_SFR_IO_ADDR(PORTB))); /* STRAY_LEDS */
    }
#elif POLLED
    for (uint8_t i = 0; i < count; i++) if (measure() > 500) put('1'); /* POLLED */
#else
    sound();
    for (uint8_t i = 0; i < count; i++) {
        srandom(measure());
        put('0' + random() % 6);
        put(measure() & 1 ? 'h' : 't');
    }
    switch_stack(task_stack + 99);
    fill(first, 8);
    switch_stack(kept + 199);
    fill(first, 8);
#endif
    finish();
}
