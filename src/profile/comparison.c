#include "profile/comparison.h"

#include "base/strings.h"
#include "base/text.h"
#include "profile/table.h"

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
    double steady_variance;
} entry;

typedef struct {
    const tine_comparison_request *request;
    tine_comparison *comparison;
    tine_strings strings;
    TINE_VEC(module_facts) modules; // By the id of the name.
    TINE_VEC(entry) entries;
    tine_error *unknown_value; // Of a filter; it is an error if no run knows it.
    size_t runs_without_value;
} matcher;

static void matcher_release(matcher *m)
{
    tine_strings_release(&m->strings);
    TINE_RELEASE(&m->modules);
    TINE_RELEASE(&m->entries);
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

static void keep_rows(matcher *m, tine_query *query, const tine_table *table, size_t run)
{
    const tine_grouping *grouping = m->request->grouping;
    const tine_trace *trace = tine_query_result(query)->trace;
    tine_arena *arena = &m->comparison->arena;
    TINE_AUTO_BUFFER scratch = {0};
    // An imported file may list its samples by stack, not by time.
    bool is_imported = strcmp(tine_query_result(query)->manifest->collector, "import") == 0;
    TINE_AUTO_FREE double *variances =
        is_imported ? NULL : tine_table_steady_variances(query, grouping, table);
    for (size_t row = 0; row < table->rows.count; row++) {
        const tine_point *point = &table->rows.items[row];
        tine_site site = tine_query_leaf(query, point->path);
        entry kept = {.run = run,
                      .texts = tine_arena_alloc(arena, grouping->count, sizeof *kept.texts),
                      .module_name = "",
                      .is_named = site.kind == TINE_SITE_MARKER || site.function->is_named,
                      .is_unsampled = point->is_unsampled,
                      .sum = *tine_table_sums(table, row),
                      .steady_variance = variances ? variances[row] : INFINITY};
        for (size_t i = 0; i < grouping->count; i++)
            kept.texts[i] =
                tine_arena_copy(arena, tine_key_text(tine_comparison_key(grouping->keys[i]), query,
                                                     point, &scratch));
        if (needs_module(grouping) && site.kind != TINE_SITE_MARKER) {
            const tine_module *module = &trace->modules.items[site.function->module.index];
            kept.module = module_id(m, module);
            kept.module_name = tine_arena_copy(arena, tine_module_name(module));
        }
        if (kept.sum.weight)
            TINE_PUSH(&m->entries, kept);
    }
    m->comparison->wholes[run] = *table->whole;
}

static tine_error *check_event(tine_comparison *comparison, const tine_result *result, size_t run)
{
    if (!result->trace->samples.count)
        return tine_error_remedy(
            tine_error_new(TINE_NOT_FOUND, "%s has no samples to compare", result->dir),
            "its summary says why: tine report summary -r %s", result->dir);
    tine_event event = result->trace->events.items[result->main_event.index];
    bool is_cpu_time = tine_result_is_cpu_time(result, result->main_event);
    if (!run) {
        comparison->event = event;
        comparison->event.name = tine_arena_copy(&comparison->arena, event.name);
        comparison->is_cpu_time = is_cpu_time;
        comparison->is_hardware = tine_result_is_hardware(result, result->main_event);
    }
    if (event.unit == comparison->event.unit &&
        ((is_cpu_time && comparison->is_cpu_time) || !strcmp(event.name, comparison->event.name)))
        return NULL;
    tine_error *err = tine_error_new(TINE_FAILED, "%s measures %s, and the first result %s",
                                     result->dir, event.name, comparison->event.name);
    return tine_error_remedy(err, "compare results that were collected in the same way");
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

static tine_error *read_run(matcher *m, size_t run)
{
    TINE_AUTO(tine_result) result = NULL;
    TINE_AUTO(tine_query) query = NULL;
    TINE_AUTO(tine_table) table = NULL;
    tine_error *err = tine_result_open(m->request->dirs[run], &result);
    if (err)
        return err;
    tine_result_warn(result, m->request->progress);
    if ((err = check_event(m->comparison, result, run)) || (err = open_query(m, result, &query)) ||
        (err = tine_query_table(query, m->request->grouping, &table)))
        return err;
    learn_modules(m, result, run < m->request->before ? BEFORE : AFTER);
    keep_rows(m, query, table, run);
    return NULL;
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
static uint32_t match(matcher *m, entry *e, tine_map *numbers)
{
    const tine_grouping *grouping = m->request->grouping;
    module_facts facts = e->module.index ? m->modules.items[e->module.index] : (module_facts){0};
    // A module that only one side has may be another under a new name. Its functions match by
    // their names, and as a whole it matches only if both are the program.
    bool is_renamed = e->module.index && facts.sides != BOTH;
    uint32_t number = tine_map_intern(numbers, is_renamed ? UINT64_MAX : e->module.index, 0,
                                      (uint32_t)numbers->count + 1);
    for (size_t i = 0; i < grouping->count; i++) {
        const tine_key *key = grouping->keys[i];
        bool is_function = is_key(key, "function") || is_key(key, "function-full");
        if (is_function && !e->is_named && (is_renamed || facts.is_rebuilt))
            e->texts[i] = "[Unnamed code]"; // Its address means nothing in the other build.
        else if (is_function || key->level == TINE_KEY_STACK)
            e->texts[i] = tine_without_clone_suffixes(e->texts[i], &m->comparison->arena);
        uint64_t value = tine_strings_intern(&m->strings, e->texts[i]).index;
        if (is_key(key, "module") && e->module.index)
            value = is_renamed && facts.is_program ? UINT64_MAX : e->module.index;
        if (is_key(key, "process") || is_key(key, "thread") || is_key(key, "thread-name")) {
            const module_facts *named = value < m->modules.count ? &m->modules.items[value] : NULL;
            value = named && named->is_program && named->sides != BOTH ? UINT64_MAX : value;
        }
        number = tine_map_intern(numbers, value, number, (uint32_t)numbers->count + 1);
    }
    return number;
}

static void join_entries(matcher *m)
{
    tine_comparison *comparison = m->comparison;
    TINE_AUTO_MAP numbers = {0};
    TINE_AUTO_MAP rows = {0};
    TINE_EACH (e, &m->entries) {
        uint32_t fresh = (uint32_t)comparison->rows.count + 1;
        uint32_t index = tine_map_intern(&rows, match(m, e, &numbers), 0, fresh);
        TINE_EXTEND(&comparison->rows, index);
        tine_compared *row = &comparison->rows.items[index - 1];
        if (index == fresh) {
            size_t runs = comparison->before + comparison->after;
            row->sums = tine_arena_alloc(&comparison->arena, runs, sizeof(tine_sum));
            row->steady_variances = tine_arena_alloc(&comparison->arena, runs, sizeof(double));
        }
        // The names are those of the latest run.
        *row = (tine_compared){e->texts, e->module_name, e->is_unsampled, row->sums,
                               row->steady_variances};
        row->steady_variances[e->run] += e->steady_variance;
        tine_sum_add(&row->sums[e->run], &e->sum);
    }
}

tine_error *tine_compare(const tine_comparison_request *request, tine_comparison **out)
{
    size_t runs = request->before + request->after;
    TINE_AUTO(tine_comparison) comparison = TINE_NEW(tine_comparison);
    comparison->before = request->before;
    comparison->after = request->after;
    comparison->wholes = tine_arena_alloc(&comparison->arena, runs, sizeof(tine_sum));
    __attribute__((cleanup(matcher_release)))
    matcher m = {.request = request, .comparison = comparison};
    for (size_t run = 0; run < runs; run++) {
        tine_error *err = read_run(&m, run);
        if (err)
            return err;
    }
    if (m.runs_without_value == runs)
        return TINE_TAKE(m.unknown_value);
    if (!m.entries.count)
        return tine_error_remedy(tine_error_new(TINE_NOT_FOUND, "no sample passes the filters"),
                                 "widen them, or leave them out");
    join_entries(&m);
    *out = TINE_TAKE(comparison);
    return NULL;
}

void tine_comparison_free(tine_comparison *comparison)
{
    if (!comparison)
        return;
    TINE_RELEASE(&comparison->rows);
    tine_arena_release(&comparison->arena);
    free(comparison);
}
