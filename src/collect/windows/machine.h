// What this machine is.
#ifndef TINE_COLLECT_WINDOWS_MACHINE_H
#define TINE_COLLECT_WINDOWS_MACHINE_H

#include "trace/manifest.h"
#include "trace/writer.h"

// For the caller to free.
char *tine_machine_host(void);
void tine_machine_describe(tine_manifest *manifest);
// Numbered through all processor groups in turn.
void tine_machine_record_cpus(tine_writer *writer);

#endif
