#include "binary/code/loop_table.h"

enum {
    TESTS = 4,
    PROBES = 8,
    LEVELS = 64, // Of inlining, that may lead to a loop.
};

// What places one loop in the source.
typedef struct {
    uint64_t tests[TESTS]; // Branches that decide whether it goes round again.
    size_t test_count;
    uint64_t last_jump; // Back to the header, for a loop that has no test.
    uint64_t probes[PROBES];
    size_t size, passed; // Instructions outside its inner loops.
    uint32_t number;     // In the table; 0 until it is needed there.
} evidence;

typedef struct {
    tine_binary *binary;
    tine_buffer loops, ranges, mixes;
    uint32_t loop_count, last_loop;
    uint64_t last_address, last_mixed;
} maker;

// The outermost frames of an inline chain, outermost first.
typedef struct {
    tine_binary_frame frames[LEVELS];
    size_t depth;
} chain;

static void look_up(tine_binary *binary, uint64_t address, chain *out)
{
    const tine_binary_frame *frames;
    size_t depth = tine_binary_lookup(binary, address, &frames);
    out->depth = TINE_MIN(depth, (size_t)LEVELS);
    for (size_t i = 0; i < out->depth; i++)
        out->frames[i] = frames[depth - 1 - i];
}

// How many levels of the two are the same call of the same function.
static size_t shared_levels(const chain *a, const chain *b)
{
    size_t count = 0;
    while (count < TINE_MIN(a->depth, b->depth) &&
           a->frames[count].function == b->frames[count].function &&
           (!count || a->frames[count - 1].line == b->frames[count - 1].line))
        count++;
    return count;
}

static bool is_in_loop(const tine_flow_graph *graph, uint32_t block, uint32_t loop)
{
    uint32_t at = graph->blocks.items[block].loop;
    for (size_t i = 0; at && at < loop && i < TINE_LOOP_DEPTH_LIMIT; i++)
        at = graph->loops.items[at - 1].outer;
    return at == loop;
}

static void note_edge(const tine_flow_graph *graph, const tine_edge *edge, evidence *all)
{
    const tine_step *last = tine_block_last(graph, edge->from);
    uint32_t entered = graph->blocks.items[edge->to].loop;
    uint32_t left = graph->blocks.items[edge->from].loop;
    evidence *tested = NULL;
    if (entered && graph->loops.items[entered - 1].header == edge->to &&
        is_in_loop(graph, edge->from, entered)) {
        tested = &all[entered - 1];
        tested->last_jump = last->address;
    } else if (left && graph->loops.items[left - 1].header == edge->from &&
               !is_in_loop(graph, edge->to, left)) {
        tested = &all[left - 1];
    }
    // The branch that ends an inner loop may fall straight into the next turn of an outer one.
    if (tested && last->flow == TINE_FLOW_BRANCH && tested->test_count < TESTS &&
        tested == &all[left - 1])
        tested->tests[tested->test_count++] = last->address;
}

static evidence *gather_evidence(const tine_flow_graph *graph)
{
    evidence *all = tine_alloc(graph->loops.count, sizeof *all);
    TINE_EACH (edge, &graph->edges)
        note_edge(graph, edge, all);
    TINE_EACH (block, &graph->blocks)
        if (block->loop)
            all[block->loop - 1].size += block->end - block->first;
    TINE_EACH (block, &graph->blocks) {
        for (uint32_t i = block->first; block->loop && i < block->end; i++) {
            evidence *own = &all[block->loop - 1];
            own->probes[own->passed++ * PROBES / own->size] = graph->steps.items[i].address;
        }
    }
    return all;
}

// A test is often in an iterator that was inlined, and a few instructions of any loop come from
// its caller. So the loop belongs to the innermost call that holds nearly all of it.
static size_t owning_level(tine_binary *binary, const evidence *loop, const chain *test)
{
    size_t votes[LEVELS + 1] = {0}, total = 0;
    for (size_t i = 0; i < PROBES && test->depth > 1; i++) {
        chain probe;
        if (loop->probes[i]) {
            look_up(binary, loop->probes[i], &probe);
            votes[shared_levels(test, &probe)]++;
            total++;
        }
    }
    size_t depth = test->depth;
    for (size_t held = votes[depth]; depth > 1 && held * 4 < total * 3;)
        held += votes[--depth];
    return depth - 1;
}

// Of several tests, the loop's own is the one that comes first in the source.
static tine_source_loop place_loop(tine_binary *binary, const evidence *loop)
{
    tine_source_loop best = {.function = "", .file = ""};
    for (size_t i = 0; i < TINE_MAX(loop->test_count, 1); i++) {
        chain test;
        look_up(binary, loop->test_count ? loop->tests[i] : loop->last_jump, &test);
        size_t level = test.depth ? owning_level(binary, loop, &test) : 0;
        const tine_binary_frame *frame = &test.frames[level];
        if (!test.depth || !frame->line ||
            (best.line && (level != best.level ? level > best.level : frame->line >= best.line)))
            continue;
        bool is_at_home = !level && strcmp(frame->file, frame->function->file) == 0;
        best = (tine_source_loop){.level = (uint32_t)level,
                                  .line = frame->line,
                                  .call = test.frames[0].line,
                                  .function = level ? frame->function->name : "",
                                  .file = is_at_home ? "" : frame->file};
    }
    return best;
}

static void put_loop(maker *m, const tine_source_loop *loop)
{
    tine_buffer_varint(&m->loops, loop->outer ? m->loop_count + 1 - loop->outer : 0);
    tine_buffer_varint(&m->loops, loop->level);
    tine_buffer_varint(&m->loops, loop->line);
    tine_buffer_text(&m->loops, loop->file);
    if (loop->level) {
        tine_buffer_varint(&m->loops, loop->call);
        tine_buffer_text(&m->loops, loop->function);
    }
    if (!loop->line || !loop->call)
        tine_buffer_zigzag(&m->loops, loop->address);
    m->loop_count++;
}

static tine_source_loop get_loop(tine_cursor *c, uint32_t count)
{
    uint32_t back = (uint32_t)tine_cursor_below(c, (uint64_t)count + 1);
    tine_source_loop loop = {.outer = back ? count + 1 - back : 0, .function = ""};
    loop.level = (uint32_t)tine_cursor_below(c, LEVELS);
    loop.line = loop.call = (uint32_t)tine_cursor_varint(c);
    loop.file = tine_cursor_text(c);
    if (loop.level) {
        loop.call = (uint32_t)tine_cursor_varint(c);
        loop.function = tine_cursor_text(c);
    }
    if (!loop.line || !loop.call)
        loop.address = tine_cursor_zigzag(c);
    return loop;
}

// Gives the number in the table of the loop `own` of the graph, adding it after those around it.
static uint32_t add_nest(maker *m, const tine_flow_graph *graph, evidence *all, uint32_t own)
{
    uint32_t nest[TINE_LOOP_DEPTH_LIMIT], outer = 0;
    size_t depth = 0;
    for (; own && !(outer = all[own - 1].number); own = graph->loops.items[own - 1].outer)
        nest[depth++] = own - 1;
    while (depth--) {
        tine_source_loop loop = place_loop(m->binary, &all[nest[depth]]);
        tine_block header = graph->blocks.items[graph->loops.items[nest[depth]].header];
        loop.outer = outer;
        loop.address = graph->steps.items[header.first].address;
        put_loop(m, &loop);
        outer = all[nest[depth]].number = m->loop_count;
    }
    return outer;
}

static void put_range(maker *m, tine_loop_range range)
{
    if (!range.loop)
        return;
    tine_buffer_varint(&m->ranges, range.first - m->last_address);
    tine_buffer_varint(&m->ranges, range.last - range.first);
    tine_buffer_zigzag(&m->ranges, (uint64_t)range.loop - m->last_loop);
    m->last_address = range.last;
    m->last_loop = range.loop;
}

static void put_mix(maker *m, const tine_mix_range *run)
{
    tine_buffer_varint(&m->mixes, run->range.first - m->last_mixed);
    tine_buffer_varint(&m->mixes, run->range.last - run->range.first);
    tine_mix_put(&m->mixes, &run->mix);
    m->last_mixed = run->range.last;
}

static void add_mixes(maker *m, const tine_routine *routine, const tine_flow_graph *graph,
                      const uint64_t *addresses, size_t count)
{
    tine_mix_range run = {0};
    for (size_t i = 0, last_block = SIZE_MAX; i < count; i++) {
        uint32_t block = tine_flow_graph_step(graph, addresses[i])->block;
        tine_mix mix = block == last_block ? run.mix : tine_mix_of_block(routine, graph, block);
        if (memcmp(&mix, &run.mix, sizeof mix) != 0) {
            if (i)
                put_mix(m, &run);
            run = (tine_mix_range){{.first = addresses[i]}, mix};
        }
        run.range.last = addresses[i];
        last_block = block;
    }
    put_mix(m, &run);
}

static void add_routine(maker *m, const tine_routine *routine, const uint64_t *addresses,
                        size_t count)
{
    TINE_AUTO_FLOW_GRAPH graph = {0};
    tine_flow_graph_build(routine, &graph);
    if (graph.steps.count)
        add_mixes(m, routine, &graph, addresses, count);
    if (!graph.loops.count)
        return;
    TINE_AUTO_FREE uint32_t *shown = tine_alloc(graph.loops.count + 1, sizeof *shown);
    for (uint32_t i = (uint32_t)graph.loops.count; i > 0; i--) {
        const tine_loop *loop = &graph.loops.items[i - 1];
        shown[i] = loop->depth > TINE_LOOP_DEPTH_LIMIT ? shown[loop->outer] : i;
    }
    TINE_AUTO_FREE evidence *all = gather_evidence(&graph);
    tine_loop_range range = {0};
    for (size_t i = 0; i < count; i++) {
        const tine_step *step = tine_flow_graph_step(&graph, addresses[i]);
        uint32_t loop = add_nest(m, &graph, all, shown[graph.blocks.items[step->block].loop]);
        if (loop != range.loop) {
            put_range(m, range);
            range = (tine_loop_range){.first = addresses[i], .loop = loop};
        }
        range.last = addresses[i];
    }
    put_range(m, range);
}

typedef struct {
    tine_routine routine;
    size_t first, count; // Of the addresses.
} hit_routine;

void tine_loop_table_make(tine_binary *binary, enum tine_arch arch, const uint64_t *addresses,
                          size_t count, size_t budget, tine_buffer *to)
{
    if (!count || !tine_binary_bytes(binary, addresses[0]).size)
        return;
    TINE_AUTO_VEC TINE_VEC(hit_routine) routines = {0};
    for (size_t i = 0; i < count;) {
        hit_routine hit = {.first = i};
        if (!tine_routine_at(binary, arch, addresses[i++], &hit.routine))
            continue;
        while (i < count && tine_window_at(&hit.routine.bytes, addresses[i], 1))
            i++;
        if (hit.routine.bytes.bytes.size > budget)
            return;
        budget -= hit.routine.bytes.bytes.size;
        hit.count = i - hit.first;
        TINE_PUSH(&routines, hit);
    }
    maker m = {.binary = binary};
    TINE_EACH (hit, &routines)
        add_routine(&m, &hit->routine, addresses + hit->first, hit->count);
    tine_buffer_varint(to, m.loop_count);
    tine_buffer_append(to, m.loops.items, m.loops.count);
    tine_buffer_append(to, m.ranges.items, m.ranges.count);
    // A range of no loop ends the ranges.
    tine_buffer_le(to, 0, 2);
    tine_buffer_zigzag(to, -(uint64_t)m.last_loop);
    tine_buffer_append(to, m.mixes.items, m.mixes.count);
    TINE_RELEASE(&m.mixes);
    TINE_RELEASE(&m.loops);
    TINE_RELEASE(&m.ranges);
}

bool tine_loop_table_read(tine_bytes bytes, tine_loop_table *table)
{
    tine_cursor c = tine_cursor_over(bytes);
    for (uint64_t left = tine_cursor_varint(&c); left && !c.failed; left--)
        TINE_PUSH(&table->loops, get_loop(&c, (uint32_t)table->loops.count));
    for (tine_loop_range range = {0}; tine_cursor_left(&c);) {
        range.first = range.last + tine_cursor_varint(&c);
        range.last = range.first + tine_cursor_varint(&c);
        range.loop += (uint32_t)tine_cursor_zigzag(&c);
        c.failed |= range.loop > table->loops.count;
        if ((table->has_mixes = !range.loop))
            break;
        TINE_PUSH(&table->ranges, range);
    }
    for (tine_mix_range run = {0}; tine_cursor_left(&c);) {
        run.range.first = run.range.last + tine_cursor_varint(&c);
        run.range.last = run.range.first + tine_cursor_varint(&c);
        run.mix = tine_mix_get(&c);
        TINE_PUSH(&table->mixes, run);
    }
    if (c.failed)
        tine_loop_table_release(table);
    return !c.failed;
}

void tine_loop_table_release(tine_loop_table *table)
{
    TINE_RELEASE(&table->loops);
    TINE_RELEASE(&table->ranges);
    TINE_RELEASE(&table->mixes);
    table->has_mixes = false;
}

static int by_range(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const tine_loop_range *range = item;
    return address < range->first ? -1 : address > range->last;
}

uint32_t tine_loop_table_find(const tine_loop_table *table, uint64_t address)
{
    if (!table->ranges.count)
        return 0;
    const tine_loop_range *range =
        bsearch(&address, table->ranges.items, table->ranges.count, sizeof *range, by_range);
    return range ? range->loop : 0;
}

const tine_mix *tine_loop_table_mix(const tine_loop_table *table, uint64_t address)
{
    if (!table->mixes.count)
        return NULL;
    const tine_mix_range *run =
        bsearch(&address, table->mixes.items, table->mixes.count, sizeof *run, by_range);
    return run ? &run->mix : NULL;
}
