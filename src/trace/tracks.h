// Named stretches of time that a target or a device reported: tasks, frames, a queue's commands,
// and a counter's values. Each is a slice on a track, and every timeline shows every track.
#ifndef TINE_TRACE_TRACKS_H
#define TINE_TRACE_TRACKS_H

#include "base/strings.h"
#include "trace/trace.h"
#include "trace/writer.h"

// The values are stored: add to the end.
enum tine_track_kind {
    TINE_TRACK_TASKS,      // One thread's, which nest.
    TINE_TRACK_OVERLAPPED, // Tasks that end in any order, by the thread that began them.
    TINE_TRACK_FRAMES,     // One domain's in one process.
    TINE_TRACK_WAITS,      // One thread's, for locks of the program's own making.
    TINE_TRACK_COUNTER,    // Its slices have no length, and each value holds until the next.
    TINE_TRACK_DEVICE,     // The commands of one queue.
    TINE_TRACK_KINDS,
};

typedef struct {
    enum tine_track_kind kind;
    tine_process_id process;
    tine_thread_id thread; // 0 unless it is one thread's.
    tine_string_id name;   // Of the domain, the counter or the queue.
} tine_slice_track;

typedef struct {
    uint64_t start, end;
    double value;   // A counter's, or the bytes that a command moved. Finite.
    uint32_t track; // Its place among the tracks.
    tine_string_id name, domain;
    tine_thread_id thread; // That began it, or submitted it.
    tine_stack_id stack;   // From where; 0 if unknown.
    uint8_t quality;       // enum tine_stack_quality
    bool is_unfinished;    // It was still open when the collection ended.
    uint8_t row;           // Set by the reader. Slices of one row do not overlap, but in the last.
} tine_slice;

// What a program calls one of its locks.
typedef struct {
    tine_process_id process;
    uint64_t address;
    tine_string_id name;
} tine_lock_name;

enum {
    TINE_MOST_SLICES = 1 << 26,
    TINE_MOST_ROWS = 32,
};

// A zeroed one is empty. A collector gathers slices in its own, and writes them now and then.
typedef struct tine_tracks {
    tine_strings texts;
    TINE_VEC(tine_slice_track) list;
    tine_map places;
    // In a trace that was read: by track, then by start, and the longest first.
    TINE_VEC(tine_slice) slices;
    size_t *first_slices; // There, of each track, and one past the last.
    TINE_VEC(tine_lock_name) lock_names;
} tine_tracks;

// The place of that track, which is added if it is new.
uint32_t tine_tracks_find(tine_tracks *tracks, tine_slice_track track);
// Moves the slices and the locks' names to the trace. Tracks and texts keep their numbers.
void tine_tracks_write(tine_tracks *tracks, tine_writer *writer);
void tine_tracks_release(tine_tracks *tracks);

static inline const char *tine_tracks_text(const tine_tracks *tracks, tine_string_id id)
{
    return tine_strings_get(&tracks->texts, id);
}

// Never NULL.
const tine_tracks *tine_trace_tracks(const tine_trace *trace);

// The rest is for the reader and the merger.

// Moves from the start of a block of slices to their count.
void tine_tracks_skip_tables(tine_cursor *c);
void tine_tracks_get_slices(tine_cursor *c, tine_trace *trace);
void tine_tracks_get_lock_name(tine_cursor *c, tine_trace *trace);
void tine_tracks_arrange(tine_trace *trace);

// What each id of one trace is in another, whose times are later by `offset`.
typedef struct {
    const tine_process_id *processes;
    const tine_thread_id *threads;
    const tine_stack_id *stacks;
    uint64_t offset;
} tine_renumbering;
// Copies `most` slices at most, and returns how many it did.
size_t tine_tracks_copy(const tine_tracks *from, const tine_renumbering *ids, size_t most,
                        tine_writer *to);

#endif
