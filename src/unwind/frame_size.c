#include "unwind/frame_size.h"

#include "base/map.h"

enum {
    BUDGET = 200000, // Instructions.
    LARGEST_FRAME = 1 << 30
};
#define VARIES INT64_MIN

// Before one instruction: how far below the CFA each register points.
typedef struct {
    uint64_t address;
    int64_t depth[TINE_ROLES];
} state;

typedef struct {
    const tine_isa *isa;
    const tine_window *code;
    tine_range extent;
    TINE_VEC(state) states;
    tine_map places;         // In `states`, from 1.
    TINE_VEC(uint32_t) open; // States that have changed since they were last followed.
    // Only a table says where a switch goes. Its cases start where nothing falls through.
    TINE_VEC(uint64_t) dead_ends;
    uint32_t last_switch;
} search;

static void reach(search *s, state next, uint64_t address)
{
    if (address < s->extent.start || address > s->extent.end)
        return;
    next.address = address;
    uint32_t place = tine_map_intern(&s->places, address, 0, (uint32_t)s->states.count + 1);
    bool is_news = place > s->states.count;
    if (is_news)
        TINE_PUSH(&s->states, next);
    int64_t *known = s->states.items[place - 1].depth;
    for (size_t role = 0; role < TINE_ROLES; role++) {
        if (known[role] != next.depth[role] && known[role] != VARIES) {
            known[role] = VARIES;
            is_news = true;
        }
    }
    if (is_news)
        TINE_PUSH(&s->open, place);
}

static void follow(search *s, uint32_t place)
{
    state now = s->states.items[place - 1];
    tine_instruction next;
    if (now.address == s->extent.end || !s->isa->decode(s->isa, s->code, now.address, &next))
        return;
    for (const tine_effect *effect = next.effects; effect < next.effects + next.count; effect++) {
        int64_t base = now.depth[effect->base];
        if (effect->kind != TINE_EFFECT_STORE)
            now.depth[effect->subject] =
                effect->kind == TINE_EFFECT_COPY && base != VARIES ? base - effect->offset : VARIES;
    }
    uint64_t after = now.address + next.size;
    if (next.flow == TINE_FLOW_BRANCH || next.flow == TINE_FLOW_JUMP)
        reach(s, now, next.target);
    if (next.flow <= TINE_FLOW_BRANCH)
        reach(s, now, after);
    else
        TINE_PUSH(&s->dead_ends, after);
    // Once the frame is gone, it is a tail call.
    if (next.flow == TINE_FLOW_COMPUTED_JUMP && now.depth[TINE_FP] != VARIES)
        s->last_switch = place;
}

bool tine_frame_size_scan(const tine_isa *isa, const tine_window *code, tine_range extent,
                          uint64_t address, uint32_t *out)
{
    search s = {.isa = isa, .code = code, .extent = extent};
    reach(&s, (state){.depth = {isa->has_link_register ? 0 : isa->word_size, VARIES, VARIES}},
          extent.start);
    size_t budget = BUDGET;
    for (; budget && (s.open.count || (s.last_switch && s.dead_ends.count)); budget--) {
        if (s.open.count) {
            follow(&s, s.open.items[--s.open.count]);
            continue;
        }
        uint64_t start = s.dead_ends.items[--s.dead_ends.count];
        if (!tine_map_get(&s.places, start, 0))
            reach(&s, s.states.items[s.last_switch - 1], start);
    }
    uint32_t place = tine_map_get(&s.places, address, 0);
    int64_t size = budget && place ? s.states.items[place - 1].depth[TINE_SP] : VARIES;
    TINE_RELEASE(&s.states);
    TINE_RELEASE(&s.open);
    TINE_RELEASE(&s.dead_ends);
    tine_map_release(&s.places);
    if (size <= 0 || size > LARGEST_FRAME)
        return false;
    *out = (uint32_t)size;
    return true;
}

bool tine_frame_size(const tine_code *code, uint64_t address, bool is_return, uint32_t *out)
{
    const tine_isa *isa = code->isa;
    tine_fde fde;
    tine_rule first;
    const tine_cfi *table = tine_code_function(code, address - is_return, &fde);
    // The cold part of a function has a table of its own, and starts with the frame in place.
    if (!table || !tine_cfi_rule(table, &fde, fde.start, &first) || first.cfa_register != isa->sp ||
        first.cfa_offset != (isa->has_link_register ? 0 : isa->word_size))
        return false;
    tine_window segment = tine_code_segment(code, fde.start);
    return tine_frame_size_scan(isa, &segment, (tine_range){fde.start, fde.end}, address, out);
}
