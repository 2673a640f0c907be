#include "session/self_check.h"

#include "base/os/file.h"
#include "trace/result_dir.h"

tine_error *tine_self_check_start_log(tine_self_check *check, const char *folder)
{
    check->log = tine_arena_format(&check->arena, "%s/" TINE_LOG_FILE, folder);
    TINE_AUTO_BUFFER text = {0};
    tine_buffer_puts(&text, "tine " TINE_VERSION " self-check\n");
    TINE_EACH (offer, &check->machine)
        tine_buffer_printf(&text, "%s: %s\n", offer->name, offer->detail);
    return tine_file_replace(check->log, tine_buffer_bytes(&text));
}

void tine_self_check_release(tine_self_check *check)
{
    TINE_RELEASE(&check->machine);
    TINE_RELEASE(&check->analyses);
    tine_arena_release(&check->arena);
}
