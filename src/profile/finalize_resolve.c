// Looks up each module's frames in its binary, several modules at a time.
#include "profile/symbols_table.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/code/loop_table.h"
#include "binary/sources.h"
#include "profile/time_kinds.h"
#include "trace/memory.h"
#include "trace/result_dir.h"

#include <pthread.h>

enum {
    WORKER_LIMIT = 6,
    SITES_PER_STEP = 32,
    LOOP_BUDGET = 256 << 10, // Bytes of code. A module with more has its loops found on request.
    WORKER_STACK = 8 << 20,  // The demangler needs it for long names.
};

typedef struct {
    tine_module_id module;
    tine_offsets offsets;
    uint64_t cost;
    tine_offsets data; // Link-time addresses in its data.
} job;

typedef struct {
    const tine_trace *trace;
    const tine_finalize_options *options;
    tine_finder *finder, *source_finder;
    tine_name_tables *tables;
    TINE_VEC(job) jobs;
    size_t site_count;
    bool is_foreign;             // Its binaries could name any file as their source.
    bool has_runtime;            // Some module is a threading runtime.
    size_t next_job, sites_done; // These three are atomic.
    bool is_cancelled;
} resolver;

static bool may_go_on(resolver *r, size_t sites)
{
    size_t done = __atomic_add_fetch(&r->sites_done, sites, __ATOMIC_RELAXED);
    TINE_AUTO(tine_error)
    stop = tine_progress_step(r->options->progress, "Resolving symbols", done, r->site_count);
    if (stop)
        __atomic_store_n(&r->is_cancelled, true, __ATOMIC_RELAXED);
    return !__atomic_load_n(&r->is_cancelled, __ATOMIC_RELAXED);
}

typedef TINE_VEC(const tine_binary_function *) function_list;

static void add_site(tine_name_table *table, tine_binary *binary, uint64_t offset,
                     function_list *functions)
{
    tine_site site = {offset, {.first = (uint32_t)table->locations.count, .address = offset}};
    const tine_binary_frame *chain = NULL;
    if (tine_binary_address(binary, offset, &site.symbols.address))
        site.symbols.count = (uint32_t)tine_binary_lookup(binary, site.symbols.address, &chain);
    for (uint32_t i = 0; chain && i < site.symbols.count; i++) {
        uint32_t index = chain[i].function->index;
        TINE_EXTEND(functions, (size_t)index + 1);
        functions->items[index] = chain[i].function;
        TINE_PUSH(&table->locations,
                  (tine_location){
                      {index}, chain[i].line, tine_keep_text(&table->strings, chain[i].file)});
    }
    TINE_PUSH(&table->sites, site);
}

// Last, because a function's name and start may improve with each copy of it that is looked up.
static void add_functions(tine_name_table *table, const function_list *functions)
{
    TINE_EACH (item, functions) {
        const tine_binary_function *function = *item ? *item : &(tine_binary_function){0};
        TINE_PUSH(&table->functions,
                  (tine_function){.name = tine_keep_text(&table->strings, function->name),
                                  .full_name = tine_keep_text(&table->strings, function->full_name),
                                  .file = tine_keep_text(&table->strings, function->file),
                                  .start = function->start,
                                  .is_named = function->is_named});
    }
}

static void add_provenance(tine_name_table *table, const tine_binary *binary)
{
    table->about.status = tine_binary_status(binary);
    TINE_EACH (place, tine_binary_places(binary))
        TINE_PUSH(&table->about.places, (tine_place){tine_keep_text(&table->strings, place->path),
                                                     place->role, place->outcome});
    TINE_EACH (segment, tine_binary_segments(binary))
        TINE_PUSH(&table->about.segments, *segment);
}

static void add_source(resolver *r, tine_name_table *table, tine_binary *binary, const char *file,
                       uint64_t built)
{
    tine_source_print source = {file, file, tine_binary_fingerprint(binary, file)};
    // The checksum of a short file gives away its text.
    tine_source found = (r->is_foreign ? tine_source_find_confined : tine_source_find)(
        r->source_finder, file, built, source.fingerprint);
    if (found.path)
        source.path = tine_keep_text(&table->strings, found.path);
    if (found.path && !source.fingerprint.kind)
        source.fingerprint = tine_source_fingerprint(found.path, built);
    if (source.fingerprint.kind || source.path != file)
        TINE_PUSH(&table->about.sources, source);
}

static void add_sources(resolver *r, tine_name_table *table, tine_binary *binary,
                        const tine_module *module)
{
    TINE_AUTO_MAP seen = {0};
    TINE_EACH (location, &table->locations) {
        uint32_t fresh = (uint32_t)seen.count + 1;
        if (*location->file && tine_map_intern(&seen, (uintptr_t)location->file, 0, fresh) == fresh)
            add_source(r, table, binary, location->file, module->modified);
    }
}

static void add_loops(tine_name_table *table, tine_binary *binary, const tine_module *module)
{
    TINE_AUTO_VEC tine_offsets addresses = {0};
    TINE_EACH (site, &table->sites)
        if (!addresses.count || site->symbols.address > addresses.items[addresses.count - 1])
            TINE_PUSH(&addresses, site->symbols.address);
    tine_loop_table_make(binary, module->arch, addresses.items, addresses.count, LOOP_BUDGET,
                         &table->about.loops);
}

static tine_binary *open_module(resolver *r, const job *work)
{
    tine_binary_request request = {
        .module = &r->trace->modules.items[work->module.index],
        .segments = &r->tables->items[work->module.index].about.segments,
        .earlier_places = &r->tables->items[work->module.index].about.places,
        .last_offset = work->offsets.count ? work->offsets.items[work->offsets.count - 1] : 0,
    };
    TINE_EACH (held, &r->options->held) {
        if (held->module.index == work->module.index) {
            request.file = held->file;
            request.root = held->root;
        }
    }
    return tine_binary_open(r->finder, &request);
}

static void run_job(resolver *r, const job *work)
{
    TINE_AUTO(tine_binary) binary = open_module(r, work);
    TINE_AUTO_VEC function_list functions = {0};
    tine_name_table table = {0};
    for (size_t i = 0, count = work->offsets.count; i < count; i++) {
        if (i % SITES_PER_STEP == 0 && !may_go_on(r, TINE_MIN(count - i, SITES_PER_STEP)))
            break;
        add_site(&table, binary, work->offsets.items[i], &functions);
    }
    add_functions(&table, &functions);
    tine_name_table_find_variables(&table, binary, &work->data);
    add_provenance(&table, binary);
    add_loops(&table, binary, &r->trace->modules.items[work->module.index]);
    tine_name_table_mark(&table, binary, r->trace->modules.items[work->module.index].arch,
                         r->has_runtime);
    add_sources(r, &table, binary, &r->trace->modules.items[work->module.index]);
    tine_name_table_merge(&r->tables->items[work->module.index], &table);
}

static void *run_jobs(void *opaque)
{
    resolver *r = opaque;
    while (may_go_on(r, 0)) {
        size_t next = __atomic_fetch_add(&r->next_job, 1, __ATOMIC_RELAXED);
        if (next >= r->jobs.count)
            break;
        run_job(r, &r->jobs.items[next]);
    }
    return NULL;
}

static void run_in_parallel(resolver *r)
{
    pthread_t workers[WORKER_LIMIT];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    size_t started = 0;
    while (started < WORKER_LIMIT && started + 1 < r->jobs.count &&
           pthread_create(&workers[started], &attributes, run_jobs, r) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    run_jobs(r);
    while (started)
        pthread_join(workers[--started], NULL);
}

static int by_value(const void *left, const void *right)
{
    return TINE_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int dearest_first(const void *left, const void *right)
{
    return TINE_ORDER(((const job *)right)->cost, ((const job *)left)->cost);
}

static void sort_distinct(tine_offsets *offsets)
{
    TINE_SORT(offsets, by_value);
    size_t kept = 0;
    TINE_EACH (offset, offsets)
        if (!kept || offsets->items[kept - 1] != *offset)
            offsets->items[kept++] = *offset;
    offsets->count = kept;
}

static void want_fleeting(const resolver *r, const tine_offsets *offsets, bool *is_wanted)
{
    TINE_EACH (held, &r->options->held) {
        uint32_t id = held->module.index;
        if (id < r->trace->modules.count && offsets[id].count && held->file)
            is_wanted[id] = !tine_file_looks_same(held->file, r->trace->modules.items[id].path);
    }
}

static void plan_jobs(resolver *r, enum tine_resolve_scope scope)
{
    const tine_trace *trace = r->trace;
    TINE_AUTO_FREE uint32_t *given = tine_match_given_names(trace);
    TINE_AUTO_FREE tine_offsets *offsets = tine_alloc(trace->modules.count, sizeof *offsets);
    TINE_AUTO_FREE bool *is_wanted = tine_alloc(trace->modules.count, sizeof *is_wanted);
    for (size_t i = 0; i < trace->frames.count; i++) {
        uint32_t id = trace->frames.items[i].module.index;
        uint64_t offset = tine_frame_site(&trace->frames.items[i]);
        enum tine_module_kind kind = trace->modules.items[id].kind;
        if (given[i] ||
            (kind != TINE_MODULE_FILE && kind != TINE_MODULE_IMAGE && kind != TINE_MODULE_KERNEL))
            continue;
        TINE_PUSH(&offsets[id], offset);
        is_wanted[id] = is_wanted[id] || scope == TINE_RESOLVE_ALL ||
                        (kind == TINE_MODULE_KERNEL && r->options->names_kernel) ||
                        (scope == TINE_RESOLVE_UNCOVERED &&
                         !tine_name_table_find(&r->tables->items[id], offset));
    }
    if (scope == TINE_RESOLVE_FLEETING)
        want_fleeting(r, offsets, is_wanted);
    TINE_AUTO_FREE tine_offsets *data = tine_alloc(trace->modules.count, sizeof *data);
    TINE_EACH (object, &trace->objects)
        TINE_PUSH(&data[object->module.index], object->link_address);
    for (size_t i = 0; trace->memory && i < trace->memory->accesses.count; i++) {
        const tine_access *access = &trace->memory->accesses.items[i].access;
        if (access->module.index)
            TINE_PUSH(&data[access->module.index], access->address - access->module_base);
    }
    for (uint32_t id = 0; id < trace->modules.count; id++) {
        const tine_module *module = &trace->modules.items[id];
        const tine_name_table *known = &r->tables->items[id];
        if (module->kind != TINE_MODULE_FILE)
            data[id].count = 0;
        sort_distinct(&data[id]);
        is_wanted[id] |= data[id].count && (scope == TINE_RESOLVE_ALL ||
                                            (!known->sites.count && !known->about.variables.count));
        r->has_runtime |= tine_is_runtime_module(module);
        if (!is_wanted[id]) {
            TINE_RELEASE(&offsets[id]);
            TINE_RELEASE(&data[id]);
            continue;
        }
        sort_distinct(&offsets[id]);
        r->site_count += offsets[id].count;
        uint64_t cost = module->kind == TINE_MODULE_KERNEL ? UINT64_MAX : module->file_size;
        TINE_PUSH(&r->jobs, (job){{id}, offsets[id], cost, data[id]});
    }
    TINE_SORT(&r->jobs, dearest_first);
}

tine_error *tine_name_tables_resolve(const char *dir, const tine_trace *trace,
                                     const tine_finalize_options *options,
                                     enum tine_resolve_scope scope, tine_name_tables *tables)
{
    TINE_AUTO_FREE char *archive = tine_path_join(dir, TINE_ARCHIVED_BINARIES);
    TINE_AUTO(tine_finder)
    finder = tine_finder_new(
        &(tine_finder_options){archive, options->search_dirs.items, options->search_dirs.count,
                               .use_servers = scope == TINE_RESOLVE_ALL, options->progress,
                               .keep_in = options->held.count ? archive : NULL});
    TINE_AUTO(tine_finder)
    source_finder =
        tine_finder_new(&(tine_finder_options){.dirs = options->source_search_dirs.items,
                                               .dir_count = options->source_search_dirs.count,
                                               .progress = options->progress});
    resolver r = {.trace = trace,
                  .options = options,
                  .finder = finder,
                  .source_finder = source_finder,
                  .tables = tables,
                  .is_foreign = !options->held.count && !tine_result_dir_is_local(dir)};
    plan_jobs(&r, scope);
    run_in_parallel(&r);
    TINE_EACH (work, &r.jobs) {
        TINE_RELEASE(&work->offsets);
        TINE_RELEASE(&work->data);
    }
    TINE_RELEASE(&r.jobs);
    if (!r.is_cancelled)
        return NULL;
    TINE_AUTO_FREE char *quoted = tine_text_quoted(dir);
    return tine_error_remedy(tine_error_new(TINE_CANCELLED, "finalization was interrupted"),
                             "nothing is lost; to complete it, run: tine finalize -r %s", quoted);
}
