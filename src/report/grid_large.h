// Grids of up to millions of rows.
#ifndef TINE_REPORT_GRID_LARGE_H
#define TINE_REPORT_GRID_LARGE_H

#include "report/grid.h"

// Formats the rows on several threads. The grid shares its details, and its own getters change
// nothing.
static inline tine_error *tine_grid_write_large(tine_grid *grid)
{
    TINE_EACH (column, &grid->columns)
        column->of_function = NULL; // Getters would fill it.
    tine_report_job job = *grid->job;
    job.shares_sheet = true;
    return tine_sheet_write(&grid->sheet, &job);
}

#endif
