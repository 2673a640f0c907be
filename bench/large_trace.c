// Writes a trace of argv[2] samples into the result argv[1]: 1,000 threads on 64 busy CPUs, in
// 200,000 stacks that end in 100,000 functions. Any thread may be in any stack, which leaves few
// samples to merge when both are grouped by.
#include "trace/writer.h"

enum {
    PROCESSES = 4,
    THREADS = 1000,
    CPUS = 64,
    MODULES = 20,
    FUNCTIONS = 100000,
    STACKS = 200000,
    DEEPEST = 18,
    PERIOD = 1000000,
    SLICE = 8, // Samples of one thread in a row.
};

typedef struct {
    tine_frame_id frames[DEEPEST]; // Outermost first.
    uint32_t depth;
    tine_stack_id id;
} stack;

static uint32_t below(uint32_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((state >> 32) * limit >> 32);
}

static void write_code(tine_writer *writer, tine_frame_id *frames)
{
    char name[64], file[32];
    for (unsigned i = 0; i < MODULES; i++) {
        snprintf(name, sizeof name, "/opt/app/lib%u.so", i);
        tine_writer_module(writer, &(tine_module){.kind = TINE_MODULE_NAMED, .path = name});
    }
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        snprintf(name, sizeof name, "app::part_%u::function_%u", i / 50, i);
        snprintf(file, sizeof file, "/src/part_%u.cpp", i / 50);
        tine_frame frame = {.offset = 0x1000 + 64 * i, .module = {1 + i / 50 % MODULES}};
        frames[i] = tine_writer_frame(writer, frame);
        tine_writer_name(writer, &(tine_given_name){frame.module, frame.offset, 1, name, file,
                                                    .line = 1 + i % 50 * 20});
    }
}

// 6 to 18 deep. Each branches off an earlier one, as real stacks do.
static void write_stacks(tine_writer *writer, const tine_frame_id *frames, stack *stacks)
{
    for (uint32_t i = 0; i < STACKS; i++) {
        stack *each = &stacks[i];
        if (i)
            *each = stacks[below(i)];
        uint32_t depth = 6 + below(DEEPEST - 5), kept = depth - 1 - below(3);
        for (each->depth = TINE_MIN(each->depth, kept); each->depth < depth - 1;)
            each->frames[each->depth++] = frames[below(FUNCTIONS)];
        each->frames[each->depth++] = frames[i % FUNCTIONS];
        tine_frame_id leaf_first[DEEPEST];
        for (uint32_t level = 0; level < depth; level++)
            leaf_first[level] = each->frames[depth - 1 - level];
        each->id = tine_writer_stack(writer, leaf_first, depth, NULL);
    }
}

static void write_machine(tine_writer *writer)
{
    char name[32];
    for (uint32_t i = 0; i < CPUS; i++)
        tine_writer_cpu(writer, &(tine_cpu){i, i / 2, i / 32});
    for (uint32_t i = 0; i < PROCESSES; i++) {
        snprintf(name, sizeof name, "service%u", i);
        tine_writer_process(writer, &(tine_process){.pid = 100 + i, .name = name});
    }
    for (uint32_t i = 0; i < THREADS; i++) {
        snprintf(name, sizeof name, "worker%u", i);
        tine_writer_thread(writer, &(tine_thread){1000 + i, {1 + i % PROCESSES}, name});
    }
}

int main(int argc, char **argv)
{
    static tine_frame_id frames[FUNCTIONS];
    static stack stacks[STACKS];
    TINE_AUTO(tine_writer) writer = NULL;
    if (argc != 3 || tine_writer_create(argv[1], &writer))
        return 1;
    tine_sample sample = {
        .weight = PERIOD,
        .event =
            tine_writer_event(writer, &(tine_event){"cpu-clock", TINE_UNIT_NANOSECONDS, PERIOD}),
    };
    write_machine(writer);
    write_code(writer, frames);
    write_stacks(writer, frames, stacks);

    uint64_t count = strtoull(argv[2], NULL, 10);
    uint32_t shift = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (i % (CPUS * SLICE) == 0)
            shift = below(THREADS);
        uint64_t pick = below(STACKS);
        sample.cpu = i % CPUS;
        sample.time = (i / CPUS + 1) * PERIOD;
        sample.thread.index = 1 + (shift + sample.cpu * (THREADS / CPUS)) % THREADS;
        sample.stack = stacks[i < STACKS ? i : pick * pick / STACKS].id;
        tine_writer_sample(writer, &sample);
        if (i % (CPUS * 1000) == 0 && tine_writer_flush(writer))
            return 1;
    }
    tine_writer_totals(writer,
                       &(tine_totals){.elapsed = sample.time, .ending = TINE_ENDING_EXITED});
    return tine_writer_flush(writer) != NULL;
}
