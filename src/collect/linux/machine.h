// The machine that a collection runs on.
#ifndef TINE_COLLECT_LINUX_MACHINE_H
#define TINE_COLLECT_LINUX_MACHINE_H

#include "collect/cpu_list.h"
#include "trace/manifest.h"
#include "trace/writer.h"

#if defined(__x86_64__)
#define TINE_MACHINE_ARCH TINE_ARCH_X86_64
#elif defined(__aarch64__)
#define TINE_MACHINE_ARCH TINE_ARCH_AARCH64
#else
#error "tine collects on x86-64 and AArch64"
#endif

// `out` starts empty.
void tine_machine_cpus(tine_cpu_list *out);
void tine_machine_record_cpus(const tine_cpu_list *cpus, tine_writer *writer);
void tine_machine_describe(tine_manifest *manifest);

// Raises this process's limits on descriptors and locked memory as far as they go. A target that
// was forked before keeps its own.
void tine_machine_raise_limits(void);

#endif
