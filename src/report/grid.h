// A sheet whose rows are points of a query, with VTune's columns for keys and measures. Fields are
// worked out as they are written, so a row costs no memory here.
#ifndef TINE_REPORT_GRID_H
#define TINE_REPORT_GRID_H

#include "profile/table.h"
#include "report/sheet.h"

typedef struct {
    tine_point point;             // With the empty path, the row has no keys.
    const tine_sum *self, *total; // One for each measure. NULL counts as zero.
    uint32_t depth;
    bool is_context; // It stands for a thread or the like, so it has no module or function.
} tine_grid_row;

typedef struct tine_grid tine_grid;
typedef struct tine_grid_column tine_grid_column;
typedef tine_field tine_grid_getter(const tine_grid *grid, const tine_grid_column *column,
                                    size_t row, tine_buffer *scratch);

struct tine_grid_column {
    tine_grid_getter *get;
    const tine_key *key;
    size_t measure;
    const void *context; // For `get`.
    bool is_total;
    enum tine_show_as show_as;
    tine_field *of_function; // For a detail of a function: by its index, once worked out.
};

// Fill the fields after `columns`, and `sheet.row_count`; add columns; write `sheet`.
struct tine_grid {
    tine_sheet sheet;
    TINE_VEC(tine_grid_column) columns;

    const tine_report_job *job;
    const tine_measures *measures;
    const tine_sum *whole; // What percentages are of: one for each measure.
    tine_grid_row (*row)(const tine_grid *grid, size_t index);
    const void *source;       // For `row`, and for the report's own getters.
    uint32_t first_detail;    // The columns from this one on follow from a row's function.
    bool omits_kinds_of_time; // No columns for effective, spin and overhead time.
    bool omits_other_events;  // None for any event but the main one.
};

// Borrows `title`.
void tine_grid_add(tine_grid *grid, const char *title, unsigned flags, tine_grid_column column);
// The columns of these keys, which come first.
void tine_grid_add_keys(tine_grid *grid, const tine_grouping *grouping);
// The columns that explain those keys, which come last.
void tine_grid_add_details(tine_grid *grid, const tine_grouping *grouping);

// For a grid that is complete and has many rows of each function: formats its details once.
void tine_grid_share_details(tine_grid *grid);

// `grouping`, with the splits of CPU time that the job will show.
tine_grouping tine_grid_split_time(const tine_report_job *job, const tine_grouping *grouping);

enum tine_grid_sums {
    TINE_GRID_PLAIN, // "CPU Time"
    TINE_GRID_SELF,  // "CPU Time:Self"
    TINE_GRID_TOTAL, // "CPU Time:Total"
};
// A column for each measure. `usual` applies unless the request has -show-as.
void tine_grid_add_sums(tine_grid *grid, enum tine_grid_sums which, enum tine_show_as usual);
// The main measure's share, its 95% interval and its samples, for text and on request.
void tine_grid_add_statistics(tine_grid *grid);
// Gives the sheet the depths of the rows.
void tine_grid_make_tree(tine_grid *grid);

void tine_grid_release(tine_grid *grid);
#define TINE_AUTO_GRID __attribute__((cleanup(tine_grid_release))) tine_grid

// "CPU Time", "Hardware Event Count:cycles", or the event's own name. Belongs to `arena`.
const char *tine_grid_event_title(const tine_result *result, tine_event_id event,
                                  tine_arena *arena);
const char *tine_grid_title(const char *event, bool is_cpu_time, bool is_hardware,
                            tine_arena *arena);
// "cpu_3", or "[Unknown]".
const char *tine_grid_cpu_title(uint16_t cpu, tine_arena *arena);
// A weight of `event`, as seconds or as a count.
tine_field tine_grid_weight(const tine_result *result, tine_event_id event, uint64_t weight);
// The value of `key`, as a number where it is one. Text may be in `scratch`.
tine_field tine_grid_key_field(const tine_key *key, tine_query *query, const tine_point *point,
                               tine_buffer *scratch);
tine_field tine_grid_key_value(const tine_key *key, const char *text);
// The flags of the column of `key`, when it is grouped by and when it explains another.
unsigned tine_grid_key_flags(const tine_key *key, bool is_detail);

// The keys that have columns before the measures, and those after.
void tine_grid_expand(const tine_grouping *grouping, tine_grouping *keys, tine_grouping *details);

static inline bool tine_threshold_is_reached(const tine_report_request *request, uint64_t covered,
                                             uint64_t whole)
{
    double percent = request->cumulative_threshold;
    return percent > 0 && percent < 100 && (double)covered * 100 >= percent * (double)whole;
}
// How many of the table's rows, from the first, make up the request's cumulative threshold.
size_t tine_grid_threshold(const tine_report_request *request, const tine_table *table);

#endif
