#include "report/source/subject.h"

static tine_field get_field(const tine_grid *grid, const tine_grid_column *column, size_t row,
                            tine_buffer *scratch)
{
    (void)scratch;
    const tine_listing *listing = grid->source;
    return listing->fields.items[row * listing->field_count + column->measure];
}

static tine_grid_row get_row(const tine_grid *grid, size_t row)
{
    const tine_listing *listing = grid->source;
    size_t first = row * grid->measures->count;
    return (tine_grid_row){.self = listing->self + first, .total = listing->total + first};
}

void tine_listing_column(tine_listing *listing, const char *title, unsigned flags, size_t field)
{
    tine_grid_add(&listing->grid, title, flags,
                  (tine_grid_column){.get = get_field, .measure = field});
}

void tine_listing_detail(tine_listing *listing, const char *title, bool is_telling, size_t field)
{
    bool is_text = listing->grid.job->request->format == TINE_FORMAT_TEXT;
    tine_listing_column(listing, title, is_text && !is_telling ? TINE_COLUMN_OPTIONAL : 0, field);
}

void tine_listing_row(tine_listing *listing, const tine_field *fields)
{
    for (size_t i = 0; i < listing->field_count; i++)
        TINE_PUSH(&listing->fields, fields[i]);
    listing->grid.sheet.row_count++;
}

// In a recursion, a row's total must take each sample once.
static bool repeats_outer_hit(const tine_subject *subject, const tine_hit *hit)
{
    for (uint32_t at = hit->outer; at; at = subject->hits.items[at - 1].outer)
        if (subject->hits.items[at - 1].row == hit->row)
            return true;
    return false;
}

static void add_hits(tine_listing *listing, const tine_subject *subject)
{
    size_t width = subject->measures.count, rows = listing->grid.sheet.row_count;
    listing->self = tine_alloc(rows, width * sizeof(tine_sum));
    listing->total = tine_alloc(rows, width * sizeof(tine_sum));
    for (size_t i = 0; i < subject->hits.count; i++) {
        const tine_hit *hit = &subject->hits.items[i];
        const tine_sum *self = &subject->self.items[i * width];
        const tine_sum *total = &subject->total.items[i * width];
        bool repeats = repeats_outer_hit(subject, hit);
        for (size_t m = 0; m < width; m++) {
            tine_sum_add(&listing->self[hit->row * width + m], &self[m]);
            if (!repeats)
                tine_sum_add(&listing->total[hit->row * width + m], &total[m]);
        }
    }
}

void tine_listing_sum(tine_listing *listing, const tine_subject *subject)
{
    tine_grid *grid = &listing->grid;
    add_hits(listing, subject);
    grid->job = subject->job;
    grid->measures = &subject->measures;
    grid->whole = subject->whole;
    grid->row = get_row;
    grid->source = listing;
    tine_grid_add_sums(grid, TINE_GRID_PLAIN, TINE_SHOW_VALUES);
    size_t first_total = grid->sheet.columns.count;
    grid->omits_kinds_of_time = true;
    tine_grid_add_sums(grid, TINE_GRID_TOTAL, TINE_SHOW_VALUES);
    for (size_t i = first_total; i < grid->sheet.columns.count; i++)
        grid->sheet.columns.items[i].flags |= TINE_COLUMN_FOR_TEXT;
    size_t share = grid->sheet.columns.count;
    tine_grid_add_statistics(grid);
    grid->sheet.columns.items[share].flags = TINE_COLUMN_OPTIONAL;
}

void tine_listing_release(tine_listing *listing)
{
    tine_grid_release(&listing->grid);
    TINE_RELEASE(&listing->fields);
    free(listing->self);
    free(listing->total);
}
