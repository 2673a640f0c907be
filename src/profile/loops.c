#include "profile/loops.h"

#include "base/text.h"
#include "profile/symbols_files.h"

#include <inttypes.h>

enum {
    NOTICE_LIMIT = 5
};

typedef TINE_VEC(uint64_t) address_list;

typedef struct {
    tine_loop_table table;
    tine_buffer made;
    address_list addresses;
    const tine_function **functions; // By loop; NULL until needed.
} module_loops;

struct tine_result_loops {
    const tine_result *result;
    module_loops *modules;
    tine_arena arena;
};

static uint64_t address_of(const tine_result *result, size_t frame)
{
    const tine_frame *stored = &result->trace->frames.items[frame];
    return result->symbols->frames.items[frame].address -
           (stored->offset - tine_frame_site(stored));
}

static int by_value(const void *left, const void *right)
{
    return TINE_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static tine_error *read_code(tine_result_files *files, const tine_trace *trace, tine_module_id id,
                             module_loops *module)
{
    tine_binary *binary = NULL;
    tine_error *err = tine_result_files_binary(files, id, &binary);
    if (err)
        return err;
    TINE_SORT(&module->addresses, by_value);
    tine_loop_table_make(binary, trace->modules.items[id.index].arch, module->addresses.items,
                         module->addresses.count, SIZE_MAX, &module->made);
    tine_loop_table_release(&module->table);
    tine_loop_table_read(tine_buffer_bytes(&module->made), &module->table);
    return NULL;
}

static tine_result_loops *load(const tine_result *result, bool needs_mixes, tine_progress *progress)
{
    const tine_trace *trace = result->trace;
    tine_result_loops *loops = TINE_NEW(tine_result_loops);
    loops->result = result;
    loops->modules = tine_alloc(trace->modules.count, sizeof *loops->modules);
    for (size_t i = 1; i < trace->frames.count; i++)
        TINE_PUSH(&loops->modules[trace->frames.items[i].module.index].addresses,
                  address_of(result, i));

    TINE_AUTO(tine_result_files)
    files = tine_result_files_new(result->dir, trace, result->symbols, NULL);
    TINE_AUTO_FREE char *dir = tine_text_quoted(result->dir);
    size_t lacking = 0, with_code = 0;
    for (tine_module_id id = {1}; id.index < trace->modules.count; id.index++) {
        module_loops *module = &loops->modules[id.index];
        enum tine_module_kind kind = trace->modules.items[id.index].kind;
        if (!module->addresses.count || (kind != TINE_MODULE_FILE && kind != TINE_MODULE_IMAGE))
            continue;
        with_code++;
        tine_bytes stored = tine_buffer_bytes(&result->symbols->modules.items[id.index].loops);
        bool is_stored = tine_loop_table_read(stored, &module->table) &&
                         (module->table.has_mixes || !needs_mixes);
        TINE_AUTO(tine_error) lack = is_stored ? NULL : read_code(files, trace, id, module);
        if (lack && ++lacking <= NOTICE_LIMIT)
            tine_progress_notice(progress,
                                 "%s, so its %s are not shown; name a folder that holds that "
                                 "build: tine finalize -r %s -search-dir DIR",
                                 lack->cause, needs_mixes ? "instructions" : "loops", dir);
        module->functions = tine_alloc(module->table.loops.count, sizeof *module->functions);
    }
    if (lacking > NOTICE_LIMIT)
        tine_progress_notice(progress, "nor are those of %zu more modules", lacking - NOTICE_LIMIT);
    if (!with_code && trace->frames.count > 1)
        tine_progress_notice(progress, "no loops are shown: they are found in programs and "
                                       "libraries, and this result refers to the code of none");
    return loops;
}

tine_result_loops *tine_result_loops_load(const tine_result *result, tine_progress *progress)
{
    return load(result, false, progress);
}

tine_result_loops *tine_result_loops_load_mixes(const tine_result *result, tine_progress *progress)
{
    return load(result, true, progress);
}

void tine_result_loops_free(tine_result_loops *loops)
{
    if (!loops)
        return;
    for (size_t i = 0; i < loops->result->trace->modules.count; i++) {
        module_loops *module = &loops->modules[i];
        tine_loop_table_release(&module->table);
        TINE_RELEASE(&module->made);
        TINE_RELEASE(&module->addresses);
        free(module->functions);
    }
    tine_arena_release(&loops->arena);
    free(loops->modules);
    free(loops);
}

// A loop with a line has no start, so that the copies which a compiler makes of it are one row.
static const tine_function *describe(tine_arena *arena, const tine_source_loop *loop,
                                     const tine_function *real, bool hides_inlined)
{
    bool is_inlined = loop->level && !hides_inlined;
    uint32_t line = is_inlined ? loop->line : loop->call;
    const char *lead = line ? tine_arena_format(arena, "[Loop at line %" PRIu32, line)
                            : tine_arena_format(arena, "[Loop@0x%" PRIx64, loop->address);
    tine_function *function = tine_arena_alloc(arena, 1, sizeof *function);
    *function = (tine_function){
        .name =
            tine_arena_format(arena, "%s in %s]", lead, is_inlined ? loop->function : real->name),
        .full_name = tine_arena_format(arena, "%s in %s]", lead,
                                       is_inlined ? loop->function : real->full_name),
        .file = *loop->file && (is_inlined || !loop->level) ? loop->file : real->file,
        .module = real->module,
        .start = line ? 0 : loop->address,
        .is_named = real->is_named,
    };
    return function;
}

size_t tine_result_loops_at(tine_result_loops *loops, tine_frame_id frame, bool hides_inlined,
                            tine_frame_loop to[TINE_LOOP_DEPTH_LIMIT])
{
    const tine_result *result = loops->result;
    module_loops *module = &loops->modules[result->trace->frames.items[frame.index].module.index];
    tine_frame_symbols named = result->symbols->frames.items[frame.index];
    tine_function_id real =
        result->symbols->locations.items[named.first + named.count - 1].function;

    uint32_t nest[TINE_LOOP_DEPTH_LIMIT];
    size_t count = 0;
    for (uint32_t number = tine_loop_table_find(&module->table, address_of(result, frame.index));
         number && count < TINE_LOOP_DEPTH_LIMIT;
         number = module->table.loops.items[number - 1].outer)
        nest[count++] = number - 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = nest[count - 1 - i];
        const tine_source_loop *loop = &module->table.loops.items[index];
        if (!module->functions[index])
            module->functions[index] = describe(
                &loops->arena, loop, &result->symbols->functions.items[real.index], hides_inlined);
        to[i] = (tine_frame_loop){module->functions[index], loop->level};
    }
    return count;
}

const tine_mix *tine_result_loops_mix(const tine_result_loops *loops, tine_frame_id frame)
{
    tine_module_id module = loops->result->trace->frames.items[frame.index].module;
    return tine_loop_table_mix(&loops->modules[module.index].table,
                               address_of(loops->result, frame.index));
}
