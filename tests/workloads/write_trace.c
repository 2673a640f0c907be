// Writes the trace of the result argv[1] from a script on standard input, so that a test knows
// every sample. A line is a letter and its fields. Text is in hexadecimal, after an x.
#include "trace/writer.h"

static uint64_t number(void)
{
    return strtoull(strtok(NULL, " \n"), NULL, 10);
}

static uint32_t small(void)
{
    return (uint32_t)number();
}

static tine_bytes bytes(void)
{
    char *word = strtok(NULL, " \n"), *to = word;
    for (const char *at = word + 1; *at; at += 2)
        *to++ = (char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16);
    *to = '\0';
    return (tine_bytes){(const uint8_t *)word, (size_t)(to - word)};
}

static const char *text(void)
{
    return (const char *)bytes().data;
}

// Each field is a statement of its own, since C does not order the parts of an initializer.
#define READ(record, field, kind) (record).field = kind()

static void write_module(tine_writer *writer)
{
    tine_module module = {0};
    READ(module, kind, small);
    READ(module, path, text);
    READ(module, build_id, bytes);
    tine_writer_module(writer, &module);
}

static void write_binary(tine_writer *writer)
{
    tine_module module = {.kind = TINE_MODULE_FILE};
    READ(module, arch, small);
    READ(module, path, text);
    READ(module, build_id, bytes);
    READ(module, image, bytes);
    tine_writer_module(writer, &module);
}

static void write_frame(tine_writer *writer)
{
    tine_given_name name = {.size = 1};
    READ(name, module.index, small);
    READ(name, offset, number);
    READ(name, name, text);
    READ(name, file, text);
    READ(name, line, small);
    tine_writer_frame(writer, (tine_frame){.offset = name.offset, .module = name.module});
    if (*name.name)
        tine_writer_name(writer, &name);
}

static void write_thread(tine_writer *writer)
{
    tine_thread thread;
    READ(thread, tid, small);
    READ(thread, process.index, small);
    READ(thread, name, text);
    tine_writer_thread(writer, &thread);
}

static void write_process(tine_writer *writer)
{
    tine_process process = {0};
    READ(process, pid, small);
    READ(process, name, text);
    READ(process, container, text);
    tine_writer_process(writer, &process);
}

static void write_event(tine_writer *writer)
{
    tine_event event;
    READ(event, name, text);
    READ(event, unit, small);
    READ(event, period, number);
    tine_writer_event(writer, &event);
}

// `count` samples, each `weight` later than the one before.
static void write_samples(tine_writer *writer)
{
    uint64_t count = number();
    tine_sample sample = {0};
    READ(sample, time, number);
    READ(sample, weight, number);
    READ(sample, thread.index, small);
    READ(sample, event.index, small);
    READ(sample, cpu, small);
    READ(sample, quality, small);
    TINE_AUTO_VEC TINE_VEC(tine_frame_id) frames = {0};
    for (uint64_t depth = number(); depth > 0; depth--)
        TINE_PUSH(&frames, (tine_frame_id){small()});
    sample.stack = tine_writer_stack(writer, frames.items, frames.count, NULL);
    for (; count > 0; count--, sample.time += sample.weight)
        tine_writer_sample(writer, &sample);
}

static void write_cpu(tine_writer *writer)
{
    tine_cpu cpu;
    READ(cpu, number, small);
    READ(cpu, core, small);
    READ(cpu, package, small);
    tine_writer_cpu(writer, &cpu);
}

static void write_loss(tine_writer *writer)
{
    tine_writer_loss(writer, &(tine_loss){.count = number(), .event = {1}});
}

static void write_mark(tine_writer *writer)
{
    tine_mark mark;
    READ(mark, time, number);
    READ(mark, kind, small);
    READ(mark, label, text);
    tine_writer_mark(writer, &mark);
}

static void write_note(tine_writer *writer)
{
    tine_note note;
    READ(note, text, text);
    READ(note, remedy, text);
    tine_writer_note(writer, &note);
}

static void write_totals(tine_writer *writer)
{
    tine_totals totals;
    READ(totals, elapsed, number);
    READ(totals, paused, number);
    READ(totals, user_cpu, number);
    READ(totals, system_cpu, number);
    READ(totals, collector_cpu, number);
    READ(totals, flags, small);
    READ(totals, ending, small);
    READ(totals, status, small);
    tine_writer_totals(writer, &totals);
}

// Says so on standard output, for a test that looks at a live result.
static void flush(tine_writer *writer)
{
    if (tine_writer_flush(writer))
        exit(1);
    puts("flushed");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static void (*const actions[UINT8_MAX + 1])(tine_writer *) = {
        ['m'] = write_module, ['f'] = write_frame,   ['t'] = write_thread, ['p'] = write_process,
        ['e'] = write_event,  ['s'] = write_samples, ['c'] = write_cpu,    ['l'] = write_loss,
        ['k'] = write_mark,   ['n'] = write_note,    ['z'] = write_totals, ['w'] = flush,
        ['b'] = write_binary,
    };
    TINE_AUTO(tine_writer) writer = NULL;
    if (argc != 2 || tine_writer_create(argv[1], &writer))
        return 1;
    TINE_AUTO_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;)
        actions[(uint8_t)*strtok(line, " \n")](writer);
    flush(writer);
    return 0;
}
