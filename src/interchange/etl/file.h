// An .etl file: buffers, each of one CPU's events, in no certain order.
#ifndef TINE_INTERCHANGE_ETL_FILE_H
#define TINE_INTERCHANGE_ETL_FILE_H

#include "base/progress.h"
#include "collect/etw/decoder.h"

// What the first event says of the session.
typedef struct {
    tine_etw_record record; // That event.
    uint64_t frequency;
    uint32_t major, minor, build;
    uint32_t lost_events, lost_buffers;
    uint32_t buffers; // That the file should have; 0 if it need not have them all.
} tine_etl_header;

bool tine_etl_recognizes(tine_bytes input);
tine_error *tine_etl_read_header(tine_bytes input, tine_etl_header *out);

// Hands the events to `decoder` in order of time. After damage it goes on with the buffers that lie
// before it, and then returns TINE_CORRUPT.
tine_error *tine_etl_read_events(tine_bytes input, tine_etw_decoder *decoder,
                                 tine_progress *progress, size_t *buffers);

#endif
