// Joins the modules' tables and the trace's given names into symbols for every frame.
#include "profile/symbols.h"

#include "base/text.h"
#include "binary/demangle.h"
#include "profile/symbols_table.h"

typedef struct {
    const tine_trace *trace;
    tine_symbols *symbols;
    tine_map stored;       // From a table's function and its module.
    tine_map made;         // From the name, file and module of a function that no table holds.
    tine_map given_chains; // From a given name to its location.
} joiner;

static const char *keep(joiner *j, const char *text)
{
    return tine_keep_text(&j->symbols->strings, text);
}

static tine_function_id intern_function(joiner *j, tine_map *known, uint64_t key,
                                        tine_function function)
{
    uint32_t fresh = (uint32_t)j->symbols->functions.count + 1;
    uint32_t id = tine_map_intern(known, key, function.module.index, fresh);
    if (id == fresh) {
        function.name = keep(j, function.name);
        function.full_name = keep(j, function.full_name);
        function.file = keep(j, function.file);
        TINE_PUSH(&j->symbols->functions, function);
    }
    return (tine_function_id){id - 1};
}

static uint32_t add_lone_location(joiner *j, tine_function function, uint32_t line)
{
    tine_strings *strings = &j->symbols->strings;
    uint64_t key = (uint64_t)tine_strings_intern(strings, function.full_name).index << 32 |
                   tine_strings_intern(strings, function.file).index;
    TINE_PUSH(&j->symbols->locations, (tine_location){intern_function(j, &j->made, key, function),
                                                      line, keep(j, function.file)});
    return (uint32_t)j->symbols->locations.count - 1;
}

static uint32_t add_given(joiner *j, uint32_t number)
{
    uint32_t known = tine_map_get(&j->given_chains, number, 0);
    if (known)
        return known - 1;
    const tine_given_name *given = &j->trace->names.items[number - 1];
    enum tine_module_kind kind = j->trace->modules.items[given->module.index].kind;
    TINE_AUTO_ARENA scratch = {0};
    tine_demangled names = tine_demangle(given->name, &scratch);
    if (!names.was_mangled || *names.suffix)
        names.name = names.full_name = given->name;
    tine_function function = {names.name,
                              names.full_name,
                              given->file,
                              given->module,
                              .start = kind == TINE_MODULE_DYNAMIC ? given->offset : 0,
                              .is_named = true};
    uint32_t location = add_lone_location(j, function, given->line);
    tine_map_set(&j->given_chains, number, 0, location + 1);
    return location;
}

static uint32_t add_placeholder(joiner *j, const tine_frame *frame)
{
    const tine_module *module = &j->trace->modules.items[frame->module.index];
    const char *base = tine_text_base_name(module->path);
    TINE_AUTO_FREE char *bracketed = tine_format(*base == '[' ? "%s" : "[%s]", base);
    const char *name = bracketed;
    if (module->kind == TINE_MODULE_DYNAMIC)
        name = "[Dynamic code]";
    else if (module->kind == TINE_MODULE_UNKNOWN && frame->offset)
        name = "[Outside any known module]";
    else if (module->kind == TINE_MODULE_UNKNOWN || !*base)
        name = "[Unknown]";
    return add_lone_location(j, (tine_function){name, name, "", frame->module, 0, false}, 0);
}

static uint32_t add_stored(joiner *j, tine_module_id module, const tine_name_table *table,
                           const tine_site *site)
{
    uint32_t first = (uint32_t)j->symbols->locations.count;
    for (uint32_t i = 0; i < site->symbols.count; i++) {
        tine_location location = table->locations.items[site->symbols.first + i];
        tine_function function = table->functions.items[location.function.index];
        function.module = module;
        location.function = intern_function(j, &j->stored, location.function.index, function);
        location.file = location.file == function.file
                            ? j->symbols->functions.items[location.function.index].file
                            : keep(j, location.file);
        TINE_PUSH(&j->symbols->locations, location);
    }
    return first;
}

static void add_frame(joiner *j, const tine_frame *frame, uint32_t given,
                      const tine_name_table *table)
{
    uint64_t offset = tine_frame_site(frame);
    const tine_site *site = tine_name_table_find(table, offset);
    tine_frame_symbols found = {.count = 1, .address = frame->offset};
    if (site) {
        found.address = site->symbols.address + (frame->offset - offset);
        found.marks = site->symbols.marks;
    }
    if (given) {
        found.first = add_given(j, given);
    } else if (site && site->symbols.count) {
        found.first = add_stored(j, frame->module, table, site);
        found.count = site->symbols.count;
    } else {
        found.first = add_placeholder(j, frame);
    }
    TINE_PUSH(&j->symbols->frames, found);

    // Modules with no table have their status from their frames.
    tine_module_symbols *about = &j->symbols->modules.items[frame->module.index];
    enum tine_module_kind kind = j->trace->modules.items[frame->module.index].kind;
    if (table->sites.count || about->status == TINE_NAMES_GIVEN)
        return;
    if (given || kind == TINE_MODULE_NAMED)
        about->status = TINE_NAMES_GIVEN;
    else
        about->status = kind == TINE_MODULE_DYNAMIC ? TINE_NAMES_DYNAMIC : TINE_NAMES_NO_MODULE;
}

static void take_about(joiner *j, tine_name_table *table)
{
    tine_module_symbols about = table->about;
    table->about = (tine_module_symbols){0};
    TINE_EACH (place, &about.places)
        place->path = keep(j, place->path);
    TINE_EACH (source, &about.sources) {
        source->file = keep(j, source->file);
        source->path = keep(j, source->path);
    }
    TINE_EACH (variable, &about.variables)
        variable->name = keep(j, variable->name);
    TINE_PUSH(&j->symbols->modules, about);
}

static tine_symbols *join(const tine_trace *trace, tine_name_tables *tables)
{
    joiner j = {.trace = trace, .symbols = TINE_NEW(tine_symbols)};
    for (size_t id = 0; id < tables->count; id++)
        take_about(&j, &tables->items[id]);
    TINE_AUTO_FREE uint32_t *given = tine_match_given_names(trace);
    for (size_t id = 0; id < trace->frames.count; id++) {
        const tine_frame *frame = &trace->frames.items[id];
        add_frame(&j, frame, given[id], &tables->items[frame->module.index]);
    }
    tine_map_release(&j.stored);
    tine_map_release(&j.made);
    tine_map_release(&j.given_chains);
    return j.symbols;
}

tine_error *tine_symbols_load(const char *dir, const tine_trace *trace, tine_symbols **out)
{
    TINE_AUTO_NAME_TABLES tables = {0};
    TINE_AUTO(tine_error) damage = tine_name_tables_read(dir, trace, &tables);
    tine_error *err = tine_name_tables_resolve(dir, trace, &(tine_finalize_options){0},
                                               TINE_RESOLVE_UNCOVERED, &tables);
    if (err)
        return err;
    *out = join(trace, &tables);
    (*out)->damage = tine_keep_text(&(*out)->strings, damage ? damage->cause : "");
    return NULL;
}

void tine_symbols_free(tine_symbols *symbols)
{
    if (!symbols)
        return;
    TINE_EACH (about, &symbols->modules)
        tine_module_symbols_release(about);
    TINE_RELEASE(&symbols->modules);
    TINE_RELEASE(&symbols->frames);
    TINE_RELEASE(&symbols->locations);
    TINE_RELEASE(&symbols->functions);
    tine_strings_release(&symbols->strings);
    tine_arena_release(&symbols->arena);
    free(symbols);
}
