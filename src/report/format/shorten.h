// Measuring and shortening text for a terminal. All of it is escaped already.
#ifndef TINE_REPORT_FORMAT_SHORTEN_H
#define TINE_REPORT_FORMAT_SHORTEN_H

#include "base/buffer.h"

// In terminal cells, of which an East Asian character takes two and an accent none.
size_t tine_shorten_width(tine_bytes text);
// How many bytes from the start of `text` fit `width` cells.
size_t tine_shorten_prefix(tine_bytes text, size_t width);

// Both leave at most `width` cells, with "..." for each part left out.

// Leaves out the middle.
void tine_shorten_text(tine_buffer *text, size_t width);
// Leaves out template arguments from the innermost on, then parameters, then outer scopes.
void tine_shorten_symbol(tine_buffer *text, size_t width);

#endif
