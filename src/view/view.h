// What the browser shows of a result, as JSON. docs/http-api.md describes each view. A new one is
// one file, and one row in view.c.
#ifndef TINE_VIEW_VIEW_H
#define TINE_VIEW_VIEW_H

#include "base/buffer.h"
#include "base/parameter.h"
#include "base/suggest.h"
#include "profile/result.h"
#include "profile/selection.h"

// A result, with what earlier views worked out. Threads do not share one.
typedef struct tine_viewer tine_viewer;

// `result` must outlive it.
TINE_NEVER_NULL tine_viewer *tine_viewer_new(const tine_result *result);
// Accepts NULL.
void tine_viewer_free(tine_viewer *viewer);
TINE_DEFINE_AUTO(tine_viewer)

// Borrowed folders.
typedef struct {
    tine_choices binaries, sources;
} tine_search_dirs;

typedef struct tine_view tine_view;

// It borrows its text.
typedef struct {
    const tine_view *view;
    const char *report; // For the view "reports".
    TINE_VEC(tine_value) values;
    tine_selection selection;
    tine_viewer *before; // Of the result that the parameter of that name gives.
    tine_search_dirs search;
} tine_view_request;

// Fills a zeroed request for such as "flame" or "reports/hotspots"; "" is the result itself.
tine_error *tine_view_request_start(const char *name, tine_view_request *request);
tine_error *tine_view_request_set(tine_view_request *request, const char *name, const char *text);
// The last value given, or else the default. All zeros if the view has no such parameter.
tine_value tine_view_value(const tine_view_request *request, const char *name);
// Whether the answer is CSV, and not JSON.
bool tine_view_is_csv(const tine_view_request *request);

void tine_view_request_release(tine_view_request *request);
#define TINE_AUTO_VIEW_REQUEST __attribute__((cleanup(tine_view_request_release))) tine_view_request

// Appends the answer, or after an error nothing.
tine_error *tine_view_write(tine_viewer *viewer, const tine_view_request *request, tine_buffer *to);

#endif
