#include "session/import.h"

#include "base/os/file.h"
#include "trace/result_dir.h"

tine_error *tine_session_import(const tine_import_request *request, const char *pattern,
                                const tine_finalize_options *finalize, tine_import_outcome *outcome)
{
    *outcome = (tine_import_outcome){0};
    TINE_AUTO_FREE char *dir = NULL;
    tine_error *err = tine_finalize_check(finalize);
    if (err || (err = tine_result_dir_create(pattern, "hs", &dir)))
        return err;
    err = tine_import(request, dir, &outcome->samples);
    if (!outcome->samples) {
        tine_error_free(tine_folder_remove(dir)); // It was empty, so all that it holds is ours.
        return err;
    }
    tine_error *unfinalized = tine_finalize(dir, finalize);
    outcome->dir = TINE_TAKE(dir);
    if (!err)
        return unfinalized;
    tine_error_free(unfinalized);
    return err;
}
