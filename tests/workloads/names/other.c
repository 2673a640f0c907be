#include "mix.h"

#include <stdio.h>

static __attribute__((cold, noinline)) void complain(unsigned long turn)
{
    fprintf(stderr, "zero at %lu\n", turn);
}

__attribute__((noinline)) unsigned long work_elsewhere(struct state *state, unsigned long turns)
{
    for (unsigned long i = 0; i < turns; i++) {
        mix(state); // WORK_ELSEWHERE
        if (!state->value) {
            complain(i);
            mix(state);
        }
    }
    return state->value;
}
