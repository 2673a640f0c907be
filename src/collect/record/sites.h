// Turns a target's addresses into frames and unwind rules, working each out once. For one thread.
#ifndef TINE_COLLECT_RECORD_SITES_H
#define TINE_COLLECT_RECORD_SITES_H

#include "base/arena.h"
#include "collect/record/tasks.h"
#include "unwind/walk.h"

// Every tine_site that a tine_sites gives is one of these.
typedef struct {
    tine_site site;
    const tine_code_module *module;
    uint64_t address, function; // Link-time; 0 if unknown.
    // For generated code, which may be replaced: the bytes that gave the rule, and when they were
    // last seen.
    uint64_t code_hash, checked, revision;
} tine_known_site;

typedef struct {
    tine_site_source source;
    tine_writer *writer;
    tine_modules *modules;
    bool is_live;

    // Whose addresses are being asked about, and when.
    const tine_task_thread *thread;
    const tine_isa *isa;
    uint64_t time;
    const tine_region *recent;
    bool has_watched; // The map of its generated code, which was then at `revision`.
    uint64_t revision;
    uint64_t changes; // Seen in the code itself. A jitdump file is buffered, and tells too late.

    tine_arena arena;
    TINE_VEC(tine_known_site *) known;
    tine_map positions; // In `known`, from 1.
    tine_map kernel_frames;
} tine_sites;

tine_sites tine_sites_make(tine_writer *writer, tine_modules *modules, bool is_live);
void tine_sites_release(tine_sites *sites);

// Call it again after any change to the tasks.
void tine_sites_focus(tine_sites *sites, const tine_task_thread *thread, const tine_isa *isa,
                      uint64_t time);

tine_frame_id tine_sites_kernel_frame(tine_sites *sites, uint64_t address, bool is_return);

#endif
