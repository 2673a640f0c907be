// Learns from an MPI launcher or from Slurm that this process is one rank of a job.
#ifndef TINE_COLLECT_LAUNCHER_H
#define TINE_COLLECT_LAUNCHER_H

#include "trace/ranks.h"

// Reads the environment. Sets *is_rank, and if that is true, *out.
tine_error *tine_launcher_read(bool *is_rank, tine_rank_seat *out);

#endif
