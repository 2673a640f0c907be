// Showing other people's text safely, and reading the words that users type.
#ifndef TINE_BASE_TEXT_H
#define TINE_BASE_TEXT_H

#include "base/buffer.h"

// Appends `text` as valid UTF-8 that no terminal acts on. Bytes that are not UTF-8, control
// characters and the characters that reorder or split a line become \xNN, byte by byte.
void tine_text_escape(tine_buffer *to, const char *text);
// The same, for the caller to free.
char *tine_text_escaped(const char *text);

// Appends `word`, quoted if a POSIX shell would otherwise change or split it.
void tine_text_quote(tine_buffer *to, const char *word);
// The same, for the caller to free.
char *tine_text_quoted(const char *word);

// Appends two lower-case digits for each byte.
void tine_text_hex(tine_buffer *to, tine_bytes bytes);

bool tine_text_starts_with(const char *text, const char *prefix);
bool tine_text_ends_with(const char *text, const char *suffix);

// What follows the last / or \ of `path`. Borrowed.
const char *tine_text_base_name(const char *path);

// These accept the whole of `text` or nothing. Neither takes a sign; a number is finite.
bool tine_text_to_integer(const char *text, uint64_t *out);
bool tine_text_to_number(const char *text, double *out);

#endif
