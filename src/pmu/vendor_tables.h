// The vendors' whole tables of events, as libpfm4 has them for the CPUs that it knows.
#ifndef TINE_PMU_VENDOR_TABLES_H
#define TINE_PMU_VENDOR_TABLES_H

#include "base/vec.h"

// False if libpfm4 is not installed, or has no such event in this machine's cores.
bool tine_vendor_tables_encode(const char *name, uint64_t config[3]);

// Appends a name and then its description, for each event.
void tine_vendor_tables_list(tine_text_list *to);

#endif
