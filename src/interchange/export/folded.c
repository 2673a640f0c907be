#include "interchange/export/common.h"
#include "interchange/export/name_tree.h"

static tine_error *write_folded(const tine_export_job *job)
{
    TINE_AUTO_NAME_TREE tree = {0};
    tine_name_tree_build(job, ';', &tree);
    TINE_AUTO_BUFFER stack = {0};
    TINE_AUTO_BUFFER text = {0};
    TINE_AUTO_FREE size_t *ends =
        tine_alloc(tree.nodes.count, sizeof *ends); // Of `stack`, at each depth.
    uint64_t exact = 0;
    for (size_t i = 1; i < tree.nodes.count; i++) {
        tine_error *err = tine_export_step(job, i, tree.nodes.count);
        if (err)
            return err;
        const tine_name_node *node = &tree.nodes.items[i];
        stack.count = ends[node->depth - 1];
        tine_buffer_puts(&stack, node->depth > 1 ? ";" : "");
        tine_buffer_puts(&stack, node->name);
        ends[node->depth] = stack.count;

        // Rounding the running sum keeps the total right; equal weights would all round one way.
        uint64_t weight =
            tine_name_tree_weight(job, exact + node->self) - tine_name_tree_weight(job, exact);
        exact += node->self;
        if (!weight)
            continue;
        tine_buffer_append(&text, stack.items, stack.count);
        tine_buffer_puts(&text, " ");
        tine_export_decimal(&text, weight, 1);
        tine_buffer_puts(&text, "\n");
        tine_export_flush(job, &text, false);
    }
    tine_export_flush(job, &text, true);
    return NULL;
}

const tine_exporter tine_exporter_folded = {
    .name = "folded",
    .alias = "collapsed",
    .summary = "a line for each stack, as FlameGraph and inferno read",
    .takes_groups = true,
    .write = write_folded,
};
