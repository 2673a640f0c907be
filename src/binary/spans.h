// Ranges of addresses, which may overlap, each with a value. A zeroed set is empty.
#ifndef TINE_BINARY_SPANS_H
#define TINE_BINARY_SPANS_H

#include "base/vec.h"

typedef struct {
    uint64_t start, end, value;
    size_t outer; // The last span before it that ends later, counting from 1.
} tine_span;

typedef TINE_VEC(tine_span) tine_spans;

// Ignores an empty range.
void tine_spans_add(tine_spans *spans, uint64_t start, uint64_t end, uint64_t value);
// Call this between adding and finding. Of equal ranges only the one with the lowest value stays.
void tine_spans_index(tine_spans *spans);

// The last span that starts at or before `address`, or NULL.
const tine_span *tine_spans_before(const tine_spans *spans, uint64_t address);
// The innermost span that holds `address`, or NULL.
const tine_span *tine_spans_find(const tine_spans *spans, uint64_t address);

#endif
