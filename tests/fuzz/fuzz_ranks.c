// The input is tried as a launcher's variables, and as the one chunk of each of two ranks.
#include "fuzz/fuzz.h"

#include "base/os/file.h"
#include "collect/launcher.h"
#include "trace/chunk.h"
#include "trace/layout.h"
#include "trace/merge.h"
#include "trace/result_dir.h"

static void read_launcher(char *lines)
{
    static const char *const names[] = {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_NODEID",
                                        "SLURM_STEP_TASKS_PER_NODE"};
    for (size_t i = 0; i < TINE_COUNT(names); i++)
        setenv(names[i], lines ? strsep(&lines, "\n") : "", true);
    bool is_rank = false;
    tine_rank_seat seat = {0};
    tine_error_free(tine_launcher_read(&is_rank, &seat));
    if (seat.number >= (seat.count ? seat.count : TINE_RANK_LIMIT))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tine_codec codec;
    TINE_AUTO_FREE char *text = tine_copy_bytes(data, size);
    read_launcher(text);

    TINE_AUTO_BUFFER chunk = {0};
    tine_chunk_pack(&codec, TINE_TRACE_TAG, 1, (tine_bytes){data, size}, &chunk);
    char dir[] = "/tmp/tine-fuzz-XXXXXX";
    if (!mkdtemp(dir))
        abort();
    for (uint32_t number = 0; number < 2; number++) {
        TINE_AUTO_FREE char *folder = tine_ranks_folder(dir, number);
        TINE_AUTO_FREE char *path = tine_path_join(folder, TINE_TRACE_FILE);
        if (tine_folder_create(folder) || tine_file_replace(path, tine_buffer_bytes(&chunk)))
            abort();
    }
    TINE_AUTO(tine_trace) merged = NULL;
    tine_error_free(tine_merge_read(dir, TINE_TRACE_WHOLE, &merged));
    tine_error_free(tine_folder_remove(dir));
    return 0;
}
