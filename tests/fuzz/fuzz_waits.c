// The input is the contents of a chunk. Whatever intervals it holds are asked every question.
#include "fuzz/fuzz.h"

#include "profile/critical_path.h"
#include "profile/lives.h"
#include "profile/table.h"
#include "trace/chunk.h"
#include "trace/layout.h"

// One function for each frame, with the names that decide what a wait is.
static tine_symbols *make_symbols(const tine_trace *trace)
{
    static const char *const names[] = {"main", "pthread_cond_wait", "pthread_mutex_lock",
                                        "pthread_barrier_wait", "pthread_rwlock_rdlock"};
    tine_symbols *symbols = TINE_NEW(tine_symbols);
    TINE_EXTEND(&symbols->modules, trace->modules.count);
    TINE_EACH (module, &symbols->modules)
        TINE_PUSH(&module->variables, (tine_variable){0x4000, 0x400, "locks"});
    for (uint32_t i = 0; i < trace->frames.count; i++) {
        const char *name = names[i % TINE_COUNT(names)];
        TINE_PUSH(&symbols->functions,
                  (tine_function){name, name, "", trace->frames.items[i].module, 0, true});
        TINE_PUSH(&symbols->locations, (tine_location){{i}, i % 2, ""});
        TINE_PUSH(&symbols->frames, (tine_frame_symbols){.first = i, .count = 1});
    }
    return symbols;
}

static void check_order(const tine_trace *trace)
{
    for (tine_thread_id id = {0}; id.index < trace->threads.count; id.index++) {
        tine_thread_life life = tine_trace_life(trace, id);
        for (size_t i = 0; i < life.count; i++)
            if (life.items[i].thread.index != id.index || life.items[i].end < life.items[i].start ||
                (i && life.items[i].start < life.items[i - 1].end))
                abort();
    }
}

static void ask(const tine_result *result, const char *filter)
{
    tine_selection selection = {.filters = {&filter, 1, 1}, .begin = 1000};
    tine_grouping grouping = {0};
    TINE_AUTO(tine_query) query = NULL;
    TINE_AUTO(tine_table) table = NULL;
    TINE_AUTO(tine_error) err = tine_query_open(result, &selection, NULL, &query);
    if (!err)
        err = tine_grouping_add(&grouping, "sync-obj,wait-impact,thread,cpu,function");
    if (!err)
        err = tine_query_table(query, &grouping, &table);
    if (err)
        return;
    TINE_AUTO_VEC tine_life_sums lives = {0};
    TINE_AUTO_VEC tine_wakeup_sums wakeups = {0};
    tine_query_lives(query, &lives);
    tine_query_wakeups(query, &wakeups);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tine_codec codec;
    TINE_AUTO_BUFFER chunk = {0};
    tine_chunk_pack(&codec, TINE_TRACE_TAG, 1, (tine_bytes){data, size}, &chunk);
    tine_trace *trace = NULL;
    TINE_AUTO(tine_error)
    err = tine_trace_parse(tine_buffer_bytes(&chunk), TINE_TRACE_WHOLE, &trace);
    if (err)
        return 0;
    check_order(trace);
    TINE_AUTO(tine_result)
    result = tine_result_assemble("fuzzed", TINE_NEW(tine_manifest), trace, make_symbols(trace));
    ask(result, "sync-obj!=locks");
    ask(result, TINE_CRITICAL_PATH_FILTER);
    return 0;
}
