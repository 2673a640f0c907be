// A flame graph: the branches of a tree that are wide enough to see, with those of an earlier
// result beside them if there is one.
#include "base/strings.h"
#include "profile/comparison.h"
#include "report/grid.h"
#include "view/job.h"
#include "view/parameters.h"

#define NO_TWIN UINT32_MAX

typedef struct {
    uint32_t branch;
    uint32_t twin; // In the tree of the result before.
    uint32_t first_child, child_count;
    uint64_t start;
} node;

typedef struct {
    tine_view_job *job;
    tine_breakdown *tree;
    tine_breakdown *before; // May be NULL, and then so is this query.
    tine_query *query_before;
    const char *search;

    uint32_t root;
    TINE_VEC(uint32_t) lineage; // The root's branch at each depth.
    double least;               // Narrower nodes are left out.
    TINE_VEC(node) nodes;       // Level by level.
    tine_buffer scratch;
} flame;

static void flame_release(flame *f)
{
    TINE_RELEASE(&f->lineage);
    TINE_RELEASE(&f->nodes);
    TINE_RELEASE(&f->scratch);
}

// Ways to tell that two branches are the same, the surest first.
enum likeness {
    SAME_FULL_NAME,
    SAME_NAME,
    LIKENESSES
};

static uint64_t likeness_of(flame *f, tine_query *query, const tine_branch *branch,
                            enum likeness likeness)
{
    if (!tine_branch_is_function(branch)) {
        const tine_key *key =
            likeness == SAME_NAME ? tine_comparison_key(branch->key) : branch->key;
        return tine_lasting_hash(tine_key_text(key, query, &branch->point, &f->scratch), 0);
    }
    const tine_function *function = tine_query_leaf(query, branch->point.path).function;
    const tine_module *module =
        &tine_query_result(query)->trace->modules.items[function->module.index];
    if (likeness == SAME_NAME && function->is_named)
        return tine_lasting_hash(tine_without_clone_suffixes(function->name, &f->job->arena), 0);
    // The address that stands for unnamed code means nothing in another build.
    uint64_t build = 0;
    for (size_t i = 0; !function->is_named && i < module->build_id.size; i++)
        build = build * 31 + module->build_id.data[i];
    return tine_lasting_hash(function->full_name,
                             tine_lasting_hash(tine_module_name(module), build));
}

// Each child before is the twin of one at most.
static void pair_children(flame *f, node parent)
{
    const tine_branch *twin = &f->before->branches.items[parent.twin];
    TINE_AUTO_FREE bool *is_taken = tine_alloc(twin->child_count, sizeof *is_taken);
    TINE_AUTO_FREE uint32_t *next = tine_alloc(twin->child_count, sizeof *next);
    size_t single = parent.child_count;
    for (enum likeness likeness = 0; single && likeness < LIKENESSES; likeness++) {
        TINE_AUTO_MAP heaviest = {0}; // One above a child, and `next` leads to its namesakes.
        for (uint32_t i = twin->child_count; i-- > 0;) {
            if (is_taken[i])
                continue;
            const tine_branch *child = &f->before->branches.items[twin->first_child + i];
            uint64_t key = likeness_of(f, f->query_before, child, likeness);
            next[i] = tine_map_get(&heaviest, key, 0);
            tine_map_set(&heaviest, key, 0, i + 1);
        }
        for (uint32_t i = 0; i < parent.child_count; i++) {
            node *child = &f->nodes.items[parent.first_child + i];
            if (child->twin != NO_TWIN)
                continue;
            uint64_t key = likeness_of(f, f->job->report.query,
                                       &f->tree->branches.items[child->branch], likeness);
            uint32_t found = tine_map_get(&heaviest, key, 0);
            if (!found)
                continue;
            child->twin = twin->first_child + found - 1;
            is_taken[found - 1] = true;
            single--;
            if (next[found - 1])
                tine_map_set(&heaviest, key, 0, next[found - 1]);
            else
                tine_map_remove(&heaviest, key, 0);
        }
    }
}

static void add_children(flame *f, size_t index)
{
    node parent = f->nodes.items[index];
    const tine_branch *branches = f->tree->branches.items, *branch = &branches[parent.branch];
    parent.first_child = (uint32_t)f->nodes.count;
    if (branch->depth + 1 < f->lineage.count) {
        TINE_PUSH(&f->nodes, (node){.branch = f->lineage.items[branch->depth + 1], NO_TWIN});
    } else {
        uint64_t start = parent.start;
        for (uint32_t at = branch->first_child;
             at < branch->first_child + branch->child_count && branches[at].weight &&
             (double)branches[at].weight >= f->least;
             start += branches[at++].weight)
            TINE_PUSH(&f->nodes, (node){.branch = at, NO_TWIN, .start = start});
    }
    parent.child_count = (uint32_t)f->nodes.count - parent.first_child;
    f->nodes.items[index] = parent;
    if (f->before && parent.twin != NO_TWIN)
        pair_children(f, parent);
}

static tine_error *grow(flame *f)
{
    const tine_branch *root = &f->tree->branches.items[f->root];
    f->least = (double)root->weight * tine_view_value(f->job->request, "min-share").number / 100;
    TINE_EXTEND(&f->lineage, root->depth + 1);
    for (uint32_t at = f->root; at; at = f->tree->branches.items[at].parent)
        f->lineage.items[f->tree->branches.items[at].depth] = at;
    TINE_EXTEND(&f->nodes, 1);
    for (size_t first = 0, end = 1; first < end; first = end, end = f->nodes.count) {
        TINE_AUTO_VEC tine_branch_list level = {0};
        TINE_AUTO_VEC tine_branch_list twins = {0};
        for (size_t i = first; i < end; i++) {
            TINE_PUSH(&level, f->nodes.items[i].branch);
            if (f->nodes.items[i].twin != NO_TWIN)
                TINE_PUSH(&twins, f->nodes.items[i].twin);
        }
        tine_error *err = tine_breakdown_split(f->tree, &level);
        if (err || (f->before && (err = tine_breakdown_split(f->before, &twins))))
            return err;
        for (size_t i = first; i < end; i++)
            add_children(f, i);
    }
    return NULL;
}

static tine_error *put_matched(flame *f)
{
    tine_field matched = TINE_EMPTY;
    if (f->search) {
        TINE_AUTO_VEC tine_branch_stacks stacks = {0};
        tine_error *err = tine_breakdown_stacks(f->tree, f->root, &stacks);
        if (err)
            return err;
        TINE_AUTO_FREE bool *holds = tine_search_stacks(f->job->order, f->search);
        uint64_t weight = 0;
        TINE_EACH (stack, &stacks)
            weight += holds[stack->stack] ? stack->weight : 0;
        matched = tine_grid_weight(f->job->report.result, f->tree->plan.lead, weight);
    }
    tine_json_pair(&f->job->printer, "matched", matched);
    return NULL;
}

static void put_weight(flame *f, const char *name, uint64_t weight)
{
    tine_json_pair(&f->job->printer, name,
                   tine_grid_weight(f->job->report.result, f->tree->plan.lead, weight));
}

// What its children leave of it. In an inverted graph that is the stacks that end there.
static uint64_t own_weight(const tine_breakdown *tree, uint32_t index)
{
    const tine_branch *branch = &tree->branches.items[index];
    uint64_t weight = branch->weight;
    for (uint32_t i = 0; i < branch->child_count; i++)
        weight -= tree->branches.items[branch->first_child + i].weight;
    return weight;
}

static void put_before(flame *f, const node *each, bool is_unnamed)
{
    if (each->twin == NO_TWIN && is_unnamed) {
        tine_json_pair(&f->job->printer, "before", TINE_UNMEASURED);
        tine_json_pair(&f->job->printer, "self_before", TINE_UNMEASURED);
        return;
    }
    bool is_new = each->twin == NO_TWIN;
    put_weight(f, "before", is_new ? 0 : f->before->branches.items[each->twin].weight);
    put_weight(f, "self_before", is_new ? 0 : own_weight(f->before, each->twin));
}

// Returns whether it is code that has no name to be matched by.
static bool put_name(flame *f, const tine_branch *branch)
{
    tine_printer *printer = &f->job->printer;
    tine_query *query = f->job->report.query;
    tine_site site = tine_query_leaf(query, branch->point.path);
    bool is_function = tine_branch_is_function(branch);
    bool is_code = is_function && site.kind != TINE_SITE_MARKER;
    const tine_module *module =
        &f->job->report.result->trace->modules.items[site.function->module.index];
    const char *name = tine_branch_name(query, branch, &f->scratch);
    tine_json_pair(printer, "name", TINE_TEXT(name));
    tine_json_flag(printer, "is_match",
                   f->search && is_function && tine_text_holds(name, f->search));
    tine_json_pair(printer, "module", is_code ? TINE_TEXT(tine_module_name(module)) : TINE_EMPTY);
    tine_json_flag(printer, "is_system", is_code && tine_module_is_system(module));
    return is_code && !site.function->is_named;
}

static void put_nodes(flame *f)
{
    typedef struct {
        uint32_t node;
        bool is_unmatchable; // It is below unnamed code that has no twin.
    } visit;
    tine_printer *printer = &f->job->printer;
    TINE_AUTO_VEC TINE_VEC(visit) pending = {0};
    TINE_EXTEND(&pending, 1);
    tine_json_member(printer, "nodes");
    tine_json_open(printer, '[');
    while (pending.count) {
        visit next = pending.items[--pending.count];
        const node *each = &f->nodes.items[next.node];
        const tine_branch *branch = &f->tree->branches.items[each->branch];
        tine_json_open(printer, '{');
        tine_put_branch(f->job, branch);
        tine_json_pair(printer, "depth", TINE_ID(branch->depth));
        next.is_unmatchable |= put_name(f, branch) && each->twin == NO_TWIN;
        put_weight(f, "start", each->start);
        put_weight(f, "total", branch->weight);
        put_weight(f, "self", own_weight(f->tree, each->branch));
        if (f->before)
            put_before(f, each, next.is_unmatchable);
        tine_json_close(printer, '}');
        for (uint32_t i = each->child_count; i-- > 0;)
            TINE_PUSH(&pending, (visit){each->first_child + i, next.is_unmatchable});
    }
    tine_json_close(printer, ']');
}

static tine_error *open_tree(flame *f, tine_viewer *viewer, tine_stack_order *order,
                             tine_breakdown **out)
{
    const char *name = tine_job_integer(f->job, "invert") ? "bottom-up" : "top-down";
    tine_breakdown_plan plan;
    tine_kept_tree *kept = NULL;
    tine_error *err = tine_view_plan(f->job, name, order, &plan);
    if (!err && !(err = tine_viewer_tree(viewer, &plan, &kept)))
        *out = kept->breakdown;
    return err;
}

static tine_error *open_before(flame *f)
{
    tine_view_job *job = f->job;
    tine_viewer *viewer = job->request->before;
    const tine_result *before = tine_viewer_result(viewer), *after = job->report.result;
    tine_stack_order *order = NULL;
    tine_error *err = tine_view_select_before(job, &order);
    if (err || (err = open_tree(f, viewer, order, &f->before)))
        return err;
    f->query_before = order->query;
    const char *first = tine_grid_event_title(before, f->before->plan.lead, &job->arena);
    const char *second = tine_grid_event_title(after, f->tree->plan.lead, &job->arena);
    if (strcmp(first, second) == 0)
        return NULL;
    return tine_error_remedy(tine_error_new(TINE_USAGE, "%s measures %s, and %s %s", before->dir,
                                            first, after->dir, second),
                             "compare results that were collected in the same way");
}

static tine_error *write_flame(tine_view_job *job)
{
    __attribute__((cleanup(flame_release))) flame f = {job, .search = tine_job_text(job, "search")};
    tine_error *err = open_tree(&f, job->viewer, job->order, &f.tree);
    if (err || (job->request->before && (err = open_before(&f))) ||
        (err = tine_view_find_branch(job, f.tree, "root", &f.root)) || (err = grow(&f)) ||
        (err = put_matched(&f)))
        return err;
    tine_report_explain_empty(&job->report, f.tree->branches.items->has_children);
    tine_put_metric(job, f.tree->plan.lead);
    tine_json_pair(&job->printer, "root", TINE_TEXT(f.root ? tine_job_text(job, "root") : "0-0"));
    put_weight(&f, "whole", f.tree->branches.items->weight);
    if (f.before)
        put_weight(&f, "whole_before", f.before->branches.items->weight);
    put_nodes(&f);
    return NULL;
}

static const tine_parameter parameters[] = {
    TINE_TAKES_FLAG("invert"), TINE_TAKES_TEXT("group-by"),
    TINE_TAKES_TEXT("metric"), TINE_TAKES_TEXT("root"),
    TINE_TAKES_TEXT("search"), TINE_TAKES_NUMBER("min-share", "0.05", 100),
    TINE_TAKES_TEXT("before"), {0},
};

const tine_view tine_view_flame = {"flame", {parameters}, true, .write = write_flame};
