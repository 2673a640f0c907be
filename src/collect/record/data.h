// Where a process's data lies, and which of it a sample touched.
#ifndef TINE_COLLECT_RECORD_DATA_H
#define TINE_COLLECT_RECORD_DATA_H

#include "collect/record/recorder.h"

// The mappings that /proc last showed of a process.
typedef struct tine_data_map tine_data_map;

// Accepts NULL.
void tine_data_map_free(tine_data_map *map);

// Records a mapping of any kind, if the tasks follow data.
void tine_data_map_one(tine_writer *writer, const tine_task_process *process, uint64_t time,
                       const tine_mapping *mapping);
// Records what is new in the text of a maps file.
void tine_data_map_all(tine_writer *writer, tine_task_process *process, uint64_t time,
                       const char *maps);
// For a collector that is not told of new mappings: whether to read them again for `access`.
bool tine_data_map_is_stale(const tine_task_process *process, const tine_access *access,
                            uint64_t time);

// For the capture that `recorder` has just unwound. Estimates an access that nothing measured, and
// says whether it is in a module or on the stack.
void tine_data_find(tine_recorder *recorder, const tine_capture *capture, tine_access *access);
// Only says whether it is in a module, of the process that `sites` is focused on.
void tine_data_find_module(const tine_sites *sites, tine_access *access);

#endif
