// jansson, with other people's text made safe for it.
#ifndef TINE_BASE_JSON_H
#define TINE_BASE_JSON_H

#include "base/text.h"

#include <jansson.h>

// A JSON string of `text` escaped by tine_text_escape(); null for NULL.
static inline json_t *tine_json_text(const char *text)
{
    if (!text)
        return json_null();
    TINE_AUTO_FREE char *escaped = tine_text_escaped(text);
    return json_string(escaped);
}

#endif
