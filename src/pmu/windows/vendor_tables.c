// Windows lets no ordinary program set the counters.
#include "pmu/vendor_tables.h"

bool tine_vendor_tables_encode(const char *name, uint64_t config[3])
{
    (void)name, (void)config;
    return false;
}

void tine_vendor_tables_list(tine_text_list *to)
{
    (void)to;
}
