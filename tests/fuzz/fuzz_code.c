// The input is tried as the code of a function, and as a stored table of loops.
#include "fuzz/fuzz.h"

#include "binary/code/argument.h"
#include "binary/code/assembly.h"
#include "binary/code/loop_table.h"
#include "binary/code/marks.h"

static void read_code(enum tine_arch arch, tine_bytes bytes)
{
    tine_routine routine = {arch, {0x1000, bytes}, NULL};
    TINE_AUTO_FLOW_GRAPH graph = {0};
    TINE_AUTO(tine_disassembler) disassembler = NULL;
    TINE_AUTO_BUFFER text = {0};
    tine_flow_graph_build(&routine, &graph);
    tine_error_free(tine_disassembler_open(arch, bytes.size & 1, &disassembler));
    size_t covered = 0;
    TINE_EACH (step, &graph.steps) {
        covered += step->size;
        if (disassembler)
            tine_disassemble(disassembler, &routine, step, &text);
    }
    for (uint32_t i = 0; i < graph.loops.count; i++) {
        tine_loop loop = graph.loops.items[i];
        if ((loop.outer && loop.outer <= i + 1) || graph.blocks.items[loop.header].loop != i + 1)
            abort();
    }
    for (uint32_t i = 0; i < graph.blocks.count; i++)
        tine_mix_of_block(&routine, &graph, i);
    if (covered != bytes.size)
        abort();
    TINE_AUTO_MARKER marker = {.arch = arch};
    tine_marker_enter(&marker, &routine);
    tine_marker_spins(&marker, 0x1000 + bytes.size / 2);
    if (graph.steps.count)
        tine_first_argument(&routine, &graph, &graph.steps.items[graph.steps.count - 1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_code(TINE_ARCH_X86_64 + size % 3, (tine_bytes){data, size});
    tine_loop_table table = {0};
    tine_loop_table_read((tine_bytes){data, size}, &table);
    if (tine_loop_table_find(&table, size) > table.loops.count)
        abort();
    tine_loop_table_mix(&table, size);
    tine_loop_table_release(&table);
    return 0;
}
