// Writes the traces of argv[2] ranks into the job argv[1], with argv[3] samples each. Their 2,000
// stacks are the same, at 500 places in the binary argv[4], as in a program of which every rank
// runs one copy.
#include "base/os/file.h"
#include "trace/job.h"
#include "trace/ranks.h"

enum {
    FRAMES = 500,
    STACKS = 2000,
    CPUS = 50,
    PERIOD = 1000000
};

static uint32_t scatter(uint32_t number, uint32_t limit)
{
    return (uint32_t)((uint64_t)(number * 2654435761u) * limit >> 32);
}

static tine_error *write_rank(const char *folder, uint32_t rank, uint32_t count, const char *binary)
{
    TINE_AUTO(tine_writer) writer = NULL;
    tine_error *err = tine_writer_create(folder, &writer);
    if (err)
        return err;
    tine_file_info file = tine_file_examine(binary);
    tine_module_id module = tine_writer_module(
        writer, &(tine_module){TINE_MODULE_FILE, TINE_ARCH_X86_64, binary, .file_size = file.size,
                               .modified = file.modified});
    tine_stack_id stacks[STACKS] = {0};
    for (uint32_t i = 1; i < STACKS; i++) {
        tine_frame frame = {file.size / 32 + 512 * (uint64_t)scatter(i, FRAMES), module,
                            TINE_FRAME_EXACT};
        stacks[i] = tine_writer_callee(writer, stacks[i / 2], tine_writer_frame(writer, frame));
    }
    tine_process_id process = tine_writer_process(writer, &(tine_process){rank + 1, .name = "app"});
    tine_sample sample = {
        .weight = PERIOD,
        .cpu = rank % CPUS,
        .thread = tine_writer_thread(writer, &(tine_thread){rank + 1, process, "app"}),
        .event =
            tine_writer_event(writer, &(tine_event){"cpu-clock", TINE_UNIT_NANOSECONDS, PERIOD}),
    };
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pick = scatter(rank * count + i, STACKS - 1);
        sample.time += PERIOD;
        sample.stack = stacks[1 + pick * pick / STACKS];
        tine_writer_sample(writer, &sample);
    }
    tine_writer_totals(writer,
                       &(tine_totals){.elapsed = sample.time, .ending = TINE_ENDING_EXITED});
    return tine_writer_flush(writer);
}

int main(int argc, char **argv)
{
    uint32_t ranks = argc == 5 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        TINE_AUTO_FREE char *dir = NULL;
        TINE_AUTO_FREE char *folder = tine_ranks_folder(argv[1], rank);
        if (tine_ranks_join(argv[1], "", &(tine_rank_seat){rank, .count = ranks}, &dir) ||
            write_rank(folder, rank, (uint32_t)strtoul(argv[3], NULL, 10), argv[4]))
            return 1;
    }
    return !ranks;
}
