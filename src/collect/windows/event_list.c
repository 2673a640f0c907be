#include "collect/event_list.h"

void tine_event_list_fill(bool is_long, tine_event_list *to)
{
    (void)is_long;
    TINE_PUSH(&to->gaps,
              tine_error_remedy(tine_error_new(TINE_UNSUPPORTED, "Windows lets no ordinary program "
                                                                 "count or sample events"),
                                "hotspots and performance-snapshot need none"));
}
