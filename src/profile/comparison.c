#include "profile/comparison.h"

#include "base/strings.h"
#include "base/text.h"
#include "profile/numbering.h"
#include "profile/query_state.h"

#include <ctype.h>
#include <math.h>

enum side {
    BEFORE = 1,
    AFTER = 2,
    BOTH = BEFORE | AFTER
};

// What the runs have under one name of a module.
typedef struct {
    unsigned sides;
    tine_string_id build; // The first that was seen.
    bool is_rebuilt;
    bool is_program; // Some run launched it.
} module_facts;

// A row of one run, kept after its result is closed.
typedef struct {
    size_t run;
    const char **texts;
    tine_string_id module; // As matched; 0 for none.
    const char *module_name;
    bool is_named, is_unsampled;
    tine_sum sum;
    const tine_sum *on_cpus; // One for each of the run's CPUs.
    double steady_variance;
} entry;

enum {
    AHEAD = 16 // Rows, for prefetching.
};

typedef TINE_VEC(uint16_t) cpu_list;

// How the values of a key are matched.
enum rule {
    BY_TEXT,
    AS_FUNCTION,
    AS_STACK,
    AS_MODULE,
    AS_PROGRAM, // By its text, which may be the name of the program.
};

typedef struct {
    const tine_comparison_request *request;
    tine_comparison *comparison;
    tine_strings strings;
    TINE_VEC(module_facts) modules; // By the id of the name.
    TINE_VEC(entry) entries;
    cpu_list *cpus; // By run.
    enum rule rules[TINE_KEY_CHAIN_LIMIT];
    tine_error *unknown_value; // Of a filter; it is an error if no run knows it.
    size_t runs_without_value;
} matcher;

static void matcher_release(matcher *m)
{
    tine_strings_release(&m->strings);
    TINE_RELEASE(&m->modules);
    TINE_RELEASE(&m->entries);
    for (size_t run = 0; run < m->request->before + m->request->after; run++)
        TINE_RELEASE(&m->cpus[run]);
    free(m->cpus);
    tine_error_free(m->unknown_value);
}

static bool is_key(const tine_key *key, const char *name)
{
    return strcmp(key->name, name) == 0;
}

const tine_key *tine_comparison_key(const tine_key *key)
{
    return is_key(key, "thread") ? tine_key_named("thread-name") : key;
}

static enum rule rule_of(const tine_key *key)
{
    if (is_key(key, "function") || is_key(key, "function-full"))
        return AS_FUNCTION;
    if (is_key(key, "process") || is_key(key, "thread") || is_key(key, "thread-name"))
        return AS_PROGRAM;
    return key->level == TINE_KEY_STACK ? AS_STACK : is_key(key, "module") ? AS_MODULE : BY_TEXT;
}

// Without the version in libz.so.1.2.13.
static tine_string_id module_id(matcher *m, const tine_module *module)
{
    const char *name = tine_module_name(module), *version = strstr(name, ".so.");
    size_t size = version ? (size_t)(version - name) + strlen(".so") : strlen(name);
    tine_string_id id = tine_strings_intern_bytes(&m->strings, name, size);
    TINE_EXTEND(&m->modules, id.index + 1);
    return id;
}

static void learn_modules(matcher *m, const tine_result *result, enum side side)
{
    const char *program = result->manifest->command.count
                              ? tine_text_base_name(result->manifest->command.items[0])
                              : NULL;
    TINE_EACH (module, &result->trace->modules) {
        TINE_AUTO_BUFFER build = {0};
        tine_text_hex(&build, module->build_id);
        if (!build.count)
            tine_buffer_printf(&build, "%llu", (unsigned long long)module->modified);
        tine_string_id build_id = tine_strings_intern(&m->strings, tine_buffer_string(&build));
        tine_string_id id = module_id(m, module);
        module_facts *facts = &m->modules.items[id.index];
        facts->is_rebuilt |= facts->sides && facts->build.index != build_id.index;
        facts->build = facts->sides ? facts->build : build_id;
        facts->sides |= side;
        facts->is_program |= program && strcmp(program, tine_module_name(module)) == 0;
    }
}

static bool needs_module(const tine_grouping *grouping)
{
    for (size_t i = 0; i < grouping->count; i++) {
        const tine_key *key = grouping->keys[i];
        if (key->level == TINE_KEY_CODE && !tine_text_starts_with(key->name, "source-"))
            return true;
    }
    return false;
}

// Text of a result that stays open needs no copy, unless it was made in `scratch`.
static const char *keep_text(matcher *m, const char *text, const tine_buffer *scratch)
{
    return m->request->queries && !scratch->count ? text
                                                  : tine_arena_copy(&m->comparison->arena, text);
}

static double *find_steady_variances(const matcher *m, tine_query *query, const tine_table *table,
                                     size_t measure)
{
    // An imported file may list its samples by stack, not by time.
    bool is_imported = strcmp(tine_query_result(query)->manifest->collector, "import") == 0;
    return m->request->wants_steady_variances && !measure && !is_imported
               ? tine_table_steady_variances(query, m->request->grouping, table)
               : NULL;
}

static void keep_rows(matcher *m, tine_query *query, const tine_table *table, size_t measure,
                      size_t run)
{
    const tine_grouping *grouping = m->request->grouping;
    const tine_result *result = tine_query_result(query);
    tine_arena *arena = &m->comparison->arena;
    TINE_AUTO_BUFFER scratch = {0};
    TINE_AUTO_FREE double *variances = find_steady_variances(m, query, table, measure);
    TINE_AUTO_FREE entry *modules = tine_alloc(result->trace->modules.count, sizeof *modules);
    bool has_module = needs_module(grouping);
    const tine_key *keys[TINE_KEY_CHAIN_LIMIT];
    for (size_t i = 0; i < grouping->count; i++)
        keys[i] = tine_comparison_key(grouping->keys[i]);
    size_t first_cpu = result->events.count, cpus = table->measures.count - first_cpu;
    for (size_t i = 0; i < cpus; i++)
        TINE_PUSH(&m->cpus[run], table->measures.items[first_cpu + i].cpu);

    TINE_RESERVE(&m->entries, table->rows.count);
    // Rows lead all over memory, and in a loop of their own the misses overlap.
    TINE_AUTO_FREE tine_site *sites = tine_resize(NULL, table->rows.count, sizeof *sites);
    for (size_t row = 0; row < table->rows.count; row++)
        sites[row] = tine_query_leaf(query, table->rows.items[row].path);
    for (size_t row = 0; row < table->rows.count; row++) {
        size_t ahead = TINE_MIN(row + AHEAD, table->rows.count - 1);
        __builtin_prefetch(sites[ahead].function);
        __builtin_prefetch(tine_point_site(query, &table->rows.items[ahead]));
        const tine_point *point = &table->rows.items[row];
        const tine_sum *sums = tine_table_sums(table, row);
        if (!sums[measure].weight)
            continue;
        tine_site site = sites[row];
        entry kept = {.run = run,
                      .texts = tine_arena_alloc(arena, grouping->count, sizeof *kept.texts),
                      .module_name = "",
                      .is_named = site.kind == TINE_SITE_MARKER || site.function->is_named,
                      .is_unsampled = point->is_unsampled,
                      .sum = sums[measure],
                      .steady_variance = variances ? variances[row] : INFINITY};
        if (cpus)
            kept.on_cpus = memcpy(tine_arena_alloc(arena, cpus, sizeof *sums), sums + first_cpu,
                                  cpus * sizeof *sums);
        for (size_t i = 0; i < grouping->count; i++)
            kept.texts[i] = keep_text(m, tine_key_text(keys[i], query, point, &scratch), &scratch);
        if (has_module && site.kind != TINE_SITE_MARKER) {
            const tine_module *module = &result->trace->modules.items[site.function->module.index];
            entry *known = &modules[site.function->module.index];
            if (!known->module_name) {
                known->module = module_id(m, module);
                known->module_name = tine_arena_copy(arena, tine_module_name(module));
            }
            kept.module = known->module;
            kept.module_name = known->module_name;
        }
        TINE_PUSH(&m->entries, kept);
    }
    m->comparison->wholes[run] = table->whole[measure];
}

// What the first run is measured by, unless the request says.
static tine_event_id lead_event(const matcher *m, const tine_query *query)
{
    TINE_AUTO_VEC tine_measures measures = {0};
    TINE_AUTO_MEASURE_INDEX index = {0};
    tine_measures_lay_out(query, m->request->grouping, &measures, &index);
    return index.lead;
}

// *out is the place of the compared event among the result's, which is its measure in a table.
static tine_error *find_event(matcher *m, const tine_query *query, size_t run, size_t *out)
{
    tine_comparison *comparison = m->comparison;
    const tine_result *result = tine_query_result(query);
    const tine_event *events = result->trace->events.items;
    const char *name = run                 ? comparison->event.name
                       : m->request->event ? m->request->event
                                           : events[lead_event(m, query).index].name;
    size_t place = 0;
    // Each collector has its own name for CPU time.
    if (!comparison->is_cpu_time || !tine_result_is_cpu_time(result, result->main_event))
        while (place < result->events.count &&
               strcmp(events[result->events.items[place].index].name, name) != 0)
            place++;
    tine_event_id id = result->events.items[place < result->events.count ? place : 0];
    bool is_timed = tine_waits_has_event(&result->waits, id);
    if (!result->trace->samples.count && !is_timed)
        return tine_error_remedy(
            tine_error_new(TINE_NOT_FOUND, "%s has no samples to compare", result->dir),
            "its summary says why: tine report summary -r %s", result->dir);
    if (!run) {
        comparison->event = events[id.index];
        comparison->event.name = tine_arena_copy(&comparison->arena, name);
        comparison->is_cpu_time = !place && tine_result_is_cpu_time(result, id);
        comparison->is_hardware = tine_result_is_hardware(result, id);
        comparison->is_timed = is_timed;
    }
    if (place == result->events.count || events[id.index].unit != comparison->event.unit)
        return tine_error_remedy(tine_error_new(TINE_UNSUPPORTED, "%s measures %s, and %s %s",
                                                result->dir, events[id.index].name,
                                                run ? "the first result" : "not", name),
                                 "compare results that were collected in the same way");
    if (place && m->request->grouping->splits_by_cpu)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "only the main event has a column for each CPU, not %s",
                           name),
            "group by cpu instead");
    *out = place;
    return NULL;
}

static tine_error *open_query(matcher *m, const tine_result *result, tine_query **out)
{
    tine_selection selection = *m->request->selection;
    tine_error *err = tine_query_open(result, &selection, m->request->progress, out);
    if (!err)
        return NULL;
    tine_error_free(m->unknown_value);
    m->unknown_value = err;
    m->runs_without_value++;
    selection.allows_unknown_values = true;
    return tine_query_open(result, &selection, m->request->progress, out);
}

typedef struct {
    tine_query *query;
    const tine_grouping *grouping;
    tine_table *table;
    tine_error *err;
} run_table;

static void make_tables(void *context, tine_part part)
{
    for (run_table *t = (run_table *)context + part.first; t < (run_table *)context + part.end; t++)
        t->err = tine_query_table(t->query, t->grouping, &t->table);
}

// Takes the table, or its error.
static tine_error *add_run(matcher *m, run_table *made, size_t run)
{
    TINE_AUTO(tine_table) table = made->table;
    size_t measure = 0;
    tine_error *err = made->err ? made->err : find_event(m, made->query, run, &measure);
    if (err)
        return err;
    learn_modules(m, tine_query_result(made->query), run < m->request->before ? BEFORE : AFTER);
    keep_rows(m, made->query, table, measure, run);
    return NULL;
}

// A result that is compared with itself has one query, which threads cannot share.
static tine_error *add_open_runs(matcher *m)
{
    enum {
        COST = 10 // Of a sample, in nanoseconds.
    };
    tine_query *const *queries = m->request->queries;
    run_table tables[] = {{queries[0], .grouping = m->request->grouping},
                          {queries[1], .grouping = m->request->grouping}};
    size_t parts = tine_parallel_parts(queries[0]->trace->samples.count * COST);
    tine_parallel_run(2, parts > 1 && queries[0] != queries[1] ? 2 : 1, make_tables, tables);
    tine_error *err = add_run(m, &tables[0], 0);
    if (!err)
        return add_run(m, &tables[1], 1);
    tine_table_free(tables[1].table);
    tine_error_free(tables[1].err);
    return err;
}

static tine_error *read_run(matcher *m, size_t run)
{
    TINE_AUTO(tine_result) result = NULL;
    TINE_AUTO(tine_query) query = NULL;
    tine_error *err = tine_result_open(m->request->dirs[run], &result);
    if (err)
        return err;
    tine_result_warn(result, m->request->progress);
    if ((err = open_query(m, result, &query)))
        return err;
    run_table made = {query, .grouping = m->request->grouping};
    make_tables(&made, (tine_part){.end = 1});
    return add_run(m, &made, run);
}

// How much of `at` is a suffix that a compiler gives a copy of a function; 0 if it is none.
static size_t clone_suffix_size(const char *at)
{
    static const char *const words[] = {".constprop", ".isra", ".part",   ".cold",
                                        ".lto_priv",  ".llvm", ".__uniq", ".localalias"};
    static const char rust[] = "::h", clone[] = " [clone ";
    enum {
        RUST_HASH = 16
    };
    if (*at == ' ' && tine_text_starts_with(at, clone) && strchr(at, ']'))
        return strcspn(at, "]") + 1;
    if (*at == ':' && tine_text_starts_with(at, rust) &&
        strspn(at + strlen(rust), "0123456789abcdef") == RUST_HASH)
        return strlen(rust) + RUST_HASH;
    for (size_t i = 0; *at == '.' && i < TINE_COUNT(words); i++) {
        size_t size = strlen(words[i]);
        if (!tine_text_starts_with(at, words[i]))
            continue;
        if (at[size] == '.' && isdigit((unsigned char)at[size + 1]))
            size += 1 + strspn(at + size + 1, "0123456789");
        if (strchr(".; ", at[size]))
            return size;
    }
    return 0;
}

const char *tine_without_clone_suffixes(const char *text, tine_arena *arena)
{
    if (!strchr(text, '.') && !strstr(text, "::h") && !strstr(text, " ["))
        return text;
    char *plain = tine_arena_alloc(arena, strlen(text) + 1, 1), *to = plain;
    while (*text) {
        size_t size = clone_suffix_size(text);
        if (!size)
            *to++ = *text++;
        text += size;
    }
    return plain;
}

// Rewrites the entry's texts as they are shown, and returns a number that is equal for matches.
static uint32_t match(matcher *m, entry *e, tine_numbering *numbers)
{
    const tine_grouping *grouping = m->request->grouping;
    module_facts facts = e->module.index ? m->modules.items[e->module.index] : (module_facts){0};
    // A module that only one side has may be another under a new name. Its functions match by
    // their names, and as a whole it matches only if both are the program.
    bool is_renamed = e->module.index && facts.sides != BOTH;
    uint32_t number = tine_numbering_get(numbers, is_renamed ? UINT64_MAX : e->module.index, 0);
    for (size_t i = 0; i < grouping->count; i++) {
        enum rule rule = m->rules[i];
        if (rule == AS_FUNCTION && !e->is_named && (is_renamed || facts.is_rebuilt))
            e->texts[i] = "[Unnamed code]"; // Its address means nothing in the other build.
        else if (rule == AS_FUNCTION || rule == AS_STACK)
            e->texts[i] = tine_without_clone_suffixes(e->texts[i], &m->comparison->arena);
        uint64_t value = tine_strings_intern(&m->strings, e->texts[i]).index;
        if (rule == AS_MODULE && e->module.index)
            value = is_renamed && facts.is_program ? UINT64_MAX : e->module.index;
        if (rule == AS_PROGRAM) {
            const module_facts *named = value < m->modules.count ? &m->modules.items[value] : NULL;
            value = named && named->is_program && named->sides != BOTH ? UINT64_MAX : value;
        }
        number = tine_numbering_get(numbers, value, number);
    }
    return number;
}

// Lists the CPUs of all runs. Returns the place of each number in that list, for the caller to
// free.
static uint32_t *join_cpus(const matcher *m)
{
    tine_comparison *comparison = m->comparison;
    uint32_t *places = tine_alloc(TINE_CPU_UNKNOWN + 1, sizeof *places);
    for (size_t run = 0; run < comparison->before + comparison->after; run++)
        TINE_EACH (cpu, &m->cpus[run])
            places[*cpu] = 1;
    for (uint32_t cpu = 0; cpu <= TINE_CPU_UNKNOWN; cpu++) {
        if (places[cpu]) {
            places[cpu] = (uint32_t)comparison->cpus.count;
            TINE_PUSH(&comparison->cpus, (uint16_t)cpu);
        }
    }
    return places;
}

static tine_error *join_entries(matcher *m)
{
    tine_comparison *comparison = m->comparison;
    TINE_AUTO_FREE uint32_t *places = join_cpus(m);
    size_t runs = comparison->before + comparison->after;
    size_t width = runs * (1 + comparison->cpus.count);
    TINE_AUTO_NUMBERING numbers = tine_numbering_make(m->strings.texts.count + m->entries.count);
    TINE_AUTO_VEC TINE_VEC(uint32_t) rows = {0}; // By number, one above the index.
    tine_map_reserve(&m->strings.ids, m->entries.count / runs);
    TINE_EACH (e, &m->entries) {
        if (m->entries.items + m->entries.count - e > AHEAD)
            __builtin_prefetch(e[AHEAD].texts[0]);
        uint32_t number = match(m, e, &numbers);
        TINE_EXTEND(&rows, (size_t)number + 1);
        if (!rows.items[number]) {
            tine_error *err = tine_measures_check(comparison->rows.count + 1, width);
            if (err)
                return err;
            TINE_PUSH(&comparison->rows,
                      (tine_compared){
                          .sums = tine_arena_alloc(&comparison->arena, width, sizeof(tine_sum)),
                          .steady_variances =
                              tine_arena_alloc(&comparison->arena, runs, sizeof(double))});
            rows.items[number] = (uint32_t)comparison->rows.count;
        }
        tine_compared *row = &comparison->rows.items[rows.items[number] - 1];
        // The names are those of the latest run.
        *row = (tine_compared){e->texts, e->module_name, e->is_unsampled, row->sums,
                               row->steady_variances};
        row->steady_variances[e->run] += e->steady_variance;
        tine_sum_add(&row->sums[e->run], &e->sum);
        for (size_t i = 0; i < m->cpus[e->run].count; i++)
            tine_sum_add(&row->sums[(1 + places[m->cpus[e->run].items[i]]) * runs + e->run],
                         &e->on_cpus[i]);
    }
    return NULL;
}

tine_error *tine_compare(const tine_comparison_request *request, tine_comparison **out)
{
    size_t runs = request->before + request->after;
    TINE_AUTO(tine_comparison) comparison = TINE_NEW(tine_comparison);
    comparison->before = request->before;
    comparison->after = request->after;
    comparison->wholes = tine_arena_alloc(&comparison->arena, runs, sizeof(tine_sum));
    __attribute__((cleanup(matcher_release))) matcher m = {
        .request = request, .comparison = comparison, .cpus = tine_alloc(runs, sizeof *m.cpus)};
    for (size_t i = 0; i < request->grouping->count; i++)
        m.rules[i] = rule_of(request->grouping->keys[i]);
    tine_error *err = request->queries ? add_open_runs(&m) : NULL;
    for (size_t run = 0; !request->queries && !err && run < runs; run++)
        err = read_run(&m, run);
    if (err)
        return err;
    if (m.runs_without_value == runs)
        return TINE_TAKE(m.unknown_value);
    if (!m.entries.count)
        return tine_error_remedy(tine_error_new(TINE_NOT_FOUND, "no sample passes the filters"),
                                 "widen them, or leave them out");
    if (!(err = join_entries(&m)))
        *out = TINE_TAKE(comparison);
    return err;
}

void tine_comparison_free(tine_comparison *comparison)
{
    if (!comparison)
        return;
    TINE_RELEASE(&comparison->rows);
    TINE_RELEASE(&comparison->cpus);
    tine_arena_release(&comparison->arena);
    free(comparison);
}
