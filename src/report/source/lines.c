// The source view: one row for each line of the function.
#include "base/os/file.h"
#include "base/text.h"
#include "binary/code/flow.h"
#include "report/source/subject.h"

enum {
    CONTEXT = 5, // Lines around those that were hit, if the function's own span is not known.
    TAB = 8,
    LONGEST_LINE = 16384, // Bytes shown.
};

enum field {
    LINE,
    TEXT,
    ORIGIN,
    FILE_NAME,
    FILE_PATH,
    STATE,
    LOCAL_PATH,
    FIELDS
};

typedef struct {
    uint32_t first, last;
} span;

typedef struct {
    const char *name, *state, *local_path;
    tine_buffer text;
    TINE_VEC(tine_bytes) lines;
} source_file;

static void release_file(source_file *file)
{
    TINE_RELEASE(&file->text);
    TINE_RELEASE(&file->lines);
}

// Compilers end a line at LF, at CR LF and at a lone CR.
static void split_lines(source_file *file, uint32_t last)
{
    const char *text = tine_buffer_string(&file->text);
    size_t size = file->text.count, at = tine_text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    while (at < size && file->lines.count < last) {
        size_t start = at;
        while (at < size && text[at] != '\n' && text[at] != '\r')
            at++;
        TINE_PUSH(&file->lines, (tine_bytes){file->text.items + start, at - start});
        at += 1 + (text[at] == '\r' && text[at + 1] == '\n');
    }
}

static void load_file(const tine_subject *subject, uint32_t last, source_file *file)
{
    static const char *const states[][2] = {
        [TINE_SOURCE_MISSING] = {"missing", "is missing, so its lines have no text"},
        [TINE_SOURCE_CHANGED] =
            {"changed", "has changed since the build, so its text may not match its lines"},
        [TINE_SOURCE_NEWER] = {"newer", "is newer than the binary: if it has changed since the "
                                        "build, its text may not match its lines"},
        [TINE_SOURCE_CURRENT] = {"current", NULL},
        [TINE_SOURCE_WITHHELD] = {"withheld", "is withheld, since this result was not collected "
                                              "here and could name any file"},
    };
    tine_progress *progress = subject->job->request->progress;
    tine_source found =
        tine_result_files_source(subject->files, subject->function->module, file->name);
    file->local_path = found.path;
    // Nothing says when the source of generated code was compiled.
    if (found.path &&
        !tine_result_files_can_check(subject->files, subject->function->module, file->name)) {
        file->state = "unchecked";
    } else {
        file->state = states[found.state][0];
        if (states[found.state][1])
            tine_progress_notice(progress,
                                 "the source file %s %s; add -source-search-dir with a folder that "
                                 "holds the file that was compiled",
                                 found.path ? found.path : file->name, states[found.state][1]);
    }
    TINE_AUTO(tine_error)
    err = found.path ? tine_file_read(found.path, TINE_SOURCE_LIMIT, &file->text) : NULL;
    if (err) {
        file->state = "unreadable";
        tine_progress_notice(progress, "%s, so its lines have no text", err->cause);
    } else {
        split_lines(file, last);
    }
}

static const char *line_text(tine_arena *arena, tine_bytes line)
{
    TINE_AUTO_BUFFER text = {0};
    for (size_t i = 0; i < TINE_MIN(line.size, (size_t)LONGEST_LINE); i++) {
        if (line.data[i] == '\t')
            tine_buffer_printf(&text, "%*s", (int)(TAB - text.count % TAB), "");
        else if (line.data[i])
            TINE_PUSH(&text, line.data[i]);
        else
            tine_buffer_puts(&text, "\\x00");
    }
    if (line.size > LONGEST_LINE)
        tine_buffer_printf(&text, "[%zu more bytes]", line.size - LONGEST_LINE);
    return tine_arena_copy(arena, tine_buffer_string(&text));
}

static void widen(span *lines, uint32_t line)
{
    if (line) {
        lines->first = lines->first ? TINE_MIN(lines->first, line) : line;
        lines->last = TINE_MAX(lines->last, line);
    }
}

static bool widen_by_code(const tine_subject *subject, const tine_routine *routine, span *lines)
{
    TINE_AUTO_FLOW_GRAPH graph = {0};
    tine_flow_graph_build(routine, &graph);
    bool is_found = false;
    TINE_EACH (step, &graph.steps) {
        const tine_binary_frame *chain = NULL;
        size_t depth = tine_binary_lookup(routine->binary, step->address, &chain);
        const tine_binary_frame *own = tine_subject_in_chain(subject, chain, depth);
        // An optimiser leaves stray lines of inlined code, which lie before the definition.
        if (own && strcmp(own->file, subject->function->file) == 0 &&
            own->line >= own->function->line) {
            widen(lines, own->function->line);
            widen(lines, own->line);
            is_found = true;
        }
    }
    return is_found;
}

// `hits` are those in the function's own file, by line.
static span function_span(const tine_subject *subject, tine_hit *const *hits, size_t count)
{
    tine_module_id module = subject->function->module;
    tine_binary *binary = NULL;
    tine_error_free(tine_result_files_binary(subject->files, module, &binary));
    enum tine_arch arch = subject->job->result->trace->modules.items[module.index].arch;
    tine_routine routine;
    span lines = {0};
    if (binary && tine_routine_at(binary, arch, hits[0]->address, &routine) &&
        widen_by_code(subject, &routine, &lines))
        return lines;
    uint32_t first = hits[0]->site.line, last = hits[count - 1]->site.line;
    return (span){first > CONTEXT ? first - CONTEXT : 1, TINE_MAX(last, last + CONTEXT)};
}

// The inlined code that takes the most time at one line.
static tine_field main_origin(tine_listing *listing, const tine_subject *subject,
                              tine_hit *const *hits, size_t count)
{
    const tine_site *best = NULL;
    uint64_t most = 0, weight = 0;
    for (size_t i = 0; i < count; i++) {
        const tine_site *inner = &hits[i]->inner;
        if (i && (inner->function != hits[i - 1]->inner.function ||
                  inner->line != hits[i - 1]->inner.line))
            weight = 0;
        size_t index = (size_t)(hits[i] - subject->hits.items);
        weight += subject->total.items[index * subject->measures.count].weight;
        if (inner->function != subject->function && weight > most) {
            best = inner;
            most = weight;
        }
    }
    return best ? TINE_TEXT(tine_origin_text(&listing->grid.sheet.arena, best->function->name,
                                             best->file, best->line))
                : TINE_EMPTY;
}

static void add_line(tine_listing *listing, const tine_subject *subject, const source_file *file,
                     uint32_t line, tine_hit *const *hits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hits[i]->row = (uint32_t)listing->grid.sheet.row_count;
    tine_field fields[FIELDS] = {[ORIGIN] = main_origin(listing, subject, hits, count)};
    if (!line) {
        fields[TEXT] = TINE_TEXT("[No line information]");
    } else {
        fields[LINE] = TINE_ID(line);
        if (line <= file->lines.count)
            fields[TEXT] =
                TINE_TEXT(line_text(&listing->grid.sheet.arena, file->lines.items[line - 1]));
        fields[FILE_NAME] = TINE_TEXT(tine_text_base_name(file->name));
        fields[FILE_PATH] = TINE_TEXT(file->name);
        fields[STATE] = TINE_TEXT(file->state);
        fields[LOCAL_PATH] = file->local_path ? TINE_TEXT(file->local_path) : TINE_EMPTY;
    }
    tine_listing_row(listing, fields);
}

// Returns whether the file is as it was compiled, as far as is known.
static bool add_file(tine_listing *listing, const tine_subject *subject, tine_hit *const *hits,
                     size_t count)
{
    __attribute__((cleanup(release_file))) source_file file = {.name = hits[0]->site.file};
    span all = {1, 0};
    if (strcmp(file.name, subject->function->file) == 0)
        all = function_span(subject, hits, count);
    uint32_t context = subject->job->request->context_lines;
    if (all.last)
        all = (span){all.first > context ? all.first - context : 1,
                     TINE_MAX(all.last, all.last + context)};
    load_file(subject, TINE_MAX(all.last, hits[count - 1]->site.line), &file);
    uint64_t next = all.first, last = TINE_MIN(all.last, file.lines.count);
    for (size_t i = 0, same; i < count; i += same) {
        uint32_t line = hits[i]->site.line;
        for (; next < line && next <= last; next++)
            add_line(listing, subject, &file, (uint32_t)next, NULL, 0);
        next += next == line;
        for (same = 1; i + same < count && hits[i + same]->site.line == line;)
            same++;
        add_line(listing, subject, &file, line, hits + i, same);
    }
    for (; next <= last; next++)
        add_line(listing, subject, &file, (uint32_t)next, NULL, 0);
    return strcmp(file.state, "current") == 0 || strcmp(file.state, "unchecked") == 0;
}

// The function's own file, then the others, then no line at all.
static int rank_of(const tine_site *site)
{
    return !site->line || !*site->file ? 2 : strcmp(site->file, site->function->file) != 0;
}

static int by_place(const void *left, const void *right)
{
    const tine_hit *a = *(tine_hit *const *)left, *b = *(tine_hit *const *)right;
    const int orders[] = {
        rank_of(&a->site) - rank_of(&b->site),
        strcmp(a->site.file, b->site.file),
        TINE_ORDER(a->site.line, b->site.line),
        TINE_ORDER(a->inner.function_index, b->inner.function_index),
        TINE_ORDER(a->inner.line, b->inner.line),
    };
    for (size_t i = 0; i < TINE_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static tine_error *explain_no_lines(const tine_subject *subject)
{
    const tine_function *function = subject->function;
    const tine_module *module = &subject->job->result->trace->modules.items[function->module.index];
    tine_error *err = tine_error_new(TINE_NOT_FOUND, "no source lines are known for %s in %s",
                                     function->name, tine_module_name(module));
    if (module->kind == TINE_MODULE_DYNAMIC)
        return tine_error_remedy(err, "have the runtime write a jitdump file with lines, as node "
                                      "--perf-prof does, and collect again");
    bool has_code = module->kind == TINE_MODULE_FILE || module->kind == TINE_MODULE_IMAGE;
    return tine_error_remedy(err, "%sto learn why there are none, run: tine report symbols",
                             has_code ? "for its assembly add -group-by address; " : "");
}

tine_error *tine_write_source(tine_subject *subject)
{
    TINE_AUTO_VEC TINE_VEC(tine_hit *) hits = {0};
    TINE_EACH (hit, &subject->hits)
        TINE_PUSH(&hits, hit);
    TINE_SORT(&hits, by_place);
    if (!hits.count || rank_of(&hits.items[0]->site) == 2)
        return explain_no_lines(subject);

    TINE_AUTO_LISTING listing = {.field_count = FIELDS};
    bool is_current = true, has_origins = false;
    size_t done = 0, files = 0;
    for (size_t same; done < hits.count && rank_of(&hits.items[done]->site) != 2; done += same) {
        tine_hit **first = hits.items + done;
        for (same = 1; done + same < hits.count && first[same]->site.line &&
                       strcmp(first[same]->site.file, first[0]->site.file) == 0;)
            same++;
        is_current &= add_file(&listing, subject, first, same);
        files++;
    }
    if (done < hits.count)
        add_line(&listing, subject, NULL, 0, hits.items + done, hits.count - done);
    TINE_EACH (hit, &subject->hits)
        has_origins |= hit->inner.function != subject->function;

    tine_listing_column(&listing, "Source Line", TINE_COLUMN_KEY, LINE);
    tine_listing_column(&listing, "Source", TINE_COLUMN_KEY, TEXT);
    tine_listing_sum(&listing, subject);
    tine_listing_detail(&listing, "Source Status", !is_current, STATE);
    tine_listing_detail(&listing, "Source File", files > 1, FILE_NAME);
    tine_listing_detail(&listing, "Inlined From", has_origins, ORIGIN);
    tine_listing_column(&listing, "Source File Path", TINE_COLUMN_OPTIONAL, FILE_PATH);
    tine_listing_column(&listing, "Local Path", TINE_COLUMN_OPTIONAL, LOCAL_PATH);
    return tine_sheet_write(&listing.grid.sheet, subject->job);
}
