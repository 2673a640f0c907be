// What the suspend sampler knows of the target's threads, for the channel from agents.
#ifndef TINE_COLLECT_WINDOWS_SUSPEND_H
#define TINE_COLLECT_WINDOWS_SUSPEND_H

#include "collect/windows/backend.h"

// Any thread may call it. Gives the id of a thread, or 0, and sets *process if it knows that.
tine_thread_id tine_suspend_find_thread(tine_sampler *sampler, uint32_t pid, uint32_t tid,
                                        tine_process_id *process);

#endif
