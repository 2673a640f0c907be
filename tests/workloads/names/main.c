// Spends its time in inlined code in two units. The argument is the number of turns.
#include "mix.h"

#include <stdio.h>
#include <stdlib.h>

static __attribute__((noinline)) unsigned long work_here(struct state *state, unsigned long turns)
{
    for (unsigned long i = 0; i < turns; i++)
        mix(state); // WORK_HERE
    return state->value;
}

int main(int count, char **arguments)
{
    struct state state = {.value = (unsigned long)count};
    unsigned long turns = count > 1 ? strtoul(arguments[1], NULL, 10) : 1;
    unsigned long sum = work_here(&state, turns);
    printf("%lu\n", sum + work_elsewhere(&state, turns));
    return 0;
}
