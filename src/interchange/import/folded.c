// A line for each stack: its frames from the outermost in, joined by ';', a space, and a weight.
#include "base/os/clock.h"
#include "base/text.h"
#include "interchange/import/totals.h"

enum {
    SHOWN_BYTES = 40
};

typedef struct {
    const char *event;
    enum tine_unit unit;
    uint64_t scale;
} meaning;

static const meaning meanings[] = {
    [TINE_IMPORT_UNSTATED] = {"cpu-clock", TINE_UNIT_NANOSECONDS, TINE_MICROSECOND},
    [TINE_IMPORT_MICROSECONDS] = {"cpu-clock", TINE_UNIT_NANOSECONDS, TINE_MICROSECOND},
    [TINE_IMPORT_NANOSECONDS] = {"cpu-clock", TINE_UNIT_NANOSECONDS, 1},
    [TINE_IMPORT_MILLISECONDS] = {"cpu-clock", TINE_UNIT_NANOSECONDS, TINE_MILLISECOND},
    [TINE_IMPORT_SAMPLES] = {"samples", TINE_UNIT_EVENTS, 1},
    [TINE_IMPORT_EVENTS] = {"events", TINE_UNIT_EVENTS, 1},
    [TINE_IMPORT_BYTES] = {"bytes", TINE_UNIT_BYTES, 1},
};

// Walks the lines that are neither blank nor comments.
typedef struct {
    tine_bytes input;
    size_t next, breaks;
    size_t offset, number; // Of the present line.
    tine_buffer text;      // It, without the blanks around it.
} line_reader;

static bool is_blank(uint8_t c)
{
    return c == ' ' || c == '\t';
}

static bool next_line(line_reader *r)
{
    const uint8_t *data = r->input.data;
    if (!r->next && r->input.size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0)
        r->next = 3;
    while (r->next < r->input.size) {
        size_t start = r->offset = r->next, end = start;
        while (end < r->input.size && data[end] != '\n' && data[end] != '\r')
            end++;
        r->number = ++r->breaks;
        r->next = end + 1 + (end + 1 < r->input.size && data[end] == '\r' && data[end + 1] == '\n');
        while (start < end && is_blank(data[start]))
            start++;
        while (start < end && is_blank(data[end - 1]))
            end--;
        if (start == end || (data[start] == '#' && (start + 1 == end || is_blank(data[start + 1]))))
            continue;
        r->text.count = 0;
        tine_buffer_append(&r->text, data + start, end - start);
        return true;
    }
    return false;
}

// Ends the stack with a NUL, and returns the last word; NULL if there is only one.
static char *cut_weight(line_reader *r)
{
    char *text = tine_buffer_string(&r->text), *word = text + r->text.count;
    while (word > text && !is_blank((uint8_t)word[-1]))
        word--;
    for (char *gap = word; gap > text && is_blank((uint8_t)gap[-1]);)
        *--gap = '\0';
    return word > text ? word : NULL;
}

static bool recognizes(tine_bytes input)
{
    line_reader lines = {.input = input};
    bool is_text = next_line(&lines);
    TINE_EACH (byte, &lines.text)
        is_text = is_text && *byte >= '\t';
    const char *word = is_text ? cut_weight(&lines) : NULL;
    bool is_folded = word && *word >= '0' && *word <= '9';
    TINE_RELEASE(&lines.text);
    return is_folded;
}

typedef struct {
    tine_totals_reader totals;
    line_reader lines;
    const meaning *meaning;
    tine_event_id event;
    tine_module_id module;
    tine_frame_list frames;
} reader;

// Only a time can have a fraction.
static bool read_weight(const reader *r, const char *word, uint64_t *out)
{
    uint64_t whole;
    double number;
    if (tine_text_to_integer(word, &whole))
        return !__builtin_mul_overflow(whole, r->meaning->scale, out);
    if (!tine_text_to_number(word, &number) || (number *= (double)r->meaning->scale) >= 0x1p63)
        return false;
    *out = (uint64_t)(number + 0.5);
    return r->meaning->unit == TINE_UNIT_NANOSECONDS || (double)*out == number;
}

// Returns the name of the outermost frame.
static const char *read_frames(reader *r, char *stack)
{
    r->frames.count = 0;
    for (char *at = stack + strlen(stack);; at--) {
        if (at > stack && at[-1] != ';')
            continue;
        TINE_PUSH(&r->frames,
                  tine_totals_frame(&r->totals, r->module, *at ? at : "[Unknown]", "", 0));
        if (at == stack || r->frames.count > TINE_IMPORT_DEPTH_LIMIT)
            return at;
        at[-1] = '\0';
    }
}

static tine_error *read_line(reader *r)
{
    line_reader *lines = &r->lines;
    if (memchr(lines->text.items, 0, lines->text.count))
        return tine_import_damage(lines->offset, "line %zu is not text", lines->number);
    const char *word = cut_weight(lines);
    tine_total total = {.event = r->event,
                        .is_cpu_time = r->meaning->unit == TINE_UNIT_NANOSECONDS};
    if (!word || !read_weight(r, word, &total.weight))
        return tine_error_remedy(
            word
                ? tine_import_damage(lines->offset, "line %zu ends with '%.*s', which is no weight",
                                     lines->number, SHOWN_BYTES, word)
                : tine_import_damage(lines->offset, "line %zu has no weight", lines->number),
            "write each line as: main;work;inner 120");
    if (r->totals.job->unit == TINE_IMPORT_SAMPLES)
        total.samples = total.weight;

    const char *outermost = read_frames(r, (char *)lines->text.items);
    if (r->frames.count > TINE_IMPORT_DEPTH_LIMIT)
        return tine_import_damage(lines->offset, "line %zu has over %d frames", lines->number,
                                  TINE_IMPORT_DEPTH_LIMIT);
    tine_total_place place = tine_totals_place(&r->totals, &r->frames, outermost);
    if (!tine_totals_add(&r->totals, &place, &total))
        return tine_import_damage(lines->offset, "by line %zu the weights add up to over 2^63",
                                  lines->number);
    return NULL;
}

static tine_error *read_folded(tine_import_job *job)
{
    reader r = {.totals.job = job, .lines.input = job->input, .meaning = &meanings[job->unit]};
    r.event = tine_writer_event(job->writer, &(tine_event){r.meaning->event, r.meaning->unit, 0});
    r.module = tine_writer_module(job->writer, &(tine_module){.kind = TINE_MODULE_NAMED});
    if (job->unit == TINE_IMPORT_UNSTATED) {
        tine_note note = {"The weights were read as microseconds of CPU time, as tine writes them.",
                          "If they count samples, import again with -unit samples."};
        tine_writer_note(job->writer, &note);
        tine_progress_notice(
            job->progress, "note: reading the weights as microseconds of CPU time, as tine writes "
                           "them; if they count samples, add -unit samples");
    }
    tine_error *err = NULL;
    while (!err && next_line(&r.lines))
        if (!(err =
                  tine_progress_step(job->progress, "importing", r.lines.offset, job->input.size)))
            err = read_line(&r);
    tine_totals_finish(&r.totals);
    TINE_RELEASE(&r.lines.text);
    TINE_RELEASE(&r.frames);
    return err;
}

const tine_importer tine_importer_folded = {
    .name = "folded",
    .summary = "a line for each stack, such as: main;work;inner 120",
    .takes_unit = true,
    .recognizes = recognizes,
    .read = read_folded,
};
