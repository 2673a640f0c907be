// Names one process's generated code, from its perf map and its jitdump file.
//
// Runtimes describe their code late: Node.js buffers its jitdump, and Java writes its map as it
// exits. So samples hold bare addresses, and the names that cover them enter the trace afterwards,
// each with the time from which it holds.
#ifndef TINE_COLLECT_RECORD_JIT_H
#define TINE_COLLECT_RECORD_JIT_H

#include "collect/record/jit_owner.h"
#include "trace/writer.h"

typedef struct tine_jit tine_jit;

// Takes over `owner`.
tine_jit *tine_jit_create(tine_jit_owner owner);
// Accepts NULL.
void tine_jit_free(tine_jit *jit);

// Any thread may call these two, which are cheap. Call the second for each sample that passes
// through the code: it notes how far the map has grown, which is all that dates its lines. It
// returns a number that changes when the map does.
void tine_jit_note_hit(tine_jit *jit, uint64_t address);
uint64_t tine_jit_watch(tine_jit *jit);

// One thread at a time may call the rest.

// Takes over `fd`.
void tine_jit_add_dump(tine_jit *jit, int fd);

typedef struct {
    tine_writer *writer;
    tine_module_id module; // 0 while nothing has hit it.
    uint64_t origin;       // When the collection started, on the monotonic clock.
    bool is_final;
} tine_jit_turn;

// Reads what is new, and writes the names that samples need. Once the process has gone it says what
// was wrong with the files, closes them, and returns false.
bool tine_jit_tend(tine_jit *jit, const tine_jit_turn *turn);

#endif
