#include "binary/code/flow.h"

#include "binary/code/x86.h"

enum {
    TABLE_SEARCH = 256, // Instructions, back from a jump, that may load the address of its table.
    EDGES_PER_STEP = 4, // Bounds what forged tables can cost.
};

// Until blocks exist, an edge is between steps.
typedef struct {
    const tine_routine *routine;
    const tine_isa *isa;
    tine_flow_graph *graph;
    TINE_VEC(tine_edge) cases;
    TINE_VEC(uint32_t) blind_jumps; // Computed ones whose table was not found.
    bool *is_leader;
    size_t search_budget;
} builder;

bool tine_routine_at(tine_binary *binary, enum tine_arch arch, uint64_t address, tine_routine *out)
{
    tine_extent extent;
    if (!tine_binary_bounds(binary, address, &extent))
        return false;
    tine_bytes bytes = tine_binary_bytes(binary, extent.start);
    bytes.size = (size_t)TINE_MIN(bytes.size, extent.end - extent.start);
    *out = (tine_routine){arch, {extent.start, bytes}, binary};
    return address - extent.start < bytes.size && bytes.size <= TINE_FUNCTION_LIMIT;
}

const tine_step *tine_flow_graph_step(const tine_flow_graph *graph, uint64_t address)
{
    for (size_t low = 0, high = graph->steps.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const tine_step *step = &graph->steps.items[middle];
        if (address - step->address < step->size)
            return step;
        if (address < step->address)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

static bool index_at(const tine_flow_graph *graph, uint64_t address, uint32_t *out)
{
    const tine_step *step = tine_flow_graph_step(graph, address);
    *out = step ? (uint32_t)(step - graph->steps.items) : 0;
    return step && step->address == address;
}

static void decode(builder *b)
{
    const tine_window *code = &b->routine->bytes;
    for (size_t at = 0; at < code->bytes.size;) {
        tine_step step = {.address = code->address + at, .flow = TINE_FLOW_TRAP};
        tine_instruction next;
        if (b->isa->arch != TINE_ARCH_AARCH64) {
            tine_x86_step(b->routine, &step);
        } else if (b->isa->decode(b->isa, code, step.address, &next)) {
            step = (tine_step){step.address, next.target, 0, (uint8_t)next.size, next.flow};
        } else {
            step.size = (uint8_t)TINE_MIN(code->bytes.size - at, 4);
        }
        TINE_PUSH(&b->graph->steps, step);
        at += step.size;
    }
}

// Entries are addresses, or else distances from the table. It ends at the first that is no
// instruction of this function, or where another table begins.
static bool read_table(builder *b, uint32_t jump, uint64_t table, bool is_relative, uint64_t end)
{
    tine_cursor c = tine_cursor_over(tine_binary_bytes(b->routine->binary, table));
    size_t before = b->cases.count;
    for (uint32_t to; b->cases.count < EDGES_PER_STEP * b->graph->steps.count + 1024;) {
        uint64_t target = is_relative ? table + (uint64_t)(int32_t)tine_cursor_le32(&c)
                                      : tine_cursor_le(&c, b->isa->word_size);
        if (c.failed || c.pos > end - table || !index_at(b->graph, target, &to))
            break;
        TINE_PUSH(&b->cases, (tine_edge){jump, to});
    }
    return b->cases.count > before;
}

typedef struct {
    uint64_t address;
    uint32_t jump;
    bool is_relative;
} jump_table;

static bool find_table(builder *b, uint32_t jump, jump_table *out)
{
    if (!b->routine->binary || b->isa->arch == TINE_ARCH_AARCH64)
        return false;
    for (uint32_t back = 0; back <= TINE_MIN(jump, TABLE_SEARCH) && b->search_budget; back++) {
        b->search_budget--;
        uint64_t table = tine_x86_reference(b->routine, &b->graph->steps.items[jump - back]);
        for (int is_relative = 0; table && is_relative <= 1; is_relative++) {
            if (read_table(b, jump, table, is_relative, table + 8)) {
                b->cases.count = 0;
                *out = (jump_table){table, jump, is_relative};
                return true;
            }
        }
    }
    return false;
}

static int by_address(const void *left, const void *right)
{
    return TINE_ORDER(((const jump_table *)left)->address, ((const jump_table *)right)->address);
}

static void find_cases(builder *b)
{
    TINE_AUTO_VEC TINE_VEC(jump_table) tables = {0};
    b->search_budget = 2 * b->graph->steps.count + TABLE_SEARCH;
    for (uint32_t i = 0; i < b->graph->steps.count; i++) {
        jump_table table;
        if (b->graph->steps.items[i].flow != TINE_FLOW_COMPUTED_JUMP)
            continue;
        if (find_table(b, i, &table))
            TINE_PUSH(&tables, table);
        else
            TINE_PUSH(&b->blind_jumps, i);
    }
    TINE_SORT(&tables, by_address);
    uint64_t end = UINT64_MAX;
    for (size_t i = tables.count; i-- > 0;) {
        const jump_table *table = &tables.items[i];
        if (i + 1 < tables.count && table[1].address != table->address)
            end = table[1].address;
        read_table(b, table->jump, table->address, table->is_relative, end);
    }
}

static bool jumps(const tine_step *step)
{
    return step->flow == TINE_FLOW_BRANCH || step->flow == TINE_FLOW_JUMP;
}

static bool goes_on(const tine_step *step)
{
    return step->flow == TINE_FLOW_NEXT || step->flow == TINE_FLOW_CALL ||
           step->flow == TINE_FLOW_BRANCH;
}

static bool is_padding(const builder *b, const tine_step *step)
{
    const uint8_t *bytes = tine_window_at(&b->routine->bytes, step->address, step->size);
    if (b->isa->arch == TINE_ARCH_AARCH64)
        return step->size == 4 && memcmp(bytes, "\x1f\x20\x03\xd5", 4) == 0;
    return tine_x86_is_padding((tine_bytes){bytes, step->size});
}

static void mark_leaders(builder *b)
{
    const tine_flow_graph *graph = b->graph;
    bool is_dead = false;
    b->is_leader[0] = true;
    TINE_EACH (each, &b->cases)
        b->is_leader[each->to] = true;
    for (uint32_t i = 0, to; i < graph->steps.count; i++) {
        const tine_step *step = &graph->steps.items[i];
        if (jumps(step) && index_at(graph, step->target, &to))
            b->is_leader[to] = true;
        // What follows the padding after a jump is reached some other way.
        bool ends_padding = is_dead && !is_padding(b, step);
        b->is_leader[i] |= ends_padding;
        b->is_leader[i + 1] |= !goes_on(step) || jumps(step);
        is_dead = !goes_on(step) || (is_dead && !ends_padding);
    }
}

static void make_blocks(builder *b)
{
    tine_flow_graph *graph = b->graph;
    for (uint32_t i = 0; i < graph->steps.count; i++) {
        if (b->is_leader[i])
            TINE_PUSH(&graph->blocks, (tine_block){.first = i});
        graph->steps.items[i].block = (uint32_t)graph->blocks.count - 1;
        graph->blocks.items[graph->blocks.count - 1].end = i + 1;
    }
}

static void connect(builder *b, uint32_t from_step, uint32_t to_step, bool *is_reached)
{
    const tine_step *steps = b->graph->steps.items;
    TINE_PUSH(&b->graph->edges, (tine_edge){steps[from_step].block, steps[to_step].block});
    is_reached[steps[to_step].block] = true;
}

static int by_origin(const void *left, const void *right)
{
    const tine_edge *a = left, *b = right;
    return a->from != b->from ? TINE_ORDER(a->from, b->from) : TINE_ORDER(a->to, b->to);
}

static void make_edges(builder *b)
{
    tine_flow_graph *graph = b->graph;
    TINE_AUTO_FREE bool *is_reached = tine_alloc(graph->blocks.count, sizeof *is_reached);
    is_reached[0] = true;
    TINE_EACH (each, &b->cases)
        connect(b, each->from, each->to, is_reached);
    for (uint32_t i = 0, to; i < graph->steps.count; i++)
        if (jumps(&graph->steps.items[i]) && index_at(graph, graph->steps.items[i].target, &to))
            connect(b, i, to, is_reached);
    size_t blind = 0;
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        tine_block block = graph->blocks.items[i];
        if (!is_reached[i] && is_padding(b, &graph->steps.items[block.first]))
            continue;
        // A block that nothing leads to is taken for a case of the nearest switch before it.
        while (blind + 1 < b->blind_jumps.count && b->blind_jumps.items[blind + 1] < block.first)
            blind++;
        if (!is_reached[i] && b->blind_jumps.count)
            connect(b, b->blind_jumps.items[blind], block.first, is_reached);
        if (goes_on(tine_block_last(graph, i)) && block.end < graph->steps.count)
            connect(b, block.end - 1, block.end, is_reached);
    }
    TINE_SORT(&graph->edges, by_origin);
}

void tine_flow_graph_build(const tine_routine *routine, tine_flow_graph *graph)
{
    static const tine_isa *const isas[] = {[TINE_ARCH_X86_64] = &tine_isa_x86_64,
                                           [TINE_ARCH_X86] = &tine_isa_x86,
                                           [TINE_ARCH_AARCH64] = &tine_isa_aarch64};
    size_t size = routine->bytes.bytes.size;
    builder b = {.routine = routine, .isa = isas[routine->arch], .graph = graph};
    if (!b.isa || !size || size > TINE_FUNCTION_LIMIT || routine->bytes.address + size < size)
        return;
    decode(&b);
    find_cases(&b);
    b.is_leader = tine_alloc(graph->steps.count + 1, sizeof *b.is_leader);
    mark_leaders(&b);
    make_blocks(&b);
    make_edges(&b);
    tine_flow_graph_find_loops(graph);
    free(b.is_leader);
    TINE_RELEASE(&b.cases);
    TINE_RELEASE(&b.blind_jumps);
}

void tine_flow_graph_release(tine_flow_graph *graph)
{
    TINE_RELEASE(&graph->steps);
    TINE_RELEASE(&graph->blocks);
    TINE_RELEASE(&graph->edges);
    TINE_RELEASE(&graph->loops);
}
