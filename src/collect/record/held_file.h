// Keeps a target's file readable for the whole collection, without getting in the target's way.
#ifndef TINE_COLLECT_RECORD_HELD_FILE_H
#define TINE_COLLECT_RECORD_HELD_FILE_H

#include "base/map.h"

// The ids of the mounts that we see now. The caller releases it.
tine_map tine_held_file_mounts(void);

// A descriptor, or -1. An open file blocks an unmount, and a mount that is not among `mounts` may
// be the target's own, so a file there is copied. With `mounts` NULL nothing is.
int tine_held_file_open(const char *path, const tine_map *mounts);

// False when descriptors are running out, so that a mapping of the file has to do.
bool tine_held_file_may_stay_open(int fd);

#endif
