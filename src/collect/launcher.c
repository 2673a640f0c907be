#include "collect/launcher.h"

#include "base/text.h"

#include <zlib.h>

// Innermost first: mpirun may itself run in a step of Slurm's.
static const struct launcher {
    const char *number, *count, *neighbours;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"PMI_ID", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL},
    {"PMIX_RANK", NULL, NULL},
};

// 0 if it is not set to a number.
static uint64_t number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    uint64_t number;
    return text && tine_text_to_integer(text, &number) ? number : 0;
}

// A batch script, and the shell of salloc, have a task number too, and run alone.
static bool is_slurm_task(void)
{
    const uint64_t first_special_step = 0xfffffff0;
    const char *kind = getenv("ENVIRONMENT");
    if (getenv("SLURM_STEP_ID"))
        return number_in("SLURM_STEP_ID") < first_special_step;
    return getenv("SLURM_PROCID") && !(kind && strcmp(kind, "BATCH") == 0);
}

// From a list such as 4(x3),2: four tasks on each of three nodes, and then two.
static uint64_t slurm_neighbours(void)
{
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    uint64_t node = number_in("SLURM_NODEID");
    for (char *end; list; list = *end == ',' ? end + 1 : NULL) {
        uint64_t tasks = strtoull(list, &end, 10), nodes = 1;
        if (tine_text_starts_with(end, "(x")) {
            nodes = strtoull(end + 2, &end, 10);
            end += *end == ')';
        }
        if (node < nodes)
            return tasks;
        node -= nodes;
    }
    return 0;
}

// Only what is the same for every rank. Hydra's own daemons are steps of Slurm's, and it has no
// name for a job.
static uint32_t hash_job(const struct launcher *launcher)
{
    const char *const slurm[] = {"SLURM_JOB_ID", "SLURM_STEP_ID", NULL};
    const char *const pmix[] = {"PMIX_NAMESPACE", NULL};
    uLong hash = 0;
    for (const char *const *name = *launcher->number == 'S' ? slurm : pmix; *name; name++) {
        const char *text = getenv(*name);
        hash = text ? crc32_z(hash, (const Bytef *)text, strlen(text) + 1) : hash;
    }
    return (uint32_t)hash;
}

tine_error *tine_launcher_read(bool *is_rank, tine_rank_seat *out)
{
    const struct launcher *found = launchers, *end = launchers + TINE_COUNT(launchers);
    while (found < end && (!getenv(found->number) || (*found->number == 'S' && !is_slurm_task())))
        found++;
    *is_rank = found < end;
    if (!*is_rank)
        return NULL;
    uint64_t number, count = number_in(found->count), neighbours = number_in(found->neighbours);
    if (!count && is_slurm_task())
        count = number_in("SLURM_NTASKS");
    if (!neighbours && is_slurm_task())
        neighbours = slurm_neighbours();
    if (!tine_text_to_integer(getenv(found->number), &number) || count > TINE_RANK_LIMIT ||
        number >= (count ? count : TINE_RANK_LIMIT))
        return tine_error_remedy(
            tine_error_new(
                TINE_USAGE, "%s is '%s', which is no rank of a job of %s%llu", found->number,
                getenv(found->number), count && count <= TINE_RANK_LIMIT ? "" : "at most ",
                (unsigned long long)(count && count <= TINE_RANK_LIMIT ? count : TINE_RANK_LIMIT)),
            "if this is not one rank of a job, add -no-trace-mpi");
    *out = (tine_rank_seat){(uint32_t)number, (uint32_t)count,
                            (uint32_t)TINE_MIN(neighbours, TINE_RANK_LIMIT), hash_job(found)};
    return NULL;
}
