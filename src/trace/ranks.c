#include "trace/ranks.h"

#include "base/os/file.h"
#include "base/text.h"
#include "trace/result_dir.h"

#include <inttypes.h>

#define RANKS TINE_RANKS_FOLDER
#define DRAFT_PREFIX RANKS "."
#define JOB_FILE "job.txt"
#define ENDED RANKS "/ended"
#define MERGING RANKS "/merging"

char *tine_ranks_folder(const char *dir, uint32_t number)
{
    return tine_format("%s/" RANKS "/%" PRIu32, dir, number);
}

// Empty if `dir` holds no ranks. The caller frees it.
static char *read_job(const char *dir)
{
    enum {
        JOB_LIMIT = 256
    };
    TINE_AUTO_FREE char *path = tine_path_join(dir, RANKS "/" JOB_FILE);
    tine_buffer text = {0};
    tine_error_free(tine_file_read(path, JOB_LIMIT, &text));
    return tine_buffer_finish(&text);
}

bool tine_ranks_are_in(const char *dir)
{
    TINE_AUTO_FREE char *job = read_job(dir);
    return *job;
}

static bool holds_only_drafts(const char *dir)
{
    TINE_AUTO_TEXT_LIST names = {0};
    TINE_AUTO(tine_error) err = tine_folder_list(dir, &names);
    TINE_EACH (name, &names)
        if (!tine_text_starts_with(*name, DRAFT_PREFIX))
            return false;
    return !err;
}

// A folder cannot be renamed over one that has files, so the first rank wins, and the others never
// see the folder without its job.
static tine_error *found(const char *dir, const char *job, uint32_t number)
{
    TINE_AUTO_FREE char *draft = tine_format("%s/" DRAFT_PREFIX "%" PRIu32, dir, number);
    TINE_AUTO_FREE char *file = tine_path_join(draft, JOB_FILE);
    TINE_AUTO_FREE char *ranks = tine_path_join(dir, RANKS);
    tine_error *err = tine_folder_create(draft);
    if (err)
        return err;
    err = tine_file_replace(file, (tine_bytes){(const uint8_t *)job, strlen(job)});
    if (err || rename(draft, ranks) != 0)
        tine_error_free(tine_folder_remove(draft));
    return err;
}

// TINE_EXISTS if `dir` belongs to something else.
static tine_error *take_seat(const char *dir, const tine_rank_seat *seat)
{
    TINE_AUTO_FREE char *job = tine_format("%" PRIu32 " %08" PRIx32 "\n", seat->count, seat->job);
    TINE_AUTO(tine_error) absent = tine_folder_create(dir);
    if (absent && absent->code != TINE_EXISTS)
        return TINE_TAKE(absent);
    tine_error *err = holds_only_drafts(dir) ? found(dir, job, seat->number) : NULL;
    if (err)
        return err;
    TINE_AUTO_FREE char *owner = read_job(dir);
    if (strcmp(owner, job) != 0)
        return tine_error_new(TINE_EXISTS, "%s is taken", dir);
    TINE_AUTO_FREE char *own = tine_ranks_folder(dir, seat->number);
    return tine_folder_create(own);
}

tine_error *tine_ranks_join(const char *pattern, const char *suffix, const tine_rank_seat *seat,
                            char **out)
{
    // A faster rank may have made this job's result, and other jobs theirs since. A job that has no
    // name can be told from an earlier one only by being the newest.
    enum {
        JOBS_AT_ONCE = 256
    };
    long newest = tine_result_dir_highest(pattern),
         oldest = newest - (seat->job ? JOBS_AT_ONCE : 0);
    for (long counter = TINE_MAX(oldest, 0);; counter++) {
        TINE_AUTO_FREE char *dir = tine_result_dir_name(pattern, counter, suffix);
        TINE_AUTO_FREE char *next = tine_result_dir_name(pattern, counter + 1, suffix);
        bool has_counter = strcmp(dir, next) != 0;
        if (has_counter && counter <= newest &&
            (counter < newest ? !tine_ranks_are_in(dir)
                              : tine_file_examine(dir).kind == TINE_FILE_MISSING))
            continue; // That number belongs to another kind of result.
        TINE_AUTO(tine_error) err = take_seat(dir, seat);
        if (!err) {
            *out = TINE_TAKE(dir);
            return NULL;
        }
        if (err->code != TINE_EXISTS)
            return tine_error_remedy(tine_error_context(TINE_TAKE(err), "no place for the result"),
                                     "name a directory that every rank can write with -r DIR");
        if (!has_counter)
            return tine_error_remedy(
                tine_error_new(TINE_EXISTS, "%s already exists, and a result is never overwritten",
                               dir),
                "give another name with -r DIR, leave -r out for the next free name, or remove it");
    }
}

bool tine_ranks_leave(const char *dir, const tine_rank_seat *seat)
{
    TINE_AUTO_FREE char *ended = tine_path_join(dir, ENDED);
    TINE_AUTO_FREE char *own = tine_format("%s/%" PRIu32, ended, seat->number);
    TINE_AUTO_FREE char *merging = tine_path_join(dir, MERGING);
    TINE_AUTO_TEXT_LIST names = {0};
    TINE_AUTO(tine_error) err = tine_folder_create(own);
    if (!err)
        err = tine_folder_list(ended, &names);
    if (err || names.count != seat->count)
        return false;
    err = tine_folder_create(merging);
    return !err;
}

static int by_number(const void *left, const void *right)
{
    return TINE_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

uint32_t tine_ranks_list(const char *dir, tine_rank_numbers *to)
{
    TINE_AUTO_FREE char *folder = tine_path_join(dir, RANKS);
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error_free(tine_folder_list(folder, &names));
    uint64_t number;
    TINE_EACH (name, &names)
        if (tine_text_to_integer(*name, &number) && number < TINE_RANK_LIMIT &&
            (**name != '0' || !(*name)[1]))
            TINE_PUSH(to, (uint32_t)number);
    TINE_SORT(to, by_number);
    TINE_AUTO_FREE char *job = read_job(dir);
    job[strspn(job, "0123456789")] = '\0';
    return tine_text_to_integer(job, &number) && number <= TINE_RANK_LIMIT ? (uint32_t)number : 0;
}
