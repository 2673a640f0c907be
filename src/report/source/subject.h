// The function that a view is about, and what the two views share.
#ifndef TINE_REPORT_SOURCE_SUBJECT_H
#define TINE_REPORT_SOURCE_SUBJECT_H

#include "profile/symbols_files.h"
#include "report/grid.h"

// One stack that passes through the function.
typedef struct {
    tine_site site;   // The function's own.
    tine_site inner;  // The innermost inlined function at that instruction; else the same.
    uint64_t address; // Inside the instruction; for a caller, inside the call.
    uint32_t outer;   // The nearest hit further out on the stack, counting from 1; else 0.
    uint32_t row;     // For the view to set.
} tine_hit;

typedef struct {
    const tine_report_job *job;
    tine_result_files *files;
    const tine_function *function;
    tine_measures measures;
    tine_sum *whole;
    TINE_VEC(tine_hit) hits;
    // For each hit, one for each measure. Self takes in inlined code, and total adds what is
    // called.
    TINE_VEC(tine_sum) self, total;
} tine_subject;

// Fills the zeroed `subject` for the function `name`. Release it after an error too.
tine_error *tine_subject_find(const tine_report_job *job, const char *name, tine_subject *subject);
void tine_subject_release(tine_subject *subject);
#define TINE_AUTO_SUBJECT __attribute__((cleanup(tine_subject_release))) tine_subject

// Where the function stands in an inline chain; NULL if it is not there.
const tine_binary_frame *tine_subject_in_chain(const tine_subject *subject,
                                               const tine_binary_frame *chain, size_t depth);

// "NAME (FILE:LINE)". Belongs to `arena`.
const char *tine_origin_text(tine_arena *arena, const char *name, const char *file, uint32_t line);

// Rows that hold their own fields, and take their sums from the hits.
typedef struct {
    tine_grid grid;
    size_t field_count;
    TINE_VEC(tine_field) fields;
    tine_sum *self, *total;
} tine_listing;

// Adds a column that shows field number `field` of each row.
void tine_listing_column(tine_listing *listing, const char *title, unsigned flags, size_t field);
// The same after the sums, for a column that text shows only if it `is_telling`.
void tine_listing_detail(tine_listing *listing, const char *title, bool is_telling, size_t field);
// Takes `field_count` fields, whose text must outlive the listing.
void tine_listing_row(tine_listing *listing, const tine_field *fields);
// Adds the columns of the measures, once all rows are there and each hit has its `row`.
void tine_listing_sum(tine_listing *listing, const tine_subject *subject);
void tine_listing_release(tine_listing *listing);
#define TINE_AUTO_LISTING __attribute__((cleanup(tine_listing_release))) tine_listing

tine_error *tine_write_source(tine_subject *subject);
// At least one of the two is true.
tine_error *tine_write_assembly(tine_subject *subject, bool by_block, bool by_address);

#endif
