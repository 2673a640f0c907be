#include "profile/waits.h"

#include "profile/statistics.h"
#include "profile/waits_parts.h"

#include <inttypes.h>

static void add_event(tine_trace *trace, tine_waits *waits, enum tine_wait_measure measure)
{
    static const tine_event events[TINE_WAIT_MEASURES] = {
        [TINE_WAIT_TIME] = {"Wait Time", TINE_UNIT_NANOSECONDS, 0},
        [TINE_WAIT_COUNT] = {"Wait Count", TINE_UNIT_EVENTS, 0},
        [TINE_INACTIVE_TIME] = {"Inactive Time", TINE_UNIT_NANOSECONDS, 0},
        [TINE_WAKE_DELAY] = {"Wake-up Delay", TINE_UNIT_NANOSECONDS, 0},
    };
    waits->events[measure].index = (uint32_t)trace->events.count;
    TINE_PUSH(&trace->events, events[measure]);
}

static void add_up(const tine_trace *trace, tine_waits *waits)
{
    tine_wait_totals *totals = &waits->totals;
    TINE_EACH (each, &trace->intervals) {
        uint64_t length = each->end - each->start;
        totals->states[each->state] += length;
        waits->is_sampled |= each->flags & TINE_INTERVAL_SAMPLED;
        if (each->state != TINE_STATE_BLOCKED)
            continue;
        waits->has_wakers |= each->woken != 0;
        totals->wait_count += each->count;
        totals->idle += each->flags & TINE_INTERVAL_IDLE ? length : 0;
        totals->borrowed += each->flags & TINE_INTERVAL_BORROWED && each->stack.index ? length : 0;
        bool is_placed = each->stack.index ||
                         trace->objects.items[each->object.index].kind == TINE_OBJECT_KERNEL;
        totals->unplaced += is_placed ? 0 : length;
        totals->truncated += tine_stack_is_truncated(each->quality) ? length : 0;
    }
    TINE_EACH (loss, &trace->losses) {
        const char *name = trace->events.items[loss->event.index].name;
        waits->lost_switches += strcmp(name, TINE_EVENT_SWITCHES) == 0 ? loss->count : 0;
        waits->lost_stacks += strcmp(name, TINE_EVENT_WAIT_STACKS) == 0 ? loss->count : 0;
    }
}

void tine_waits_survey(tine_trace *trace, const tine_symbols *symbols, const uint8_t *roles,
                       tine_waits *out)
{
    *out = (tine_waits){.is_recorded = trace->intervals.count > 0};
    TINE_AUTO_FREE tine_wait_clues *clues =
        out->is_recorded ? tine_waits_read_clues(trace, symbols, roles) : NULL;
    tine_waits_name_objects(trace, symbols, clues, out);
    if (!out->is_recorded)
        return;
    tine_waits_borrow(trace);
    tine_waits_mark_idle(trace, clues, out);
    add_up(trace, out);
    add_event(trace, out, TINE_WAIT_TIME);
    add_event(trace, out, TINE_WAIT_COUNT);
    add_event(trace, out, TINE_INACTIVE_TIME);
    if (out->has_wakers)
        add_event(trace, out, TINE_WAKE_DELAY);
}

void tine_waits_release(tine_waits *waits)
{
    TINE_RELEASE(&waits->objects);
    tine_arena_release(&waits->arena);
}

void tine_waits_caveats(const tine_waits *waits, tine_text_list *to)
{
    const tine_wait_totals *totals = &waits->totals;
    double estimated = tine_percent(totals->borrowed, totals->states[TINE_STATE_BLOCKED]);
    if (waits->is_sampled)
        TINE_PUSH(to,
                  tine_copy("the waits are statistical: each thread's totals are the kernel's, and "
                            "are shared out among the stacks and objects at which it was seen"));
    else if (estimated >= 1)
        TINE_PUSH(to,
                  tine_format("%.0f%% of wait time is in waits that were timed but not seen; their "
                              "stacks and objects are estimated from similar ones",
                              estimated));
    double unknown = tine_percent(totals->unplaced, totals->states[TINE_STATE_BLOCKED]);
    if (unknown >= 20)
        TINE_PUSH(to,
                  tine_format("%.0f%% of wait time has no stack: the waits were too short to see, "
                              "or the target lets no one read its memory; run tine as root, with "
                              "-knob wait-stacks=always",
                              unknown));
    if (waits->lost_switches)
        TINE_PUSH(to, tine_format(
                          "%" PRIu64 " records of context switches were lost, so %.3fs of the "
                          "threads' time is in no known state; give the collector more CPU "
                          "or locked memory (ulimit -l)",
                          waits->lost_switches, (double)totals->states[TINE_STATE_UNKNOWN] / 1e9));
    if (waits->lost_stacks)
        TINE_PUSH(to, tine_format("%" PRIu64 " stacks at switches and wake-ups were lost, so some "
                                  "wakers are missing; a smaller -knob stack-size makes room",
                                  waits->lost_stacks));
}

bool tine_waits_has_event(const tine_waits *waits, tine_event_id event)
{
    return waits->is_recorded && event.index >= waits->events[TINE_WAIT_TIME].index;
}

const char *tine_state_name(enum tine_thread_state state)
{
    static const char *const names[TINE_STATES] = {"unknown", "running", "ready", "blocked"};
    return names[state];
}
