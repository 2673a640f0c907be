// Reads what a module's instructions say of threading.
#include "binary/code/argument.h"
#include "binary/code/marks.h"
#include "profile/symbols_table.h"
#include "profile/time_kinds.h"

// GCC gives the call that opens a region the place of whatever came before it, which may be in
// another file. The function that it made of the region starts at the pragma.
static void place_at_pragma(tine_name_table *table, tine_binary *binary, const tine_marker *marker,
                            tine_frame_symbols *call)
{
    const tine_step *step = tine_flow_graph_step(&marker->graph, call->address);
    const tine_binary_frame *chain;
    uint64_t body = tine_first_argument(&marker->routine, &marker->graph, step);
    size_t depth = body ? tine_binary_lookup(binary, body, &chain) : 0;
    if (!depth || !strstr(chain[depth - 1].function->full_name, "._omp_fn.") ||
        !chain[depth - 1].line)
        return;
    tine_binary_frame pragma = chain[depth - 1];
    if (!call->count || tine_binary_lookup(binary, call->address, &chain) != call->count)
        return;

    // The pragma is in the function that starts last before it.
    uint32_t level = call->count - 1, start = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        const tine_binary_function *function = chain[i].function;
        if (strcmp(function->file, pragma.file) == 0 && function->line <= pragma.line &&
            function->line > start) {
            level = i;
            start = function->line;
        }
    }
    call->first += level;
    call->count -= level;
    table->locations.items[call->first].file = tine_keep_text(&table->strings, pragma.file);
    table->locations.items[call->first].line = pragma.line;
}

void tine_name_table_mark(tine_name_table *table, tine_binary *binary, enum tine_arch arch,
                          bool has_runtime)
{
    // Naming what each call leads to takes a second lookup, which only a runtime is worth.
    TINE_AUTO_MARKER marker = {.arch = arch, .marks_calls = has_runtime};
    TINE_EACH (function, &table->functions)
        marker.marks_calls |= tine_is_runtime_function(function->name);
    TINE_EACH (site, &table->sites) {
        site->symbols.marks = (uint8_t)tine_marker_examine(&marker, binary, site->symbols.address);
        if (site->symbols.marks & TINE_CODE_OPENS_REGION)
            place_at_pragma(table, binary, &marker, &site->symbols);
    }
}
