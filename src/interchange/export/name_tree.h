// The stacks of one event as a tree of bare names, for formats that have nothing but names.
// Functions that share a name, as in two modules, share a node.
#ifndef TINE_INTERCHANGE_EXPORT_NAME_TREE_H
#define TINE_INTERCHANGE_EXPORT_NAME_TREE_H

#include "base/strings.h"
#include "interchange/export.h"

typedef struct {
    const char *name;  // Escaped.
    tine_site_id site; // One of the frames that it stands for; none for the root and for a group.
    uint32_t depth;
    uint64_t self, total;
} tine_name_node;

typedef struct {
    // The root is first. Each node is followed by all that is below it, children in order of name.
    TINE_VEC(tine_name_node) nodes;
    tine_strings names;
} tine_name_tree;

// The job's grouping makes the top levels. `separator` in a name becomes ':', unless it is 0.
void tine_name_tree_build(const tine_export_job *job, char separator, tine_name_tree *out);

void tine_name_tree_release(tine_name_tree *tree);
#define TINE_AUTO_NAME_TREE __attribute__((cleanup(tine_name_tree_release))) tine_name_tree

// In whole microseconds for a time, else as it is.
uint64_t tine_name_tree_weight(const tine_export_job *job, uint64_t weight);

#endif
