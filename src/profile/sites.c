// Turns a frame of the trace into the frames that reports show for it.
#include "base/text.h"
#include "binary/pe/identity.h"
#include "binary/windows_path.h"
#include "profile/loops.h"
#include "profile/query_state.h"

const char *tine_module_path(const tine_module *module)
{
    if (module->kind == TINE_MODULE_DYNAMIC)
        return "[Dynamic code]";
    return *module->path ? module->path : "[Unknown]";
}

const char *tine_module_name(const tine_module *module)
{
    const char *path = tine_module_path(module), *name = tine_text_base_name(path);
    return *name ? name : path;
}

static bool is_part_of_windows(const char *path)
{
    static const char *const folders[] = {"/windows/system32/", "/windows/syswow64/",
                                          "/windows/winsxs/", "/systemroot/",
                                          "/wine/x86_64-windows/"};
    TINE_AUTO_FREE char *folded = tine_windows_folded(path);
    for (char *at = folded; (at = strchr(at, '\\'));)
        *at = '/';
    for (size_t i = 0; i < TINE_COUNT(folders); i++)
        if (strstr(folded, folders[i]))
            return !tine_text_ends_with(folded, ".exe");
    return false;
}

bool tine_module_is_system(const tine_module *module)
{
    static const char *const folders[] = {"/lib/",     "/lib32/",     "/lib64/",
                                          "/usr/lib/", "/usr/lib32/", "/usr/lib64/"};
    if (module->kind == TINE_MODULE_KERNEL || strcmp(module->path, "[vdso]") == 0 ||
        tine_text_starts_with(module->path, "[kernel"))
        return true;
    if (tine_module_is_pe(module))
        return is_part_of_windows(module->path);
    const char *name = tine_text_base_name(module->path);
    if (!tine_text_ends_with(name, ".so") && !strstr(name, ".so."))
        return false;
    for (size_t i = 0; i < TINE_COUNT(folders); i++)
        if (tine_text_starts_with(module->path, folders[i]))
            return true;
    return false;
}

void tine_sites_start(tine_query *query)
{
#define MARKER(text)                                    \
    {                                                   \
        .name = (text), .full_name = (text), .file = "" \
    }
    static const tine_function markers[TINE_MARKERS_END] = {
        MARKER(""),
        [TINE_MARKER_TRUNCATED] = MARKER("[truncated]"),
        [TINE_MARKER_UNSAMPLED] = MARKER("[unsampled]"),
        [TINE_MARKER_NO_STACK] = MARKER("[Unknown]"),
    };
    for (uint32_t id = 0; id < TINE_MARKERS_END; id++) {
        TINE_PUSH(&query->functions, &markers[id]);
        TINE_PUSH(&query->sites, (tine_site){.kind = TINE_SITE_MARKER,
                                             .function = &markers[id],
                                             .function_index = id,
                                             .file = ""});
        tine_paths_add(query, (tine_path_id){0}, (tine_site_id){id});
    }
    const tine_trace *trace = query->trace;
    query->frame_sites = tine_alloc(trace->frames.count, sizeof *query->frame_sites);
    query->function_indexes =
        tine_alloc(query->result->symbols->functions.count, sizeof *query->function_indexes);
    query->system_modules = tine_alloc(trace->modules.count, sizeof *query->system_modules);
    for (size_t i = 0; i < trace->modules.count; i++)
        query->system_modules[i] = tine_module_is_system(&trace->modules.items[i]);
}

// One file can be several modules of a trace, and its functions must still be one row each. An
// imported stack may also hold the markers, as names.
static uint32_t intern_function(tine_query *query, const tine_function *function)
{
    for (uint32_t id = TINE_MARKER_TRUNCATED; id <= TINE_MARKER_UNSAMPLED; id++)
        if (strcmp(function->name, query->functions.items[id]->name) == 0)
            return id;
    const char *const texts[] = {
        tine_module_path(&query->trace->modules.items[function->module.index]),
        function->full_name,
        function->file,
    };
    uint32_t described = 0;
    for (size_t i = 0; i < TINE_COUNT(texts); i++)
        described =
            tine_query_pair(query, tine_strings_intern(&query->strings, texts[i]).index, described);
    uint32_t fresh = (uint32_t)query->functions.count;
    uint32_t index = tine_map_intern(&query->distinct_functions, function->start, described, fresh);
    if (index == fresh)
        TINE_PUSH(&query->functions, function);
    return index;
}

static void push_site(tine_query *query, tine_frame_id frame, const tine_location *location,
                      enum tine_site_kind kind, uint32_t index)
{
    TINE_PUSH(&query->sites,
              (tine_site){
                  .kind = index < TINE_MARKERS_END ? TINE_SITE_MARKER : kind,
                  .function = query->functions.items[index],
                  .function_index = index,
                  .file = location->file,
                  .line = location->line,
                  .frame = frame,
                  .address = query->result->symbols->frames.items[frame.index].address,
              });
}

static void add_site(tine_query *query, tine_frame_id frame, const tine_location *location,
                     enum tine_site_kind kind)
{
    const tine_symbols *symbols = query->result->symbols;
    uint32_t *index = &query->function_indexes[location->function.index];
    if (!*index)
        *index = intern_function(query, &symbols->functions.items[location->function.index]);
    push_site(query, frame, location, kind, *index);
}

static uint32_t loop_index(tine_query *query, const tine_function *loop)
{
    uint32_t index = tine_map_get(&query->loop_indexes, (uintptr_t)loop, 0);
    if (!index) {
        index = intern_function(query, loop);
        tine_map_set(&query->loop_indexes, (uintptr_t)loop, 0, index);
    }
    return index;
}

tine_site_range tine_sites_of_frame(tine_query *query, tine_frame_id frame)
{
    static const tine_function outside = {
        .name = "[Outside any loop]", .full_name = "[Outside any loop]", .file = ""};
    tine_site_range *range = &query->frame_sites[frame.index];
    if (range->first)
        return *range;
    const tine_symbols *symbols = query->result->symbols;
    tine_frame_symbols named = symbols->frames.items[frame.index];
    const tine_location *outermost = &symbols->locations.items[named.first + named.count - 1];
    bool hides_inlined = query->selection.hides_inlined;
    uint32_t shown = hides_inlined ? 1 : named.count;
    tine_frame_loop loops[TINE_LOOP_DEPTH_LIMIT];
    size_t count =
        query->loops ? tine_result_loops_at(query->loops, frame, hides_inlined, loops) : 0;

    range->first = (uint32_t)query->sites.count;
    for (size_t level = 0, next = 0; level < shown; level++) {
        if (query->selection.loop_mode != TINE_LOOP_ONLY)
            add_site(query, frame, outermost - level,
                     level ? TINE_SITE_INLINED : TINE_SITE_FUNCTION);
        for (; next < count && (loops[next].level <= level || level + 1 == shown); next++)
            push_site(query, frame, outermost - level, TINE_SITE_LOOP,
                      loop_index(query, loops[next].function));
    }
    range->count = (uint32_t)query->sites.count - range->first;
    if (!range->count)
        push_site(query, frame, outermost, TINE_SITE_MARKER, loop_index(query, &outside));
    return *range;
}
