// The rows of the vectorization report, which the summary shows too.
#ifndef TINE_REPORT_VECTORIZATION_H
#define TINE_REPORT_VECTORIZATION_H

#include "profile/vectors.h"
#include "report/sheet.h"

const char *tine_width_title(enum tine_width width);
// Whether a result with such code can have that width.
bool tine_width_applies(const tine_vectors *vectors, enum tine_width width);

// Fills the empty `sheet`. With a `limit` it is brief, and has no more rows than that.
void tine_vectorization_fill(tine_sheet *sheet, const tine_result *result,
                             const tine_vectors *vectors, size_t limit);

#endif
