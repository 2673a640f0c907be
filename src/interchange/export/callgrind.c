// The Callgrind format, by source line. Readers take a function's inclusive cost to be the sum of
// the calls into it, so a call to a function that is already on the stack is given no cost.
#include "base/strings.h"
#include "base/text.h"
#include "interchange/export/common.h"
#include "profile/tree.h"

#include <ctype.h>
#include <inttypes.h>

// A line's own cost, or a call from it.
typedef struct {
    tine_site site;
    tine_site callee; // No function for the line's own cost.
    uint64_t samples;
    size_t costs; // Where they start in the writer's, one for each event.
} entry;

typedef struct {
    const tine_export_job *job;
    TINE_VEC(entry) entries;
    TINE_VEC(uint64_t) costs; // The totals come first.
    tine_map entry_numbers;
    tine_strings objects, files;
    tine_map named_functions;
    tine_buffer text;
} writer;

// Readers show a line in the function's own file.
static uint32_t line_of(const tine_site *site)
{
    return strcmp(site->file, site->function->file) == 0 ? site->line : 0;
}

static entry *entry_for(writer *w, tine_site site, tine_site callee)
{
    uint64_t key = (uint64_t)site.function_index << 32 | line_of(&site);
    uint32_t number = tine_map_intern(&w->entry_numbers, key, callee.function_index,
                                      (uint32_t)w->entries.count + 1);
    if (number > w->entries.count) {
        TINE_PUSH(&w->entries, (entry){.site = site, .callee = callee, .costs = w->costs.count});
        TINE_EXTEND(&w->costs, w->costs.count + w->job->events.count);
    }
    return &w->entries.items[number - 1];
}

// Returns the number of samples.
static uint64_t add_costs(writer *w, size_t costs, const tine_tree *tree, const tine_sum *sums)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < tree->measures.count; i++) {
        size_t column = tine_export_column(w->job, tree->measures.items[i].event);
        if (column < w->job->events.count) {
            w->costs.items[costs + column] += sums[i].weight;
            samples += sums[i].samples;
        }
    }
    return samples;
}

static void gather(writer *w, const tine_tree *tree)
{
    TINE_EXTEND(&w->costs, w->job->events.count);
    add_costs(w, 0, tree, tree->total.items);
    TINE_AUTO_VEC TINE_VEC(tine_site) stack = {0};
    TINE_AUTO_FREE uint32_t *times_on_stack =
        tine_alloc(tine_query_function_count(w->job->query), sizeof(uint32_t));
    // A function can be both outermost and called, as clone is. It needs a call for each.
    static const tine_function everything = {.name = "[all]", .full_name = "[all]", .file = ""};
    tine_site root = {.function = &everything,
                      .function_index = (uint32_t)tine_query_function_count(w->job->query),
                      .file = ""};
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const tine_tree_node *node = &tree->nodes.items[i];
        while (stack.count && stack.count >= node->depth)
            times_on_stack[stack.items[--stack.count].function_index]--;
        tine_site site = tine_query_leaf(w->job->query, node->point.path);
        size_t sums = i * tree->measures.count;
        add_costs(w, entry_for(w, site, (tine_site){0})->costs, tree, tree->self.items + sums);
        entry *call = entry_for(w, stack.count ? stack.items[stack.count - 1] : root, site);
        if (!times_on_stack[site.function_index])
            call->samples += add_costs(w, call->costs, tree, tree->total.items + sums);
        times_on_stack[site.function_index]++;
        TINE_PUSH(&stack, site);
    }
}

static int by_function_and_line(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->site.function_index != b->site.function_index)
        return TINE_ORDER(a->site.function_index, b->site.function_index);
    return a->site.line != b->site.line
               ? TINE_ORDER(a->site.line, b->site.line)
               : TINE_ORDER(a->callee.function_index, b->callee.function_index);
}

// "KEY=(ID) NAME" the first time, and "KEY=(ID)" after.
static void write_name(writer *w, const char *key, uint32_t id, const char *first_name)
{
    tine_buffer_printf(&w->text, "%s=(%" PRIu32 ")%s", key, id, first_name ? " " : "");
    tine_text_escape(&w->text, first_name ? first_name : "");
    tine_buffer_puts(&w->text, "\n");
}

static void write_path(writer *w, const char *key, tine_strings *paths, const char *path)
{
    size_t known = paths->texts.count;
    tine_string_id id = tine_strings_intern(paths, *path ? path : "???");
    write_name(w, key, id.index, id.index > known ? tine_strings_get(paths, id) : NULL);
}

static void write_function(writer *w, const tine_site *site, bool is_callee)
{
    const tine_function *function = site->function;
    write_path(w, is_callee ? "cob" : "ob", &w->objects,
               tine_export_module(w->job, function)->path);
    write_path(w, is_callee ? "cfi" : "fl", &w->files, function->file);
    bool is_named = tine_map_get(&w->named_functions, site->function_index, 0);
    tine_map_set(&w->named_functions, site->function_index, 0, 1);
    write_name(w, is_callee ? "cfn" : "fn", site->function_index, is_named ? NULL : function->name);
}

static void write_costs(writer *w, size_t costs)
{
    for (size_t i = 0; i < w->job->events.count; i++)
        tine_buffer_printf(&w->text, " %" PRIu64, w->costs.items[costs + i]);
    tine_buffer_puts(&w->text, "\n");
}

// The short name of an event must be one word.
static void write_event_name(writer *w, size_t column)
{
    const tine_event *event = tine_export_event(w->job, column);
    if (!isalpha((unsigned char)*event->name))
        tine_buffer_printf(&w->text, "event%zu_", column + 1);
    for (const char *c = event->name; *c; c++)
        TINE_PUSH(&w->text, isalnum((unsigned char)*c) ? (uint8_t)*c : '_');
    tine_buffer_puts(&w->text, event->unit == TINE_UNIT_NANOSECONDS ? "_ns" : "");
}

static void write_head(writer *w)
{
    TINE_AUTO_FREE char *title = tine_export_title(w->job);
    tine_buffer_puts(&w->text,
                     "# callgrind format\nversion: 1\ncreator: tine " TINE_VERSION "\ncmd: ");
    tine_text_escape(&w->text, title);
    tine_buffer_puts(&w->text, "\ndesc: Calls: not counted; the figure is the samples in each\n"
                               "positions: line\nevents:");
    for (size_t i = 0; i < w->job->events.count; i++) {
        tine_buffer_puts(&w->text, " ");
        write_event_name(w, i);
    }
    tine_buffer_puts(&w->text, "\nsummary:");
    write_costs(w, 0);
}

static tine_error *write_entries(writer *w)
{
    for (size_t i = 0; i < w->entries.count; i++) {
        tine_error *err = tine_export_step(w->job, i, w->entries.count);
        if (err)
            return err;
        const entry *each = &w->entries.items[i];
        if (!i || each[-1].site.function != each->site.function) {
            tine_buffer_puts(&w->text, "\n");
            write_function(w, &each->site, false);
        }
        if (each->callee.function) {
            write_function(w, &each->callee, true);
            tine_buffer_printf(&w->text, "calls=%" PRIu64 " 0\n", TINE_MAX(each->samples, 1));
        }
        tine_export_decimal(&w->text, line_of(&each->site), 1);
        write_costs(w, each->costs);
        tine_export_flush(w->job, &w->text, false);
    }
    tine_export_flush(w->job, &w->text, true);
    return NULL;
}

static tine_error *write_callgrind(const tine_export_job *job)
{
    tine_grouping by_line = {.keys = {tine_key_named("function"), tine_key_named("source-line")},
                             .count = 2};
    TINE_AUTO(tine_tree) tree = NULL;
    tine_error *err = tine_query_tree(job->query, &by_line, &tree);
    if (err)
        return err;
    writer w = {.job = job};
    gather(&w, tree);
    TINE_SORT(&w.entries, by_function_and_line);
    write_head(&w);
    err = write_entries(&w);
    TINE_RELEASE(&w.entries);
    TINE_RELEASE(&w.costs);
    TINE_RELEASE(&w.text);
    tine_map_release(&w.entry_numbers);
    tine_map_release(&w.named_functions);
    tine_strings_release(&w.objects);
    tine_strings_release(&w.files);
    return err;
}

const tine_exporter tine_exporter_callgrind = {
    .name = "callgrind",
    .alias = "kcachegrind",
    .summary = "costs by line and by call, for KCachegrind and callgrind_annotate",
    .takes_events = true,
    .write = write_callgrind,
};
