// The part that each stack and thread plays in OpenMP. Nothing here needs an agent.
#ifndef TINE_PROFILE_TEAMS_H
#define TINE_PROFILE_TEAMS_H

#include "profile/symbols.h"

typedef struct {
    tine_stack_id
        opener;         // The part of it that ends with the call that opened its outermost region.
    tine_stack_id body; // The part that ends with the first of the program's code in that region.
    bool is_worker;     // It starts in the runtime, and so has no opener.
    bool is_in_program; // Some of it is the program's.
    bool is_at_barrier; // It ends in the runtime, called to wait for the team.
} tine_team_place;

enum tine_team_part {
    TINE_TEAM_NONE,
    TINE_TEAM_WORKER,
    TINE_TEAM_OPENER,
};

typedef struct {
    TINE_VEC(tine_team_place) places; // For each stack. Empty if none passes through a runtime.
    uint8_t *parts;                   // An enum tine_team_part for each thread.
    // The weight of the samples that were moved under an opener, and of those among them for which
    // only the time told which.
    uint64_t joined, joined_by_time;
} tine_teams;

// Also gives each sample and interval of a worker in a region the callers that the thread which
// opened the region had then. That adds stacks to `trace`.
void tine_teams_find(tine_trace *trace, const tine_symbols *symbols, const uint8_t *roles,
                     tine_teams *out);
void tine_teams_release(tine_teams *teams);

#endif
