#include "profile/query_state.h"

static uint32_t add_cell(tine_query *query, size_t sample, unsigned band)
{
    const tine_samples *samples = &query->trace->samples;
    TINE_PUSH(&query->index->cells, (tine_cell){.stack = samples->stack[sample],
                                                .event = samples->event[sample],
                                                .quality = samples->quality[sample],
                                                .band = (uint8_t)band});
    return (uint32_t)query->index->cells.count;
}

// Nearly every sample of a stack is of the cell of its first, so only the rest are hashed.
static void find_cells(tine_query *query)
{
    typedef struct {
        uint32_t cell; // One above.
        uint32_t traits;
    } first_seen;
    const tine_samples *samples = &query->trace->samples;
    tine_sample_index *index = query->index;
    size_t bands = index->has_bands ? TINE_BANDS : 1;
    TINE_AUTO_FREE first_seen *firsts =
        tine_alloc(query->trace->stacks.count, bands * sizeof *firsts);
    TINE_AUTO_MAP others = {0};
    for (size_t i = 0; i < samples->count; i++) {
        __builtin_prefetch(
            &firsts[samples->stack[TINE_MIN(i + 32, samples->count - 1)].index * bands]);
        unsigned band = index->has_bands ? tine_query_band(query, i) : 0;
        uint64_t place = samples->stack[i].index * bands + band;
        uint32_t traits = (uint32_t)samples->event[i] << 8 | samples->quality[i];
        if (!firsts[place].cell)
            firsts[place] = (first_seen){add_cell(query, i, band), traits};
        uint32_t cell = firsts[place].cell;
        if (firsts[place].traits != traits) {
            cell = tine_map_intern(&others, place, traits, (uint32_t)index->cells.count + 1);
            if (cell > index->cells.count)
                add_cell(query, i, band);
        }
        index->cell_of[i] = cell - 1;
    }
    TINE_EACH (cell, &index->cells)
        cell->path =
            tine_paths_of_stack(query, cell->stack, tine_stack_is_truncated(cell->quality));
}

static void survey_blocks(const tine_samples *samples, tine_sample_index *index)
{
    index->usual_weight = tine_usual_weight(samples);
    for (size_t first = 0; first < samples->count; first += TINE_INDEX_BLOCK) {
        tine_index_block block = {UINT64_MAX, 0, true};
        for (size_t i = first; i < TINE_MIN(first + TINE_INDEX_BLOCK, samples->count); i++) {
            block.earliest = TINE_MIN(block.earliest, samples->time[i]);
            block.latest = TINE_MAX(block.latest, samples->time[i]);
            block.is_even &= samples->weight[i] == index->usual_weight;
        }
        index->blocks[first / TINE_INDEX_BLOCK] = block;
    }
}

void tine_query_index(tine_query *query)
{
    const tine_samples *samples = &query->trace->samples;
    tine_sample_index *index = query->index = TINE_NEW(tine_sample_index);
    index->cell_of = tine_alloc(samples->count, sizeof *index->cell_of);
    index->blocks = tine_alloc(samples->count / TINE_INDEX_BLOCK + 1, sizeof *index->blocks);
    index->has_bands =
        query->result->waits.is_recorded && tine_result_has_utilization(query->result);
    if (index->has_bands)
        tine_query_find_steps(query);
    find_cells(query);
    survey_blocks(samples, index);
}

void tine_sample_index_free(tine_sample_index *index)
{
    if (!index)
        return;
    TINE_RELEASE(&index->cells);
    free(index->cell_of);
    free(index->blocks);
    free(index->sums);
    free(index->summed);
    free(index);
}
