// Lists of CPUs, as users and the kernel write them: "2-8,10".
#ifndef TINE_COLLECT_CPU_LIST_H
#define TINE_COLLECT_CPU_LIST_H

#include "base/error.h"
#include "base/vec.h"

// Sorted, without repeats.
typedef TINE_VEC(uint32_t) tine_cpu_list;

// `out` starts empty, and stays so after an error.
tine_error *tine_cpu_list_parse(const char *text, tine_cpu_list *out);
bool tine_cpu_list_has(const tine_cpu_list *cpus, uint32_t cpu);

#endif
