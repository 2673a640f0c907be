#include "profile/vectors.h"

#include "profile/loops.h"

typedef struct {
    tine_query *query;
    tine_result_loops *loops;
    tine_strings names;
    tine_map rows;
    tine_vectors *out;
} finder;

// The copies that a compiler makes of a loop, such as a vector body and its remainder, are one row.
static tine_vector_use *row_of(finder *f, const tine_function *function, bool is_loop)
{
    const tine_module *modules = tine_query_result(f->query)->trace->modules.items;
    uint64_t name = tine_strings_intern(&f->names, function->full_name).index;
    uint32_t file = tine_strings_intern(&f->names, function->file).index;
    uint32_t module =
        tine_strings_intern(&f->names, tine_module_path(&modules[function->module.index])).index;
    tine_vectors *out = f->out;
    uint32_t number =
        tine_map_intern(&f->rows, name << 32 | file, module, (uint32_t)out->list.count + 1);
    if (number > out->list.count) {
        tine_function *copy = tine_arena_copy_bytes(&out->arena, function, sizeof *function);
        copy->name = tine_arena_copy(&out->arena, function->name);
        copy->full_name = tine_arena_copy(&out->arena, function->full_name);
        copy->file = tine_arena_copy(&out->arena, function->file);
        TINE_PUSH(&out->list, (tine_vector_use){.function = copy, .is_loop = is_loop});
    }
    return &out->list.items[number - 1];
}

static void add(tine_vector_use *use, const tine_mix *mix, uint64_t weight)
{
    use->weight += weight;
    if (!mix)
        return;
    use->examined += weight;
    uint32_t sum = 0;
    for (size_t width = 0; width < TINE_WIDTHS; width++)
        sum += mix->counts[width];
    for (size_t width = 0; width < TINE_WIDTHS; width++)
        use->widths[width] += (double)weight * mix->counts[width] / sum;
    if (mix->sets && mix->counts[TINE_WIDTH_SCALAR] == sum)
        use->scalar_float += (double)weight;
    for (size_t set = 0; set < TINE_SETS; set++)
        use->by_set[set] += mix->sets >> set & 1 ? weight : 0;
}

static void add_bucket(finder *f, const tine_bucket *bucket)
{
    tine_site site = tine_query_leaf(f->query, bucket->point.path);
    tine_frame_loop loops[TINE_LOOP_DEPTH_LIMIT];
    size_t depth = site.frame.index ? tine_result_loops_at(f->loops, site.frame, false, loops) : 0;
    const tine_mix *mix = site.frame.index ? tine_result_loops_mix(f->loops, site.frame) : NULL;
    add(row_of(f, depth ? loops[depth - 1].function : site.function, depth), mix,
        bucket->sum.weight);
    add(&f->out->whole, mix, bucket->sum.weight);
}

static void choose_sets(tine_vector_use *use)
{
    for (size_t set = 0; set < TINE_SETS; set++)
        use->sets |= (uint32_t)(use->by_set[set] > use->examined / 100) << set;
}

static int heaviest_first(const void *left, const void *right)
{
    const tine_vector_use *a = left, *b = right;
    return a->weight != b->weight ? TINE_ORDER(b->weight, a->weight)
                                  : strcmp(a->function->full_name, b->function->full_name);
}

tine_error *tine_vectors_find(const tine_result *result, const tine_selection *selection,
                              tine_progress *progress, tine_vectors *out)
{
    // The innermost frame has to be the one that ran.
    tine_selection plain = *selection;
    plain.call_stack_mode = TINE_CALL_STACK_ALL;
    plain.loop_mode = plain.loop_mode ? TINE_LOOP_AND_FUNCTION : TINE_LOOP_FUNCTION_ONLY;
    TINE_AUTO(tine_query) query = NULL;
    tine_error *err = tine_query_open(result, &plain, NULL, &query);
    if (err)
        return err;
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(query, 0, &buckets);
    finder f = {query, tine_result_loops_load_mixes(result, progress), .out = out};
    TINE_EACH (bucket, &buckets)
        if (bucket->point.event.index == result->main_event.index && bucket->sum.weight &&
            bucket->point.kind == TINE_TIME_EFFECTIVE)
            add_bucket(&f, bucket);
    TINE_EACH (use, &out->list)
        choose_sets(use);
    choose_sets(&out->whole);
    TINE_SORT(&out->list, heaviest_first);
    tine_result_loops_free(f.loops);
    tine_strings_release(&f.names);
    tine_map_release(&f.rows);
    return NULL;
}

void tine_vectors_release(tine_vectors *vectors)
{
    TINE_RELEASE(&vectors->list);
    tine_arena_release(&vectors->arena);
}
