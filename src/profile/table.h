// Weight summed by any chain of keys.
#ifndef TINE_PROFILE_TABLE_H
#define TINE_PROFILE_TABLE_H

#include "base/map.h"
#include "profile/keys.h"

enum tine_measure_part {
    TINE_PART_WHOLE,
    TINE_PART_KIND,
    TINE_PART_BAND,
};

// What one column of sums counts.
typedef struct {
    tine_event_id event;
    bool is_one_cpu;
    uint16_t cpu;
    enum tine_measure_part part;
    unsigned which; // An enum tine_time_kind or an enum tine_band, for such a part.
} tine_measure;

// The main event first, then the other events that have samples, then any split by CPU, by kind and
// by band.
typedef TINE_VEC(tine_measure) tine_measures;

// Where the sum of a point goes in a row.
typedef struct {
    size_t count;
    tine_event_id lead;              // What rows are ranked by.
    uint32_t *of_event, *of_cpu;     // `of_cpu` is NULL without a split.
    uint32_t first_kind, first_band; // 0 without that split.
} tine_measure_index;

// Sums the samples with the details that `grouping` needs, and lays out its measures.
void tine_measures_sum(tine_query *query, const tine_grouping *grouping, tine_buckets *buckets,
                       tine_measures *measures, tine_measure_index *index);
// The two halves of that.
unsigned tine_measures_details(const tine_query *query, const tine_grouping *grouping);
void tine_measures_lay_out(const tine_query *query, const tine_grouping *grouping,
                           tine_measures *measures, tine_measure_index *index);
void tine_measures_add(const tine_measure_index *index, const tine_bucket *bucket, tine_sum *row);
void tine_measure_index_release(tine_measure_index *index);
#define TINE_AUTO_MEASURE_INDEX \
    __attribute__((cleanup(tine_measure_index_release))) tine_measure_index
// Refuses a table whose sums would not fit in memory.
tine_error *tine_measures_check(size_t rows, size_t measures);
static inline void tine_sums_add(tine_sum *to, const tine_sum *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tine_sum_add(&to[i], &more[i]);
}

typedef struct {
    tine_measures measures;
    // One point of each group, from which tine_key_text() gives the group's keys. Heaviest first.
    TINE_VEC(tine_point) rows;
    TINE_VEC(tine_sum) sums; // For each row, one for each measure.
    tine_sum *whole;         // Of all rows, one for each measure.
} tine_table;

// The caller owns *out. Fails only past the limit on sums.
tine_error *tine_query_table(tine_query *query, const tine_grouping *grouping, tine_table **out);

// Equal for points of one group, and never 0 if there is a key. `numbers` starts zeroed.
uint32_t tine_group_number(tine_query *query, const tine_grouping *grouping,
                           const tine_point *point, tine_map *numbers);

// The variance of each row's main weight under steady sampling, for the caller to free. It comes
// from how often successive samples of a thread enter or leave the row: a long stretch in one
// function is measured to within a sample at each end.
double *tine_table_steady_variances(tine_query *query, const tine_grouping *grouping,
                                    const tine_table *table);

// One for each measure.
static inline const tine_sum *tine_table_sums(const tine_table *table, size_t row)
{
    return table->sums.items + row * table->measures.count;
}

// Accepts NULL.
void tine_table_free(tine_table *table);
TINE_DEFINE_AUTO(tine_table)

// A row to be put in order: heaviest first, and among equals by index.
typedef struct {
    uint64_t weight;
    uint32_t index;
} tine_ranked;
void tine_rank(tine_ranked *items, size_t count);

#endif
