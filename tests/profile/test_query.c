// The query engine against a plain recount of random results, one sample and one frame at a time.
#include "base/strings.h"
#include "profile/tree.h"
#include "support/test.h"
#include "trace/stacks.h"

enum {
    ROUNDS = 40,
    FUNCTIONS = 12,
    FRAMES = 30,
    THREADS = 5,
    CPUS = 4,
    SAMPLES = 400,
    DEEPEST = 8,
    UNSAMPLED = 12345,
    PROGRAM = 1,
    LIBRARY,
    KERNEL,
};

static const char *const names[FUNCTIONS] = {"f0", "f1", "f2", "f3", "f4",  "f5",
                                             "f6", "f7", "f8", "f9", "f10", "f11"};

static uint32_t below(uint64_t *seed, uint32_t limit)
{
    return (uint32_t)(test_random(seed) % TINE_MAX(limit, 1));
}

static uint32_t module_of(uint32_t function)
{
    return function < 6 ? PROGRAM : function < 10 ? LIBRARY : KERNEL;
}

static void add_frame(tine_trace *trace, tine_symbols *symbols, uint64_t *seed)
{
    static const char *const files[] = {"", "/src/a.c", "/src/b.c", "/other/a.c"};
    uint32_t holder = below(seed, FUNCTIONS), count = 1 + below(seed, 3);
    TINE_PUSH(&symbols->frames, (tine_frame_symbols){(uint32_t)symbols->locations.count, count,
                                                     trace->frames.count, 0});
    TINE_PUSH(&trace->frames, (tine_frame){trace->frames.count, {module_of(holder)}, 0});
    while (count-- > 0) {
        uint32_t function = holder;
        while (count && module_of(function = below(seed, FUNCTIONS)) != module_of(holder))
            continue;
        uint32_t line = below(seed, 3);
        TINE_PUSH(&symbols->locations, (tine_location){{function}, line, files[below(seed, 4)]});
    }
}

static void allocate_samples(tine_samples *samples, size_t count)
{
    *samples = (tine_samples){
        .count = count,
        .time = tine_alloc(count, sizeof *samples->time),
        .weight = tine_alloc(count, sizeof *samples->weight),
        .thread = tine_alloc(count, sizeof *samples->thread),
        .stack = tine_alloc(count, sizeof *samples->stack),
        .event = tine_alloc(count, sizeof *samples->event),
        .cpu = tine_alloc(count, sizeof *samples->cpu),
        .quality = tine_alloc(count, sizeof *samples->quality),
    };
}

static void add_samples(tine_trace *trace, uint64_t *seed)
{
    tine_stacks stacks = {0};
    tine_samples *samples = &trace->samples;
    allocate_samples(samples, SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++) {
        for (uint32_t depth = below(seed, DEEPEST + 1), level = 1; level <= depth; level++) {
            tine_frame_id frame = {1 + below(seed, TINE_MIN(3 * level, (uint32_t)FRAMES))};
            samples->stack[i] = tine_stacks_intern(&stacks, samples->stack[i], frame);
        }
        samples->time[i] = below(seed, 1000);
        samples->weight[i] = 1 + below(seed, 1000);
        samples->thread[i].index = below(seed, THREADS + 1);
        samples->event[i] = below(seed, 4) ? 1 : 2;
        samples->cpu[i] = (uint16_t)(below(seed, 9) ? below(seed, CPUS) : TINE_CPU_UNKNOWN);
        samples->quality[i] = below(seed, 5) ? TINE_STACK_EXACT : TINE_STACK_TOO_LARGE;
        trace->totals.user_cpu += samples->event[i] == 1 ? samples->weight[i] : 0;
    }
    TINE_EXTEND(&trace->stacks, 1);
    TINE_EACH (node, &stacks.nodes)
        TINE_PUSH(&trace->stacks, *node);
    tine_stacks_release(&stacks);
}

static tine_result *make_result(uint64_t *seed)
{
    tine_trace *trace = TINE_NEW(tine_trace);
    tine_symbols *symbols = TINE_NEW(tine_symbols);
    TINE_PUSH(&trace->modules, (tine_module){.path = ""});
    TINE_PUSH(&trace->modules, (tine_module){.kind = TINE_MODULE_FILE, .path = "/usr/bin/app"});
    TINE_PUSH(&trace->modules, (tine_module){.kind = TINE_MODULE_FILE, .path = "/lib/libc.so.6"});
    TINE_PUSH(&trace->modules, (tine_module){.kind = TINE_MODULE_KERNEL, .path = "vmlinux"});
    TINE_PUSH(&trace->objects, (tine_wait_object){.name = ""});
    TINE_PUSH(&trace->events, (tine_event){.name = ""});
    TINE_PUSH(&trace->events, (tine_event){.name = "cpu-clock"});
    TINE_PUSH(&trace->events, (tine_event){.name = "cycles", .unit = TINE_UNIT_EVENTS});
    for (uint32_t i = 0; i <= THREADS; i++) {
        TINE_PUSH(&trace->processes, (tine_process){i, {0}, names[i % 2], i % 3 ? "" : "box"});
        TINE_PUSH(&trace->threads, (tine_thread){100 + i, {(i + 1) / 2}, names[i % 3]});
    }
    for (uint32_t i = 0; i < CPUS; i++)
        TINE_PUSH(&trace->cpus, (tine_cpu){i, i % 2, i / 3});
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        TINE_PUSH(&symbols->functions,
                  (tine_function){names[i], names[i], "", {module_of(i)}, i + 1, true});
    for (size_t i = 0; i <= FRAMES; i++)
        add_frame(trace, symbols, seed);
    add_samples(trace, seed);
    trace->totals.system_cpu = UNSAMPLED;
    trace->totals.flags = TINE_TOTALS_HAS_CPU;
    return tine_result_assemble("made", TINE_NEW(tine_manifest), trace, symbols);
}

static tine_selection random_modes(uint64_t *seed)
{
    tine_selection selection = {.call_stack_mode = below(seed, 3), .allows_unknown_values = true};
    selection.hides_inlined = below(seed, 2);
    return selection;
}

// The names that the modes should show for a sample, outermost first.
typedef struct {
    const char *names[3 * DEEPEST + 2];
    size_t count;
} shown;

static shown recount(const tine_result *result, const tine_selection *modes, size_t sample)
{
    const tine_trace *trace = result->trace;
    uint32_t frames[DEEPEST], depth = 0;
    for (tine_stack_id at = trace->samples.stack[sample]; at.index;
         at = trace->stacks.items[at.index].caller)
        frames[depth++] = trace->stacks.items[at.index].frame.index;

    shown s = {{"[truncated]"}, trace->samples.quality[sample] != TINE_STACK_EXACT};
    size_t before = s.count;
    const char *innermost = "[Unknown]";
    for (bool follows_user = false; depth-- > 0;) {
        tine_frame_symbols frame = result->symbols->frames.items[frames[depth]];
        const tine_location *chain = result->symbols->locations.items + frame.first;
        bool is_user = trace->frames.items[frames[depth]].module.index == PROGRAM;
        size_t count = modes->hides_inlined ? 1 : frame.count;
        if (!is_user && modes->call_stack_mode != TINE_CALL_STACK_ALL)
            count = modes->call_stack_mode == TINE_CALL_STACK_USER_PLUS_ONE && follows_user;
        for (size_t i = 1; i <= count; i++)
            s.names[s.count++] = names[chain[frame.count - i].function.index];
        innermost = names[chain[frame.count - 1].function.index];
        follows_user = is_user;
    }
    if (s.count == before)
        s.names[s.count++] = innermost;
    return s;
}

static uint64_t main_weight(const tine_result *result, size_t sample)
{
    return result->trace->samples.event[sample] == 1 ? result->trace->samples.weight[sample] : 0;
}

static tine_table *table_of(tine_query *query, const char *keys)
{
    tine_grouping grouping = {0};
    tine_table *table = NULL;
    assert_ok(tine_grouping_add(&grouping, keys));
    assert_ok(tine_query_table(query, &grouping, &table));
    return table;
}

static uint64_t selected_weight(const tine_result *result, const tine_selection *selection)
{
    TINE_AUTO(tine_query) query = NULL;
    assert_ok(tine_query_open(result, selection, NULL, &query));
    TINE_AUTO(tine_table) table = table_of(query, "event");
    return table->whole->weight;
}

static const tine_key *random_key(uint64_t *seed)
{
    uint32_t count = 0;
    while (tine_keys[count].name)
        count++;
    const tine_key *key = &tine_keys[below(seed, count)];
    return key->details & TINE_BY_OBJECT ? random_key(seed) : key; // Samples have no objects.
}

#define FOR_RANDOM_QUERIES(check)                                 \
    for (uint64_t round = 1; round <= ROUNDS; round++) {          \
        uint64_t seed = round;                                    \
        TINE_AUTO(tine_result) result = make_result(&seed);       \
        tine_selection modes = random_modes(&seed);               \
        TINE_AUTO(tine_query) query = NULL;                       \
        assert_ok(tine_query_open(result, &modes, NULL, &query)); \
        check(&(trial){result, modes, query, seed});              \
    }

typedef struct {
    const tine_result *result;
    tine_selection modes;
    tine_query *query;
    uint64_t seed;
} trial;

static void check_stacks(trial *t)
{
    TINE_AUTO_STRINGS stacks = {0};
    TINE_AUTO_BUFFER text = {0};
    uint64_t expected[SAMPLES + 2] = {0};
    expected[tine_strings_intern(&stacks, "[unsampled]").index] = UNSAMPLED;
    for (size_t i = 0; i < SAMPLES; i++, text.count = 0) {
        shown s = recount(t->result, &t->modes, i);
        for (size_t level = 0; level < s.count; level++)
            tine_buffer_printf(&text, "%s%s", level ? ";" : "", s.names[level]);
        expected[tine_strings_intern(&stacks, tine_buffer_string(&text)).index] +=
            main_weight(t->result, i);
    }
    TINE_AUTO(tine_table) table = table_of(t->query, "callstack");
    assert_int_equal(table->rows.count, stacks.texts.count);
    for (size_t row = 0; row < table->rows.count; row++) {
        const char *stack =
            tine_key_text(tine_key_named("callstack"), t->query, &table->rows.items[row], &text);
        assert_int_equal(tine_table_sums(table, row)->weight,
                         expected[tine_strings_intern(&stacks, stack).index]);
    }
    assert_int_equal(table->rows.count, stacks.texts.count);
}

TEST(each_mode_shows_the_stacks_that_a_recount_gives)
{
    FOR_RANDOM_QUERIES(check_stacks);
}

static void check_groupings(trial *t)
{
    uint64_t whole = t->result->trace->totals.user_cpu + UNSAMPLED;
    tine_grouping grouping = {.splits_by_cpu = true};
    for (int i = 0; i < 5; i++) {
        assert_ok(tine_grouping_add(&grouping, random_key(&t->seed)->name));
        TINE_AUTO(tine_table) table = NULL;
        TINE_AUTO(tine_tree) tree = NULL;
        assert_ok(tine_query_table(t->query, &grouping, &table));
        assert_ok(tine_query_tree(t->query, &grouping, &tree));
        uint64_t weight = 0, samples = 0, previous = UINT64_MAX;
        for (size_t row = 0; row < table->rows.count; row++) {
            const tine_sum *sums = tine_table_sums(table, row);
            uint64_t on_cpus = 0;
            for (size_t measure = 2; measure < table->measures.count; measure++)
                on_cpus += sums[measure].weight;
            assert_int_equal(on_cpus, sums->weight);
            assert_true(sums->weight <= previous);
            weight += previous = sums->weight;
            samples += sums[0].samples + sums[1].samples;
        }
        assert_int_equal(weight, whole);
        assert_int_equal(samples, SAMPLES);
        assert_int_equal(tree->total.items[0].weight, whole);
        for (size_t node = 1; node < tree->nodes.count; node++) {
            const tine_tree_node *nodes = tree->nodes.items;
            assert_true(nodes[node].parent < node &&
                        nodes[node].depth <= nodes[node - 1].depth + 1);
            assert_int_equal(nodes[node].depth, nodes[nodes[node].parent].depth + 1);
        }
    }
}

TEST(every_grouping_sums_to_the_same_total)
{
    FOR_RANDOM_QUERIES(check_groupings);
}

static void check_partitions(trial *t)
{
    uint64_t sampled = t->result->trace->totals.user_cpu;
    TINE_AUTO_BUFFER scratch = {0};
    for (const tine_key *key = tine_keys; key->name; key++) {
        if (key->details & TINE_BY_OBJECT)
            continue;
        tine_point point;
        assert_true(tine_query_sample(t->query, below(&t->seed, SAMPLES), &point));
        const char *value = tine_key_text(key, t->query, &point, &scratch);
        uint64_t both = 0;
        for (int is_negated = 0; is_negated < 2; is_negated++) {
            TINE_AUTO_FREE char *text =
                tine_format("%s%s=%s", key->name, is_negated ? "!" : "", value);
            tine_selection selection = t->modes;
            TINE_PUSH(&selection.filters, text);
            both += selected_weight(t->result, &selection);
            TINE_RELEASE(&selection.filters);
        }
        assert_int_equal(both, sampled + UNSAMPLED);
    }
    tine_selection early = t->modes, late = t->modes;
    early.end = late.begin = 1 + below(&t->seed, 1000);
    assert_int_equal(selected_weight(t->result, &early) + selected_weight(t->result, &late),
                     sampled);
}

TEST(a_filter_and_its_negation_partition_the_total)
{
    FOR_RANDOM_QUERIES(check_partitions);
}

// The weight of the samples whose stack has `callee`, just inside `caller` unless that is NULL.
static uint64_t weight_through(const trial *t, const char *caller, const char *callee)
{
    uint64_t weight = strcmp(callee, "[unsampled]") == 0 ? UNSAMPLED : 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        shown s = recount(t->result, &t->modes, i);
        bool passes = false;
        for (size_t level = caller != NULL; level < s.count; level++)
            passes |=
                !strcmp(s.names[level], callee) && (!caller || !strcmp(s.names[level - 1], caller));
        weight += passes ? main_weight(t->result, i) : 0;
    }
    return weight;
}

static const char *name_of(const trial *t, const tine_graph *graph, size_t row)
{
    return tine_query_leaf(t->query, graph->rows.items[row].path).function->name;
}

static void check_totals(trial *t)
{
    TINE_AUTO(tine_graph) graph = NULL;
    assert_ok(tine_query_graph(t->query, &(tine_grouping){0}, &graph));
    size_t width = graph->measures.count;
    for (size_t row = 0; row < graph->rows.count; row++) {
        uint64_t expected = weight_through(t, NULL, name_of(t, graph, row));
        assert_int_equal(graph->total.items[row * width].weight, expected);

        TINE_AUTO_FREE char *text = tine_format("callstack=%s", name_of(t, graph, row));
        tine_selection selection = t->modes;
        TINE_PUSH(&selection.filters, text);
        assert_int_equal(selected_weight(t->result, &selection), expected);
        TINE_RELEASE(&selection.filters);
    }
    for (size_t i = 0; i < graph->calls.count; i++)
        assert_int_equal(graph->call_total.items[i * width].weight,
                         weight_through(t, name_of(t, graph, graph->calls.items[i].caller),
                                        name_of(t, graph, graph->calls.items[i].callee)));
}

TEST(recursion_counts_once_in_the_total_of_a_function_and_of_a_call)
{
    FOR_RANDOM_QUERIES(check_totals);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mode_shows_the_stacks_that_a_recount_gives),
        cmocka_unit_test(every_grouping_sums_to_the_same_total),
        cmocka_unit_test(a_filter_and_its_negation_partition_the_total),
        cmocka_unit_test(recursion_counts_once_in_the_total_of_a_function_and_of_a_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
