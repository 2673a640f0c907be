#include "session/import.h"
#include "base/os/file.h"
#include "base/os/path.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/groups.h"
#include "cli/help.h"
#include "cli/system.h"

#include <errno.h>
#include <inttypes.h>

enum {
    READ_STEP = 1 << 20
};
#define MOST_PIPED_BYTES (UINT64_C(4) << 30)

static const tine_parameter options[] = {
    {.name = "format",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME",
     .help = "read the file as this format, whatever it looks like"},
    // In the order of tine_import_unit.
    {.name = "unit",
     .kind = TINE_PARAMETER_CHOICE,
     .choices =
         TINE_CHOICES("microseconds", "nanoseconds", "milliseconds", "samples", "events", "bytes"),
     .help = "what the weights of folded stacks are (default: microseconds)"},
    {0},
};

static tine_error *explain(const char *subject, tine_buffer *to)
{
    (void)subject;
    tine_buffer_puts(to, "Formats, any of which may be gzipped (a FILE of - is standard input):\n");
    for (const tine_importer *const *format = tine_importers; *format; format++)
        tine_help_entry(to, (*format)->name, (*format)->summary);
    return NULL;
}

static tine_error *read_stream(FILE *stream, const char *name, tine_buffer *to)
{
    tine_system_excuse_interrupt(
        true); // Ctrl-C is how one ends `perf record -o - | tine import -`.
    while (!feof(stream)) {
        if (to->count < MOST_PIPED_BYTES) {
            TINE_RESERVE(to, READ_STEP);
            to->count += fread(to->items + to->count, 1, READ_STEP, stream);
        } else if (getc(stream) != EOF) {
            return tine_error_remedy(tine_error_new(TINE_LIMIT, "%s gives over %d GB", name,
                                                    (int)(MOST_PIPED_BYTES >> 30)),
                                     "save it in a file, and import that");
        }
        if (ferror(stream))
            return tine_error_os(errno, "cannot read %s", name);
    }
    tine_system_excuse_interrupt(false);
    return NULL;
}

// A regular file is mapped, and anything else is read.
static tine_error *load(const char *path, tine_bytes *mapping, tine_buffer *read)
{
    if (strcmp(path, "-") == 0) {
        if (tine_system_is_terminal(stdin))
            return tine_error_remedy(tine_error_new(TINE_USAGE, "standard input is a terminal"),
                                     "name a file, or pipe one in");
        return read_stream(stdin, "standard input", read);
    }
    enum tine_file_kind kind = tine_file_examine(path).kind;
    if (kind == TINE_FILE_FOLDER)
        return tine_error_remedy(tine_error_new(TINE_UNSUPPORTED, "%s is a folder", path),
                                 "name a file; join what perf record --threads wrote with: perf "
                                 "inject -i FOLDER -o joined.data");
    if (kind != TINE_FILE_OTHER) {
        tine_error *err = tine_file_map(path, mapping);
        return err ? tine_error_remedy(err, "name a file that you can read") : NULL;
    }
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return tine_error_os(errno, "cannot read %s", path);
    tine_error *err = read_stream(stream, path, read);
    fclose(stream);
    return err;
}

static tine_error *run(tine_cli *cli)
{
    const char *path = cli->operands.items[0];
    TINE_AUTO_MAPPING mapping = {0};
    TINE_AUTO_BUFFER read = {0};
    tine_error *err = load(path, &mapping, &read);
    if (err)
        return err;
    tine_import_request request = {.input = mapping.size ? mapping : tine_buffer_bytes(&read),
                                   .name = strcmp(path, "-") == 0 ? "standard input" : path,
                                   .format = tine_cli_text(cli, "format"),
                                   .progress = cli->progress};
    if (tine_cli_has(cli, "unit"))
        request.unit = (enum tine_import_unit)(tine_cli_value(cli, "unit").integer + 1);
    tine_finalize_options finalize = tine_cli_finalize_options(cli);
    request.search_dirs.items = finalize.search_dirs.items;
    request.search_dirs.count = finalize.search_dirs.count;
    tine_import_outcome outcome;
    err = tine_session_import(&request, tine_cli_result_pattern(cli), &finalize, &outcome);
    TINE_AUTO_FREE char *dir = outcome.dir;
    if (!dir)
        return err;

    TINE_AUTO_FREE char *quoted = tine_path_quoted(dir);
    const char *plural = outcome.samples == 1 ? "" : "s";
    if (cli->is_vtune)
        tine_cli_announce_result(dir);
    if (err && err->code == TINE_CORRUPT)
        return tine_error_remedy(err,
                                 "kept %" PRIu64 " sample%s from before that, in %s; for all, %s",
                                 outcome.samples, plural, dir, err->remedy);
    if (!err)
        tine_console_status("imported %" PRIu64
                            " sample%s into %s; next: tine report hotspots -r %s",
                            outcome.samples, plural, dir, quoted);
    return err;
}

const tine_command tine_command_import = {
    .name = "import",
    .summary = "make a result from another profiler's file",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .options = TINE_OPTIONS(tine_result_options, options, tine_search_options),
    .explain = explain,
    .run = run,
};
