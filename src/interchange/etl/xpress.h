// The plain LZ77 form of Microsoft's Xpress compression ([MS-XCA]), which ETL buffers use.
#ifndef TINE_INTERCHANGE_ETL_XPRESS_H
#define TINE_INTERCHANGE_ETL_XPRESS_H

#include "base/cursor.h"

// Fills `to` with the first `size` unpacked bytes. False if `packed` is damaged or has fewer.
bool tine_xpress_unpack(tine_bytes packed, uint8_t *to, size_t size);

#endif
