// What a kernel session leaves behind, whether tine ends or is killed: Windows keeps both the
// session and the sampling intervals until it restarts.
#ifndef TINE_COLLECT_ETW_WINDOWS_LEFTOVERS_H
#define TINE_COLLECT_ETW_WINDOWS_LEFTOVERS_H

#include "base/os/windows/api.h"

#include <evntrace.h>

#define TINE_ETW_SESSION L"tine profiler"

enum {
    TINE_ETW_MOST_SOURCES = 3
};

typedef struct {
    bool has_session;
    TRACE_PROFILE_INTERVAL intervals[TINE_ETW_MOST_SOURCES]; // As they were; 0 if left alone.
} tine_etw_leftovers;

typedef struct {
    EVENT_TRACE_PROPERTIES head;
    wchar_t name[1024], file[1024];
} tine_etw_properties;

// Zeroes `out`, and fills in what every call wants.
void tine_etw_properties_start(tine_etw_properties *out);

// Turns on or off the privilege that sampling needs. False if this process does not hold it.
bool tine_etw_use_privilege(bool is_on);

// Leaves `leftovers` zeroed. `last` gets the session's final counts, or zeros.
void tine_etw_clear_up(tine_etw_leftovers *leftovers, tine_etw_properties *last);

#endif
