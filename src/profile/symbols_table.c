#include "profile/symbols_table.h"

void tine_module_symbols_release(tine_module_symbols *about)
{
    TINE_RELEASE(&about->places);
    TINE_RELEASE(&about->segments);
    TINE_RELEASE(&about->sources);
    TINE_RELEASE(&about->variables);
    TINE_RELEASE(&about->loops);
}

void tine_name_table_release(tine_name_table *table)
{
    TINE_RELEASE(&table->sites);
    TINE_RELEASE(&table->locations);
    TINE_RELEASE(&table->functions);
    tine_module_symbols_release(&table->about);
    tine_strings_release(&table->strings);
    *table = (tine_name_table){0};
}

void tine_name_tables_release(tine_name_tables *tables)
{
    TINE_EACH (table, tables)
        tine_name_table_release(table);
    TINE_RELEASE(tables);
}

static int by_offset(const void *left, const void *right)
{
    return TINE_ORDER(((const tine_site *)left)->offset, ((const tine_site *)right)->offset);
}

const tine_site *tine_name_table_find(const tine_name_table *table, uint64_t offset)
{
    tine_site key = {.offset = offset};
    if (!table->sites.count)
        return NULL;
    return bsearch(&key, table->sites.items, table->sites.count, sizeof key, by_offset);
}

// A name counts for more than a line, a line for more than inlined calls, and those for more than
// bare bounds.
static uint64_t worth(const tine_name_table *table, const tine_site *site)
{
    if (!site->symbols.count)
        return 0;
    const tine_location *chain = &table->locations.items[site->symbols.first];
    uint64_t named = 0;
    for (uint32_t i = 0; i < site->symbols.count; i++)
        named += table->functions.items[chain[i].function.index].is_named;
    const tine_function *outer =
        &table->functions.items[chain[site->symbols.count - 1].function.index];
    return (uint64_t)outer->is_named << 21 | (uint64_t)(chain->line != 0) << 20 | named << 2 |
           (uint64_t)(*outer->file != 0) << 1 | 1;
}

// Positive if `a` does better than `b` over the sites that both cover.
static int64_t advantage(const tine_name_table *a, const tine_name_table *b)
{
    int64_t sum = 0;
    TINE_EACH (site, &a->sites) {
        const tine_site *other = tine_name_table_find(b, site->offset);
        if (other)
            sum += (int64_t)worth(a, site) - (int64_t)worth(b, other);
    }
    return sum;
}

// Finds a function by its full name and file, so that one taken from another table joins its twin.
static uint32_t intern_function(tine_name_table *table, tine_map *known,
                                const tine_function *function, uint32_t fresh)
{
    uint32_t name = tine_strings_intern(&table->strings, function->full_name).index;
    uint32_t file = tine_strings_intern(&table->strings, function->file).index;
    return tine_map_intern(known, name, file, fresh + 1) - 1;
}

static tine_site import_site(tine_name_table *to, tine_map *known, const tine_name_table *from,
                             const tine_site *site)
{
    tine_site copy = *site;
    copy.symbols.first = (uint32_t)to->locations.count;
    for (uint32_t i = 0; i < site->symbols.count; i++) {
        tine_location location = from->locations.items[site->symbols.first + i];
        tine_function function = from->functions.items[location.function.index];
        location.function.index =
            intern_function(to, known, &function, (uint32_t)to->functions.count);
        if (location.function.index == to->functions.count) {
            function.name = tine_keep_text(&to->strings, function.name);
            function.full_name = tine_keep_text(&to->strings, function.full_name);
            function.file = tine_keep_text(&to->strings, function.file);
            TINE_PUSH(&to->functions, function);
        }
        location.file = tine_keep_text(&to->strings, location.file);
        TINE_PUSH(&to->locations, location);
    }
    return copy;
}

// Returns whether `from` had a better name for any site that `to` covers.
static bool take_better_sites(tine_name_table *to, const tine_name_table *from)
{
    TINE_AUTO_MAP known = {0};
    for (uint32_t i = 0; i < to->functions.count; i++)
        intern_function(to, &known, &to->functions.items[i], i);
    TINE_AUTO_VEC TINE_VEC(tine_site) added = {0};
    bool improved = false;
    TINE_EACH (site, &from->sites) {
        tine_site *own = (tine_site *)tine_name_table_find(to, site->offset);
        if (!own) {
            TINE_PUSH(&added, import_site(to, &known, from, site));
            continue;
        }
        uint8_t marks = own->symbols.marks | site->symbols.marks;
        if (worth(from, site) > worth(to, own)) {
            *own = import_site(to, &known, from, site);
            improved = true;
        }
        own->symbols.marks = marks;
    }
    TINE_EACH (site, &added)
        TINE_PUSH(&to->sites, *site);
    TINE_SORT(&to->sites, by_offset);
    return improved;
}

// A file keeps its later place and its earlier fingerprint, which was taken nearer to the build.
static void merge_sources(tine_name_table *to, const tine_name_table *from, bool is_earlier)
{
    TINE_AUTO_MAP known = {0};
    for (uint32_t i = 0; i < to->about.sources.count; i++)
        tine_map_set(&known, (uintptr_t)to->about.sources.items[i].file, 0, i + 1);
    TINE_EACH (source, &from->about.sources) {
        tine_source_print other = *source;
        other.file = tine_keep_text(&to->strings, source->file);
        other.path = tine_keep_text(&to->strings, source->path);
        uint32_t number = tine_map_get(&known, (uintptr_t)other.file, 0);
        if (!number) {
            TINE_PUSH(&to->about.sources, other);
            continue;
        }
        tine_source_print *own = &to->about.sources.items[number - 1];
        tine_source_print earlier = is_earlier ? other : *own;
        *own = is_earlier ? *own : other;
        if (earlier.fingerprint.kind)
            own->fingerprint = earlier.fingerprint;
    }
}

static void replace_places(tine_name_table *to, const tine_name_table *from)
{
    to->about.places.count = 0;
    TINE_EACH (place, &from->about.places)
        TINE_PUSH(&to->about.places, (tine_place){tine_keep_text(&to->strings, place->path),
                                                  place->role, place->outcome});
}

// The better table is the base and keeps all ties. Were the two mixed freely, one function would
// show twice: once as debug information names it, and once as a symbol.
void tine_name_table_merge(tine_name_table *table, tine_name_table *fresh)
{
    if (advantage(table, fresh) > 0) {
        take_better_sites(table, fresh);
        merge_sources(table, fresh, false);
        tine_name_table_merge_variables(table, fresh);
        replace_places(table, fresh);
        table->about.has_kept_names = true;
        tine_name_table_release(fresh);
        return;
    }
    if (table->sites.count) {
        fresh->about.has_kept_names = take_better_sites(fresh, table);
        merge_sources(fresh, table, true);
        if (!fresh->about.loops.count)
            tine_buffer_append(&fresh->about.loops, table->about.loops.items,
                               table->about.loops.count);
    }
    tine_name_table_merge_variables(fresh, table);
    tine_name_table_release(table);
    *table = *fresh;
    *fresh = (tine_name_table){0};
}
