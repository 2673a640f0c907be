// Named values in levels, with tables and advice among them: what a summary is made of.
#ifndef TINE_REPORT_OUTLINE_H
#define TINE_REPORT_OUTLINE_H

#include "analysis/findings.h"
#include "report/sheet.h"

// With a `table`, that; with `advice`, that; with an empty `value`, a heading; else a value.
typedef struct {
    unsigned level;
    // Its name in JSON, where each heading of level 0 with one is an object that holds what
    // follows. What has none is left out of JSON.
    const char *id;
    const char *title;
    tine_field value;
    const char *remark; // Follows the value where people read it. May be NULL.
    bool is_minor;      // Left out where people read it, unless run as vtune.
    const tine_sheet *table;
    const tine_finding *advice;
} tine_outline_item;

// It borrows all that its items point to.
typedef TINE_VEC(tine_outline_item) tine_outline;

// Writes it in the request's format.
tine_error *tine_outline_write(const tine_outline *outline, const tine_report_job *job);

#endif
