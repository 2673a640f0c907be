#include "report/source/subject.h"

#include "base/suggest.h"
#include "base/text.h"

// The weight at each path and below it, for each measure.
typedef struct {
    tine_query *query;
    size_t measures, count;
    tine_sum *self, *total;
} path_sums;

static tine_error *sum_paths(tine_subject *subject, path_sums *out)
{
    tine_query *query = subject->job->query;
    tine_grouping split = {.splits_by_cpu = subject->job->request->splits_by_cpu,
                           .splits_by_kind = true};
    TINE_AUTO_VEC tine_buckets buckets = {0};
    TINE_AUTO_MEASURE_INDEX index = {0};
    tine_measures_sum(query, &split, &buckets, &subject->measures, &index);
    size_t width = subject->measures.count, count = tine_query_path_count(query);
    tine_error *err = tine_measures_check(2 * count, width);
    if (err)
        return err;
    path_sums sums = {query, width, count, tine_alloc(count, width * sizeof(tine_sum)),
                      tine_alloc(count, width * sizeof(tine_sum))};
    TINE_EACH (bucket, &buckets)
        tine_measures_add(&index, bucket, &sums.self[bucket->point.path.index * width]);
    for (uint32_t id = (uint32_t)count - 1; id > 0; id--) {
        uint32_t caller = tine_query_path(query, (tine_path_id){id}).caller.index;
        tine_sums_add(&sums.total[id * width], &sums.self[id * width], width);
        tine_sums_add(&sums.total[caller * width], &sums.total[id * width], width);
    }
    subject->whole = tine_copy_bytes(sums.total, width * sizeof(tine_sum));
    *out = sums;
    return NULL;
}

static bool is_selected(const path_sums *sums, uint32_t path)
{
    bool has_samples = false;
    for (size_t i = 0; i < sums->measures; i++)
        has_samples |= sums->total[path * sums->measures + i].samples != 0;
    return has_samples;
}

static bool is_called(const tine_function *function, const char *name)
{
    return strcmp(function->name, name) == 0 || strcmp(function->full_name, name) == 0;
}

// Two queries of one result may stand for a function by different pointers.
static bool is_chosen(const tine_report_job *job, const tine_function *function)
{
    const tine_function *chosen = job->request->chosen_function;
    const tine_module *modules = job->result->trace->modules.items;
    return !chosen ||
           (function->start == chosen->start && strcmp(function->file, chosen->file) == 0 &&
            strcmp(modules[function->module.index].path, modules[chosen->module.index].path) == 0);
}

typedef struct {
    const tine_function *function;
    uint64_t self, total;
} candidate;

static int heaviest_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return a->self != b->self ? TINE_ORDER(b->self, a->self) : TINE_ORDER(b->total, a->total);
}

static void mention_namesakes(const tine_subject *subject, const char *name, size_t count)
{
    const tine_function *function = subject->function;
    const tine_module *module = &subject->job->result->trace->modules.items[function->module.index];
    tine_progress_notice(subject->job->request->progress,
                         "%zu functions are called %s, and this is the hottest: %s in %s; for "
                         "another, give its full name, or add -filter module=NAME, "
                         "source-file=NAME or process=NAME",
                         count, name, function->full_name, tine_module_name(module));
}

static tine_error *choose_function(tine_subject *subject, const path_sums *sums, const char *name)
{
    size_t count = tine_query_function_count(sums->query);
    TINE_AUTO_FREE candidate *all = tine_alloc(count, sizeof *all);
    for (uint32_t id = 1; id < sums->count; id++) {
        tine_site site = tine_query_leaf(sums->query, (tine_path_id){id});
        if (site.kind == TINE_SITE_MARKER || !is_selected(sums, id))
            continue;
        all[site.function_index].function = site.function;
        all[site.function_index].self += sums->self[id * sums->measures].weight;
        all[site.function_index].total += sums->total[id * sums->measures].weight;
    }
    qsort(all, count, sizeof *all, heaviest_first);
    TINE_AUTO_VEC tine_choices names = {0};
    size_t matches = 0;
    for (const candidate *each = all; each < all + count; each++) {
        if (each->function)
            TINE_PUSH(&names, each->function->name);
        if (each->function && is_called(each->function, name) &&
            is_chosen(subject->job, each->function) && !matches++)
            subject->function = each->function;
    }
    if (matches > 1)
        mention_namesakes(subject, name, matches);
    if (matches)
        return NULL;
    TINE_AUTO(tine_error) near = tine_suggest("function", name, &names);
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "no selected sample is in a function called '%s'", name),
        "%s", near->remedy && names.count ? near->remedy : "see the names: tine report hotspots");
}

static void add_hit(tine_subject *subject, const path_sums *sums, uint32_t path, tine_hit hit)
{
    const tine_frame *frame = &subject->job->result->trace->frames.items[hit.site.frame.index];
    hit.inner = hit.site;
    hit.address = hit.site.address - (frame->offset - tine_frame_site(frame));
    TINE_PUSH(&subject->hits, hit);
    for (size_t i = 0; i < sums->measures; i++) {
        TINE_PUSH(&subject->self, (tine_sum){0});
        TINE_PUSH(&subject->total, sums->total[path * sums->measures + i]);
    }
}

static void find_hits(tine_subject *subject, const path_sums *sums)
{
    TINE_AUTO_FREE uint32_t *nearest = tine_alloc(sums->count, sizeof *nearest);
    TINE_AUTO_FREE bool *is_inside = tine_alloc(sums->count, sizeof *is_inside);
    for (uint32_t id = 1; id < sums->count; id++) {
        if (!is_selected(sums, id))
            continue;
        uint32_t caller = tine_query_path(sums->query, (tine_path_id){id}).caller.index;
        tine_site site = tine_query_leaf(sums->query, (tine_path_id){id});
        nearest[id] = nearest[caller];
        is_inside[id] = is_inside[caller] && site.kind == TINE_SITE_INLINED;
        if (site.function == subject->function) {
            add_hit(subject, sums, id, (tine_hit){.site = site, .outer = nearest[id]});
            nearest[id] = (uint32_t)subject->hits.count;
            is_inside[id] = true;
        }
        if (!is_inside[id])
            continue;
        subject->hits.items[nearest[id] - 1].inner = site;
        tine_sums_add(&subject->self.items[(nearest[id] - 1) * sums->measures],
                      &sums->self[id * sums->measures], sums->measures);
    }
}

tine_error *tine_subject_find(const tine_report_job *job, const char *name, tine_subject *subject)
{
    const tine_report_request *request = job->request;
    tine_finalize_options search = {.progress = request->progress};
    search.search_dirs.items = request->search_dirs.items;
    search.search_dirs.count = request->search_dirs.count;
    search.source_search_dirs.items = request->source_search_dirs.items;
    search.source_search_dirs.count = request->source_search_dirs.count;
    tine_error *err = tine_finalize_check(&search);
    if (err)
        return err;
    subject->job = job;
    subject->files =
        tine_result_files_new(job->result->dir, job->result->trace, job->result->symbols, &search);
    if (request->confines_sources)
        tine_result_files_confine(subject->files);
    path_sums sums = {0};
    if (!(err = sum_paths(subject, &sums)) && !(err = choose_function(subject, &sums, name)))
        find_hits(subject, &sums);
    free(sums.self);
    free(sums.total);
    return err;
}

void tine_subject_release(tine_subject *subject)
{
    tine_result_files_free(subject->files);
    TINE_RELEASE(&subject->measures);
    TINE_RELEASE(&subject->hits);
    TINE_RELEASE(&subject->self);
    TINE_RELEASE(&subject->total);
    free(subject->whole);
}

const tine_binary_frame *tine_subject_in_chain(const tine_subject *subject,
                                               const tine_binary_frame *chain, size_t depth)
{
    for (size_t i = 0; i < depth; i++)
        if (strcmp(chain[i].function->name, subject->function->name) == 0 &&
            strcmp(chain[i].function->file, subject->function->file) == 0)
            return &chain[i];
    return NULL;
}

const char *tine_origin_text(tine_arena *arena, const char *name, const char *file, uint32_t line)
{
    return line ? tine_arena_format(arena, "%s (%s:%u)", name, tine_text_base_name(file), line)
                : tine_arena_copy(arena, name);
}
