// The columns and rows of a sheet that a request shows, in their order.
#ifndef TINE_REPORT_LAYOUT_H
#define TINE_REPORT_LAYOUT_H

#include "report/sheet.h"

typedef struct {
    const tine_sheet *sheet;
    const tine_report_request *request;
    TINE_VEC(size_t) columns;
    uint32_t *rows; // NULL for the sheet's own order.
    size_t row_count;
} tine_layout;

// Fills a zeroed layout, which borrows both. Fails on a column that the sheet lacks.
tine_error *tine_layout_make(const tine_sheet *sheet, const tine_report_request *request,
                             tine_layout *layout);
void tine_layout_release(tine_layout *layout);
#define TINE_AUTO_LAYOUT __attribute__((cleanup(tine_layout_release))) tine_layout

static inline tine_field tine_sheet_field(const tine_sheet *sheet, size_t row, size_t column,
                                          tine_buffer *scratch)
{
    scratch->count = 0;
    return sheet->get ? sheet->get(sheet, row, column, scratch)
                      : sheet->fields.items[row * sheet->columns.count + column];
}

// In these, `row` and `column` count what is shown.

static inline const tine_column *tine_layout_column(const tine_layout *layout, size_t column)
{
    return &layout->sheet->columns.items[layout->columns.items[column]];
}

static inline tine_field tine_layout_field(const tine_layout *layout, size_t row, size_t column,
                                           tine_buffer *scratch)
{
    return tine_sheet_field(layout->sheet, layout->rows ? layout->rows[row] : row,
                            layout->columns.items[column], scratch);
}

static inline uint32_t tine_layout_depth(const tine_layout *layout, size_t row)
{
    const tine_sheet *sheet = layout->sheet;
    return sheet->depth ? sheet->depth(sheet, layout->rows ? layout->rows[row] : row) : 0;
}

static inline tine_likeness tine_layout_likeness(const tine_layout *layout, size_t row)
{
    const tine_sheet *sheet = layout->sheet;
    return sheet->likeness ? sheet->likeness(sheet, layout->rows ? layout->rows[row] : row)
                           : (tine_likeness){0};
}

static inline uint32_t tine_layout_indent(const tine_layout *layout, size_t row, size_t column)
{
    bool is_indented = tine_layout_column(layout, column)->flags & TINE_COLUMN_INDENTED;
    return is_indented ? tine_layout_depth(layout, row) : 0;
}

#endif
