// Loops whose lines and shares are known. A test finds a line by the word in its comment.
#include <stdlib.h>

#define KEEP(value) __asm__ volatile("" : "+r"(value))

static inline __attribute__((always_inline)) unsigned long stir(unsigned long x, long count)
{
    for (long i = 0; i < count; i++) {          // STIR_LOOP
        x = x * x % 1000003 + (unsigned long)i; // STIR_BODY
        KEEP(x);
    }
    return x;
}

unsigned long nest(unsigned long x, long count);
unsigned long step(unsigned long x);
unsigned long dispatch(unsigned long x, long count);

__attribute__((noinline)) unsigned long nest(unsigned long x, long count) // NEST
{
    for (long round = 0; round < count; round++) {  // OUTER_LOOP
        for (long i = 0; i < 3 * count; i++) {      // HEAVY_LOOP
            x = x * x % 1000003 + (unsigned long)i; // HEAVY_BODY
            KEEP(x);
        }
        x = stir(x, count); // STIR_CALL
    }
    return x; // NEST_END
}

__attribute__((noinline)) unsigned long step(unsigned long x)
{
    return x * x % 1000003 * x % 1000033 * x % 1000037;
}

// The cases are reached only through a table, and are still inside the loop.
__attribute__((noinline)) unsigned long dispatch(unsigned long x, long count)
{
    for (long i = 0; i < count; i++) { // SWITCH_LOOP
        switch (i >> 10 & 7) {
        case 0:
            x += step(x + 1);
            break;
        case 1:
            x ^= step(x * 3);
            break;
        case 2:
            x -= step(x ^ 5);
            break;
        case 3:
            x = step(x >> 1) + 7;
            break;
        case 4:
            x = step(x << 2) * 11;
            break;
        case 5:
            x |= step(~x);
            break;
        default:
            x = step(x) + 13;
        }
    }
    return x;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 5000;
    unsigned long x = nest((unsigned long)argc, count);
    return dispatch(x, count * count / 4) == 1;
}
