// The result of a parallel job: a folder that holds one ordinary result for each rank. Ranks agree
// through the file system alone, with steps that are atomic on NFS and Lustre too.
#ifndef TINE_TRACE_RANKS_H
#define TINE_TRACE_RANKS_H

#include "base/error.h"
#include "base/vec.h"

#define TINE_RANKS_FOLDER "ranks"

enum {
    TINE_RANK_LIMIT = 1 << 20
};

// What a launcher tells each process that it starts.
typedef struct {
    uint32_t number, count; // `count` is 0 if the launcher does not say.
    uint32_t neighbours;    // The ranks on this host, with this one; 0 if it does not say.
    uint32_t job;           // A hash of whatever names the job.
} tine_rank_seat;

// Finds or makes the result of the job from `pattern`, as in result_dir.h, and an empty folder in
// it for this rank. The caller frees *out, the job's folder.
tine_error *tine_ranks_join(const char *pattern, const char *suffix, const tine_rank_seat *seat,
                            char **out);
// Notes that the rank has ended. True for one rank of the job at most: the last.
bool tine_ranks_leave(const char *dir, const tine_rank_seat *seat);

// The folder of one rank, for the caller to free.
char *tine_ranks_folder(const char *dir, uint32_t number);

bool tine_ranks_are_in(const char *dir);

typedef TINE_VEC(uint32_t) tine_rank_numbers;
// Appends the ranks that have a folder, in order. Gives how many the job has; 0 if unknown.
uint32_t tine_ranks_list(const char *dir, tine_rank_numbers *to);

#endif
