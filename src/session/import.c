#include "session/import.h"

#include "base/os/file.h"
#include "trace/bundle.h"
#include "trace/result_dir.h"
#include "trace/trace.h"

// It has its symbols already.
static tine_error *import_bundle(const tine_import_request *request, const char *pattern,
                                 tine_import_outcome *outcome)
{
    tine_bundle bundle;
    tine_error *err = tine_bundle_parse(request->input, &bundle);
    if (err)
        return tine_error_context(err, "%s", request->name);
    TINE_AUTO_FREE char *dir = NULL;
    TINE_AUTO(tine_trace) trace = NULL;
    if ((err = tine_result_dir_create(pattern, "hs", &dir)))
        return err;
    if ((err = tine_bundle_unpack(&bundle, dir)) ||
        (err = tine_trace_read(dir, TINE_TRACE_WHOLE, &trace))) {
        tine_error_free(tine_folder_remove(dir));
        return err;
    }
    outcome->samples = trace->samples.count;
    outcome->dir = TINE_TAKE(dir);
    return NULL;
}

tine_error *tine_session_import(const tine_import_request *request, const char *pattern,
                                const tine_finalize_options *finalize, tine_import_outcome *outcome)
{
    *outcome = (tine_import_outcome){0};
    if (!request->format && tine_bundle_is_meant(request->name, request->input))
        return import_bundle(request, pattern, outcome);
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
