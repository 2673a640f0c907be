// Turns the kernel's ETW events into a trace's records. It makes no call to Windows.
//
// A sample's stack comes after it, in two halves, and in a file perhaps as keys that are explained
// only at the end. So events wait in the decoder until its owner settles them.
#ifndef TINE_COLLECT_ETW_DECODER_H
#define TINE_COLLECT_ETW_DECODER_H

#include "collect/etw/record.h"
#include "trace/writer.h"

typedef struct tine_etw_decoder tine_etw_decoder;

// Where samples and intervals go, if not straight to the writer.
typedef struct tine_etw_outlet {
    void (*sample)(struct tine_etw_outlet *self, const tine_sample *sample);
    void (*interval)(struct tine_etw_outlet *self, const tine_thread_interval *interval);
} tine_etw_outlet;

typedef struct {
    tine_writer *writer;
    tine_etw_outlet *outlet;    // May be NULL.
    uint64_t origin, frequency; // The tick that is time 0, and ticks in a second: 1 to 2^34.
    uint32_t pid;               // The one process to keep; 0 for all.
    bool keeps_children;        // Those that it starts from now on.
    bool is_local;              // The images' files are on this machine, and give their identity.
} tine_etw_options;

tine_etw_decoder *tine_etw_decoder_create(const tine_etw_options *options);
// Accepts NULL.
void tine_etw_decoder_free(tine_etw_decoder *decoder);
TINE_DEFINE_AUTO(tine_etw_decoder)

// Paths that start with `device`, such as \Device\HarddiskVolume2\, are recorded under `drive`.
void tine_etw_add_volume(tine_etw_decoder *decoder, const char *device, const char *drive);
// Source 0 is the timer, whose interval is in units of 100 ns. Others count events.
void tine_etw_set_source(tine_etw_decoder *decoder, uint32_t number, uint32_t interval,
                         const char *name);

// In order of time. False if the event is too short for its type.
bool tine_etw_take(tine_etw_decoder *decoder, const tine_etw_record *record);
// Writes what happened before `time`, with the stacks that have come by now.
void tine_etw_settle(tine_etw_decoder *decoder, uint64_t time);
// Settles up to `time`, drops the rest, and writes notes on what the events lacked.
void tine_etw_finish(tine_etw_decoder *decoder, uint64_t time);
// Writes a note, unless both counts are 0.
void tine_etw_note_losses(tine_etw_decoder *decoder, uint32_t events, uint32_t buffers,
                          const char *remedy);

typedef struct {
    uint64_t end; // The time of the last sample or switch, the idle threads' included.
    uint64_t timer_samples, counter_samples, switches; // Taken, whether kept or not.
    const char *host;                                  // Borrowed. NULL if no event told it.
} tine_etw_facts;
tine_etw_facts tine_etw_describe(const tine_etw_decoder *decoder);

#endif
