// What a perf.data says about its recording: the events, the machine and the binaries.
#ifndef TINE_INTERCHANGE_PERF_HEADER_H
#define TINE_INTERCHANGE_PERF_HEADER_H

#include "base/strings.h"
#include "interchange/import.h"

#include <linux/perf_event.h>

typedef struct {
    struct perf_event_attr attr; // Zeros past what the file has.
    const char *name;            // NULL if the file gives none.
} tine_perf_event;

// A zeroed one is empty. Its text is in `arena`, and is NULL where the file does not say.
typedef struct {
    TINE_VEC(tine_perf_event) events;
    tine_map event_positions; // From the id in a record, counting from 1.

    const char *host, *release, *arch, *cpu_name;
    TINE_VEC(const char *) command; // perf's own.
    uint32_t cpu_count;
    TINE_VEC(tine_cpu) cpus;
    bool is_folder; // The samples are in other files.

    tine_strings paths;
    TINE_VEC(tine_bytes) build_ids; // By the id of the path.
    tine_arena arena;
} tine_perf_header;

// Where the records are. In the file form, the header is then complete; in the pipe form, some of
// the records fill it in.
typedef struct {
    size_t start, end;
    tine_error *damage; // Past the records, or in what tells where they end. The caller's to free.
} tine_perf_layout;

tine_error *tine_perf_header_read(tine_perf_header *header, tine_bytes input,
                                  tine_perf_layout *out);
// Takes in a record of the pipe form, or ignores it. NULL, or what is wrong with it.
const char *tine_perf_header_update(tine_perf_header *header, uint32_t type, uint16_t misc,
                                    tine_cursor *body);

// NULL if no event has this id.
tine_perf_event *tine_perf_header_event(const tine_perf_header *header, uint64_t id);
// Empty if the file gives none.
tine_bytes tine_perf_header_build_id(tine_perf_header *header, const char *path);
// The given name, or one made from the event's numbers.
const char *tine_perf_header_event_name(tine_perf_header *header, const tine_perf_event *event);

void tine_perf_header_release(tine_perf_header *header);

#endif
