#include "collect/ledger.h"

#include "base/os/clock.h"

// Time that no look could have seen stays unsampled, and is not heaped on those that come next.
#define MOST_SCALE 2.0
#define MOST_OWED (50 * TINE_MILLISECOND)

static void write_interval(tine_ledger *ledger, tine_thread_interval piece)
{
    if (piece.end <= piece.start)
        return;
    const tine_thread_interval *last = &ledger->last;
    piece.thread = ledger->thread;
    piece.cpu = TINE_CPU_UNKNOWN;
    piece.flags = TINE_INTERVAL_SAMPLED;
    piece.count = last->end != piece.start || last->state != piece.state ||
                  last->stack.index != piece.stack.index;
    tine_writer_intervals(ledger->writer, &piece, 1);
    ledger->last = piece;
}

// Over like sightings from `first` to `last`, the thread ran for `running`. For the rest of the
// time it waited: for a CPU, if it was awake.
static void write_intervals(tine_ledger *ledger, const tine_sighting *first,
                            const tine_sighting *last, uint64_t running)
{
    tine_thread_interval piece = {first->start, TINE_MIN(first->start + running, last->end),
                                  .state = TINE_STATE_RUNNING, .quality = TINE_STACK_NOT_COLLECTED};
    write_interval(ledger, piece);
    piece.start = piece.end;
    piece.end = last->end;
    piece.state = TINE_STATE_READY;
    if (first->seen != TINE_SEEN_AWAKE) {
        piece.state = TINE_STATE_BLOCKED;
        piece.stack = first->stack;
        piece.quality = (uint8_t)first->quality;
        piece.object = first->object;
    }
    write_interval(ledger, piece);
}

static bool are_alike(const tine_sighting *a, const tine_sighting *b)
{
    return a->seen == b->seen && (a->seen == TINE_SEEN_AWAKE || a->stack.index == b->stack.index);
}

void tine_ledger_settle(tine_ledger *ledger, uint64_t used, uint64_t system)
{
    double claims[TINE_SEEN_IN_KERNEL + 1] = {0}, shares[TINE_SEEN_IN_KERNEL + 1] = {0};
    TINE_EACH (sighting, &ledger->sightings)
        claims[sighting->seen] += (double)sighting->claim;
    uint64_t owed = ledger->owed + used;
    shares[TINE_SEEN_IN_KERNEL] =
        TINE_MIN(claims[TINE_SEEN_IN_KERNEL], (double)TINE_MIN(system, owed));
    shares[TINE_SEEN_AWAKE] =
        TINE_MIN(MOST_SCALE * claims[TINE_SEEN_AWAKE], (double)owed - shares[TINE_SEEN_IN_KERNEL]);

    const tine_sighting *first = ledger->sightings.items;
    uint64_t running = 0;
    for (size_t i = 0; i < ledger->sightings.count; i++) {
        const tine_sighting *s = &ledger->sightings.items[i];
        uint64_t weight =
            s->claim ? (uint64_t)(shares[s->seen] * (double)s->claim / claims[s->seen]) : 0;
        if (weight)
            tine_writer_sample(ledger->writer,
                               &(tine_sample){s->end, weight, ledger->thread, s->stack,
                                              ledger->event, TINE_CPU_UNKNOWN,
                                              .quality = s->quality, s->access});
        owed -= TINE_MIN(weight, owed);
        running += weight;
        if (ledger->has_intervals && (i + 1 == ledger->sightings.count || !are_alike(s, s + 1))) {
            write_intervals(ledger, first, s, running);
            first = s + 1;
            running = 0;
        }
    }
    ledger->owed = TINE_MIN(owed, MOST_OWED);
    ledger->sightings.count = 0;
}
