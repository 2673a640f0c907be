// What the parts of the ETW decoder share. Numbers index its tables, whose item 0 is the unknown
// one. A thing gets its id in the trace only when a record needs it.
#ifndef TINE_COLLECT_ETW_STATE_H
#define TINE_COLLECT_ETW_STATE_H

#include "base/strings.h"
#include "binary/pe/identity.h"
#include "collect/etw/decoder.h"

enum {
    TINE_ETW_SYSTEM_PID = 4
};

typedef struct {
    const char *path; // As the kernel spells it.
    tine_pe_identity identity;
    tine_module_id id;
} tine_etw_file;

typedef struct {
    uint64_t base, end, born, died;
    uint32_t file;
} tine_etw_image;

typedef struct {
    TINE_VEC(tine_etw_image) images;
    TINE_VEC(tine_etw_image) sorted; // By base, then birth. Emptied when `images` changes.
} tine_etw_space;

typedef struct {
    uint32_t pid, parent;
    const char *name;
    bool is_wanted;
    tine_etw_space space;
    tine_process_id id;
    tine_module_id generated;
} tine_etw_process;

typedef struct {
    uint32_t tid, process;
    const char *name;
    bool is_of_kernel; // It has no user half.
    tine_thread_id id;
    uint64_t last_moment;      // The number of its latest that may get a stack.
    tine_thread_interval open; // Its count is 0 or 1; its thread is 0 until its state is known.
    bool is_gone;
} tine_etw_thread;

enum tine_etw_moment_kind {
    TINE_ETW_SAMPLED,
    TINE_ETW_SWITCHED, // From `other` to `thread`.
    TINE_ETW_WOKE,     // `thread` readied `other`.
    TINE_ETW_CREATED,  // `thread` created `other`.
    TINE_ETW_ENDED,
};

// An event that is not yet settled. Their numbers count from 1.
typedef struct {
    uint64_t tick;
    uint64_t previous; // The same thread's moment before.
    uint64_t address;
    uint32_t thread;
    uint32_t halves[2]; // Its stack: the kernel's half, then the user's.
    union {
        uint32_t other;
        uint32_t interval; // Of a sample's source; 0 if that was not yet told.
    };
    uint16_t cpu;
    uint8_t kind;
    bool is_interrupt;
    union {
        struct {
            uint8_t state, reason; // In which, and why, `other` left the CPU.
        };
        struct {
            uint16_t source, count;
        };
    };
} tine_etw_moment;

// Return addresses, innermost first. Empty while only its key is known.
typedef struct {
    size_t first;
    uint32_t count;
} tine_etw_half;

typedef struct {
    TINE_VEC(tine_etw_half) list;
    TINE_VEC(uint64_t) addresses;
    tine_map by_hash, by_key;
} tine_etw_halves;

typedef struct {
    const char *name;
    uint32_t interval, first_interval;
    tine_event_id id;
} tine_etw_source;

typedef struct {
    uint32_t idle, current; // Threads.
} tine_etw_cpu;

typedef struct {
    const char *device, *drive;
} tine_etw_volume;

struct tine_etw_decoder {
    tine_etw_options options;
    tine_etw_facts facts;
    tine_strings text;
    tine_arena arena;

    TINE_VEC(tine_etw_process) processes;
    TINE_VEC(tine_etw_thread) threads;
    tine_map pids, tids; // The latest holder of each.
    TINE_VEC(tine_etw_cpu) cpus;

    TINE_VEC(tine_etw_file) files;
    tine_map file_numbers;
    TINE_VEC(tine_pe_identity) identities; // Those told just before their images.
    tine_map identity_numbers, loaded;     // Both by base, and by pid or by process.
    tine_etw_space kernel;
    tine_module_id unknown_kernel;
    TINE_VEC(tine_etw_volume) volumes;
    tine_map methods;
    uint64_t kernel_start; // The lowest address of the kernel's.

    TINE_VEC(tine_etw_moment) moments;
    uint64_t settled; // How many moments came before these.
    tine_etw_halves halves;
    TINE_VEC(uint64_t) scratch;
    TINE_VEC(tine_frame_id) frames;
    tine_stack_hint hint;

    TINE_VEC(tine_etw_source) sources;
    uint64_t first_switch, last_switch; // Times.
    tine_object_id wait_objects[UINT8_MAX + 2];
    bool has_sample_stacks, has_compact_switches, has_unidentified, assumes_interval;
    uint64_t unexplained_stacks;
};

// decoder.c
uint64_t tine_etw_time(const tine_etw_decoder *decoder, uint64_t tick);
void tine_etw_add_moment(tine_etw_decoder *decoder, tine_etw_moment moment);
static inline const char *tine_etw_keep(tine_etw_decoder *decoder, const char *text)
{
    return tine_strings_get(&decoder->text, tine_strings_intern(&decoder->text, text));
}

// Each of the takers reads one family of events, and leaves `c` failed if the event is short.

// tasks.c
void tine_etw_take_process(tine_etw_decoder *decoder, const tine_etw_record *record,
                           tine_cursor *c);
void tine_etw_take_thread(tine_etw_decoder *decoder, const tine_etw_record *record, tine_cursor *c);
uint32_t tine_etw_find_process(tine_etw_decoder *decoder, uint32_t pid);
// Each CPU has an idle thread of its own, and all of them have the tid 0.
uint32_t tine_etw_find_thread(tine_etw_decoder *decoder, uint32_t tid, uint16_t cpu);
// For a thread whose start is not in the events.
void tine_etw_place_thread(tine_etw_decoder *decoder, uint32_t number, uint32_t pid);
// 0 for a thread outside the target.
tine_thread_id tine_etw_thread_id(tine_etw_decoder *decoder, uint32_t number);

// images.c
void tine_etw_take_image(tine_etw_decoder *decoder, const tine_etw_record *record, tine_cursor *c);
void tine_etw_take_identity(tine_etw_decoder *decoder, const tine_etw_record *record,
                            tine_cursor *c);
void tine_etw_take_method(tine_etw_decoder *decoder, const tine_etw_record *record, tine_cursor *c);
// Sets the module and offset of `frame`. Gives its file, or NULL.
const tine_etw_file *tine_etw_locate(tine_etw_decoder *decoder, uint32_t process, uint64_t address,
                                     uint64_t tick, tine_frame *frame);

// stacks.c
void tine_etw_take_stack(tine_etw_decoder *decoder, const tine_etw_record *record, tine_cursor *c);
void tine_etw_take_key(tine_etw_decoder *decoder, const tine_etw_record *record, tine_cursor *c);
// A wait's stack leaves out the kernel's half, unless that is all there is.
tine_stack_id tine_etw_stack(tine_etw_decoder *decoder, const tine_etw_moment *moment,
                             enum tine_stack_quality *quality);
// Forgets, now and then, the halves that no moment needs.
void tine_etw_tidy_halves(tine_etw_decoder *decoder);
void tine_etw_halves_release(tine_etw_halves *halves);

// states.c
void tine_etw_follow(tine_etw_decoder *decoder, const tine_etw_moment *moment);
// Writes every thread's interval so far.
void tine_etw_cut_states(tine_etw_decoder *decoder, uint64_t time);

#endif
