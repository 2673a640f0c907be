// Inlined into both units of the program, so that dwz has something to share.
#ifndef MIX_H
#define MIX_H

struct state {
    unsigned long value, turns, seed, spare[4];
    struct state *next;
};

static inline __attribute__((always_inline)) unsigned long scramble(unsigned long value)
{
    return (value ^ value >> 7) * 2654435761u; // SCRAMBLE
}

static inline __attribute__((always_inline)) void mix(struct state *state)
{
    state->value = scramble(state->value + state->turns++); // MIX
}

unsigned long work_elsewhere(struct state *state, unsigned long turns);

#endif
