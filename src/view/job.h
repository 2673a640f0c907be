// What the views work from. Nothing outside this folder needs it.
#ifndef TINE_VIEW_JOB_H
#define TINE_VIEW_JOB_H

#include "profile/breakdown.h"
#include "report/format/formats.h"
#include "view/view.h"

typedef struct {
    tine_notice_list heard;
    tine_text_list notices;
    tine_viewer *viewer;
    const tine_view_request *request;
    tine_stack_order *order; // Its query has the request's selection, as has `report.query`.
    tine_report_request report_request;
    tine_report_job report;
    tine_printer printer; // Inside the outermost object.
    tine_arena arena;
} tine_view_job;

struct tine_view {
    const char *name;
    const tine_parameter *parameters[3]; // Tables. The rest are NULL.
    bool selects;                        // It takes the filters and the modes.
    bool ignores_time;                   // But for the range of time.
    bool is_report;                      // It is written by tine_view_report().
    tine_error *(*write)(tine_view_job *job);
};

static inline const char *tine_job_text(const tine_view_job *job, const char *name)
{
    return tine_view_value(job->request, name).text;
}

static inline uint64_t tine_job_integer(const tine_view_job *job, const char *name)
{
    return tine_view_value(job->request, name).integer;
}

// Writes the report `name` of `report_request`. The printer can then add members to it.
tine_error *tine_view_report(tine_view_job *job, const char *name);

// viewer.c

const tine_result *tine_viewer_result(const tine_viewer *viewer);
tine_run_findings *tine_viewer_findings(tine_viewer *viewer);
// Lends an order whose query has `selection` until the next call.
tine_error *tine_viewer_select(tine_viewer *viewer, const tine_selection *selection,
                               tine_progress *progress, tine_stack_order **out);

// A breakdown that is kept for the next request, with the rows that it last showed.
typedef struct {
    tine_breakdown *breakdown;
    char *rows_question; // NULL if there are none.
    tine_branch_list rows;
    TINE_VEC(uint8_t) finds; // For those rows, by branch: an enum tine_find. Empty without one.
} tine_kept_tree;

// Lends the breakdown of the present selection, until the next call of either.
tine_error *tine_viewer_tree(tine_viewer *viewer, const tine_breakdown_plan *plan,
                             tine_kept_tree **out);

// search.c

// For each stack of the order, whether the name of a function on it holds `text`. The caller frees
// it.
bool *tine_search_stacks(const tine_stack_order *order, const char *text);

// What a search of a tree of callees makes of a branch.
enum tine_find {
    TINE_FIND_NOTHING,
    TINE_FIND_MATCHED,   // Its name matches, or that of a branch above it.
    TINE_FIND_BELOW,     // It starts open, to show the match.
    TINE_FIND_FAR_BELOW, // It is one of too many groups to open.
};

// Judges `branches`, which are all of one depth, after their parents. `holds` is from the above.
void tine_search_branches(tine_view_job *job, const bool *holds, const tine_branch_list *branches,
                          tine_kept_tree *kept);

// trees.c

// Lends the order of the result before, whose query then has the job's selection.
tine_error *tine_view_select_before(tine_view_job *job, tine_stack_order **out);
// The event that the parameter "metric" names. Leaves *out alone without one.
tine_error *tine_view_metric(tine_view_job *job, const tine_result *result, tine_event_id *out);
// The tree of the view `name`, with the splits of time that its grid shows.
tine_error *tine_view_grid_tree(tine_view_job *job, const char *name, tine_kept_tree **out);
// Reads the parameters that shape the tree of the view `name`, for a result that `order` is of.
tine_error *tine_view_plan(tine_view_job *job, const char *name, tine_stack_order *order,
                           tine_breakdown_plan *out);
// Finds the branch that the parameter `name` gives the id of; 0 if there is none.
tine_error *tine_view_find_branch(tine_view_job *job, tine_breakdown *tree, const char *name,
                                  uint32_t *out);
// These move *text past an id. False if there is none.
bool tine_hex_read(const char **text, uint64_t *out);
bool tine_branch_id_read(const char **text, uint32_t *depth, uint64_t *id);
// The function that the parameter of that name gives the id of.
tine_error *tine_view_function(tine_view_job *job, tine_path_id *out);
// Raw text, valid until `scratch` or the query is next used.
const char *tine_branch_name(tine_query *query, const tine_branch *branch, tine_buffer *scratch);
bool tine_branch_is_function(const tine_branch *branch);
bool tine_text_holds(const char *text, const char *part);

// These write members.
void tine_put_branch(tine_view_job *job, const tine_branch *branch);
void tine_put_frames(tine_view_job *job, tine_path_id path);
// A filter that keeps what has the point's value of `key`; with NULL, its function anywhere.
void tine_put_filter(tine_view_job *job, const tine_key *key, const tine_point *point);
// `metric` and `unit`.
void tine_put_metric(tine_view_job *job, tine_event_id event);

#endif
