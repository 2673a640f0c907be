#include "binary/fetched.h"

#include "base/text.h"
#include "binary/download.h"

enum {
    SHORTEST_ID = 8,
    LONGEST_ID = 64
};

char *tine_fetched_path(tine_bytes build_id, enum tine_file_role role)
{
    TINE_AUTO_FREE char *cache = tine_download_cache();
    if (!cache || build_id.size < SHORTEST_ID || build_id.size > LONGEST_ID)
        return NULL;
    TINE_AUTO_BUFFER hex = {0};
    tine_text_hex(&hex, build_id);
    const char *id = tine_buffer_string(&hex);
    return tine_format("%s/tine/fetched/.build-id/%.2s/%s%s", cache, id, id + 2,
                       role == TINE_ROLE_BINARY ? "" : ".debug");
}
