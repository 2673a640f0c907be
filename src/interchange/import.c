#include "interchange/import.h"

#include "base/suggest.h"
#include "interchange/import/gzip.h"

#include <inttypes.h>
#include <strings.h>

#ifdef __linux__
#define FORMATS(ROW) ROW(perf) ROW(etl) ROW(pprof) ROW(folded)
#else
#define FORMATS(ROW) ROW(etl) ROW(pprof) ROW(folded)
#endif
#define DECLARE(id) extern const tine_importer tine_importer_##id;
#define ADDRESS(id) &tine_importer_##id,
FORMATS(DECLARE)
const tine_importer *const tine_importers[] = {FORMATS(ADDRESS) NULL};

tine_error *tine_import_damage(uint64_t offset, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *what = tine_vformat(format, args);
    va_end(args);
    return tine_error_new(TINE_CORRUPT, "damaged at offset %" PRIu64 ": %s", offset, what);
}

static tine_error *explain_unrecognized(tine_bytes input)
{
    if (!input.size)
        return tine_error_remedy(tine_error_new(TINE_CORRUPT, "it is empty"),
                                 "check that the profiler which wrote it succeeded");
    if (input.size > 1 &&
        (!memcmp(input.data, "\xff\xfe", 2) || !memcmp(input.data, "\xfe\xff", 2)))
        return tine_error_remedy(tine_error_new(TINE_CORRUPT, "it is UTF-16 text"),
                                 "save it as UTF-8");
    return tine_error_remedy(
        tine_error_new(TINE_CORRUPT, "what is at offset 0 starts no format that tine imports"),
        "for the formats, run: tine help import; to learn what is wrong with it as one of them, "
        "add -format NAME");
}

static tine_error *choose_format(const tine_import_request *request, tine_bytes input,
                                 const tine_importer **out)
{
    TINE_AUTO_VEC tine_choices choices = {0};
    for (const tine_importer *const *format = tine_importers; *format; format++) {
        TINE_PUSH(&choices, (*format)->name);
        if (request->format ? strcasecmp(request->format, (*format)->name) != 0
                            : !(*format)->recognizes(input))
            continue;
        if (request->unit && !(*format)->takes_unit)
            return tine_error_remedy(
                tine_error_new(TINE_USAGE, "the %s format states its own units", (*format)->name),
                "leave out -unit");
        *out = *format;
        return NULL;
    }
    return request->format ? tine_suggest("format", request->format, &choices)
                           : explain_unrecognized(input);
}

// Takes `damage`, and gives it back unless something worse happens.
static tine_error *finish(tine_import_job *job, const char *dir, tine_error *damage,
                          uint64_t *samples)
{
    if (damage) {
        TINE_AUTO_FREE char *text = tine_format(
            "The import is incomplete, and holds only what came before this: %s", damage->cause);
        tine_writer_note(job->writer, &(tine_note){.text = text});
    }
    // Without an ending, every report says that the result is unfinished.
    job->totals.ending = damage ? TINE_ENDING_NONE : TINE_ENDING_STOPPED;
    tine_writer_totals(job->writer, &job->totals);
    tine_error *err = tine_writer_flush(job->writer);
    if (err || (err = tine_manifest_write(dir, job->manifest))) {
        tine_error_free(damage);
        return err;
    }
    *samples = tine_writer_count(job->writer).samples;
    return damage;
}

// Takes `unpacking`, the damage that ended the input early, if there was any.
static tine_error *read_input(const tine_import_request *request, tine_bytes input,
                              tine_error *unpacking, const char *dir, uint64_t *samples)
{
    TINE_AUTO(tine_error) first = unpacking;
    TINE_AUTO(tine_writer) writer = NULL;
    const tine_importer *format = NULL;
    tine_error *err = choose_format(request, input, &format);
    if (err && first && err->code == TINE_CORRUPT) {
        tine_error_free(err);
        return TINE_TAKE(first);
    }
    if (!format || (err = tine_writer_create(dir, &writer)))
        return err;

    TINE_AUTO(tine_manifest) manifest = TINE_NEW(tine_manifest);
    manifest->tine_version = TINE_VERSION;
    manifest->analysis = "hotspots";
    manifest->target = request->name;
    manifest->collector = "import";
    manifest->collector_reason = tine_arena_format(&manifest->arena, "read as %s", format->name);
    tine_import_job job = {input,
                           request->unit,
                           writer,
                           manifest,
                           .search_dirs = request->search_dirs,
                           .progress = request->progress};
    err = format->read(&job);
    if (err && err->code != TINE_CORRUPT)
        return err;
    if (first) { // Any other damage follows from this.
        tine_error_free(err);
        err = TINE_TAKE(first);
    } else if (err && input.data != request->input.data) {
        tine_error_context(err, "once unzipped");
    }
    return finish(&job, dir, err, samples);
}

tine_error *tine_import(const tine_import_request *request, const char *dir, uint64_t *samples)
{
    *samples = 0;
    TINE_AUTO_BUFFER unzipped = {0};
    tine_bytes input = request->input;
    tine_error *err = NULL;
    if (tine_gzip_recognizes(input)) {
        err = tine_gzip_unpack(input, request->progress, &unzipped);
        input = tine_buffer_bytes(&unzipped);
    }
    if (!err || err->code == TINE_CORRUPT)
        err = read_input(request, input, err, dir, samples);
    if (!err && !*samples)
        err = tine_error_remedy(tine_error_new(TINE_NOT_FOUND, "it holds no samples"),
                                "record for longer, or at a higher rate");
    if (err && !err->remedy && err->code == TINE_CORRUPT)
        tine_error_remedy(err, "copy or record it again");
    return err ? tine_error_context(err, "%s", request->name) : NULL;
}
