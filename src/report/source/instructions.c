// The assembly view: one row for each instruction or basic block of the function.
#include "base/text.h"
#include "binary/code/assembly.h"
#include "report/source/subject.h"
#include "trace/generated.h"

#include <inttypes.h>

enum field {
    BLOCK,
    ADDRESS,
    LINE,
    ASSEMBLY,
    INSTRUCTIONS,
    ORIGIN,
    FILE_NAME,
    HOST,
    DEPTH,
    BYTES,
    JUMP,
    FIELDS
};

// A hit, with the generated code that it is in. Several may have had one address in turn.
typedef struct {
    tine_hit *hit;
    const tine_given_name *generated;
} placed_hit;

typedef struct {
    tine_subject *subject;
    bool by_address;
    enum tine_arch arch;
    tine_binary *binary; // NULL for generated code.
    tine_disassembler *disassembler;
    tine_listing *listing;
    uint32_t blocks;
    bool has_origins, is_inlined;
    size_t unlisted;
} view;

// Where an instruction comes from.
typedef struct {
    bool is_own; // Else it belongs to a function into which the subject was inlined.
    uint32_t line;
    const char *file, *origin, *host;
} provenance;

static provenance trace_back(view *v, const tine_step *step, const placed_hit *first_hit)
{
    const tine_function *function = v->subject->function;
    provenance found = {.is_own = !v->binary, .file = function->file, .host = function->name};
    if (!v->binary) {
        found.line = tine_given_line(first_hit->generated, step->address);
        return found;
    }
    const tine_binary_frame *chain = NULL;
    size_t depth = tine_binary_lookup(v->binary, step->address, &chain);
    const tine_binary_frame *own = tine_subject_in_chain(v->subject, chain, depth);
    // Names may have come from debug information that has since gone.
    found.is_own = own || first_hit->hit->site.kind != TINE_SITE_INLINED;
    if (depth)
        found.host = chain[depth - 1].function->name;
    if (!own)
        return found;
    found.line = own->line;
    found.file = own->file;
    if (own != chain)
        found.origin = tine_origin_text(&v->listing->grid.sheet.arena, chain->function->name,
                                        chain->file, chain->line);
    return found;
}

static void describe(view *v, const tine_routine *routine, const tine_step *step,
                     tine_field *fields)
{
    tine_arena *arena = &v->listing->grid.sheet.arena;
    TINE_AUTO_BUFFER text = {0};
    tine_disassemble(v->disassembler, routine, step, &text);
    fields[ASSEMBLY] = TINE_TEXT(tine_arena_copy(arena, tine_buffer_string(&text)));
    text.count = 0;
    tine_text_hex(&text,
                  (tine_bytes){tine_window_at(&routine->bytes, step->address, 1), step->size});
    fields[BYTES] = TINE_TEXT(tine_arena_copy(arena, tine_buffer_string(&text)));
    if (step->target && (step->flow == TINE_FLOW_BRANCH || step->flow == TINE_FLOW_JUMP))
        fields[JUMP] = TINE_ADDRESS(step->target);
}

static void start_row(view *v, const tine_flow_graph *graph, const tine_step *step,
                      const provenance *from, tine_field *fields)
{
    uint32_t loop = graph->blocks.items[step->block].loop;
    fields[BLOCK] =
        TINE_TEXT(tine_arena_format(&v->listing->grid.sheet.arena, "Block %" PRIu32, v->blocks));
    fields[ADDRESS] = TINE_ADDRESS(step->address);
    fields[INSTRUCTIONS] = TINE_INTEGER(0);
    fields[HOST] = TINE_TEXT(from->host);
    fields[DEPTH] = TINE_INTEGER(loop ? graph->loops.items[loop - 1].depth : 0);
    if (from->line) {
        fields[LINE] = TINE_ID(from->line);
        fields[FILE_NAME] = TINE_TEXT(tine_text_base_name(from->file));
    }
    if (from->origin)
        fields[ORIGIN] = TINE_TEXT(from->origin);
    v->has_origins |= from->origin != NULL;
}

// `hits` are all in the routine, by address.
static void add_routine(view *v, const tine_routine *routine, const placed_hit *hits, size_t count)
{
    TINE_AUTO_FLOW_GRAPH graph = {0};
    tine_flow_graph_build(routine, &graph);
    tine_listing *listing = v->listing;
    uint32_t block = UINT32_MAX;
    size_t next = 0;
    TINE_EACH (step, &graph.steps) {
        provenance from = trace_back(v, step, hits);
        bool is_hit = next < count && hits[next].hit->address - step->address < step->size;
        if (!from.is_own && !is_hit)
            continue;
        v->blocks += step->block != block;
        if (v->by_address || step->block != block) {
            tine_field fields[FIELDS] = {0};
            start_row(v, &graph, step, &from, fields);
            if (v->by_address)
                describe(v, routine, step, fields);
            tine_listing_row(listing, fields);
        }
        block = step->block;
        uint32_t row = (uint32_t)listing->grid.sheet.row_count - 1;
        listing->fields.items[row * FIELDS + INSTRUCTIONS].count++;
        for (; next < count && hits[next].hit->address - step->address < step->size; next++)
            hits[next].hit->row = row;
    }
}

// Time must not vanish with the code that it was spent in.
static void add_unlisted(view *v, const placed_hit *hits, size_t count)
{
    tine_field fields[FIELDS] = {[ADDRESS] = TINE_ADDRESS(hits->hit->address),
                                 [ASSEMBLY] = TINE_TEXT("[Code not available]")};
    for (size_t i = 0; i < count; i++)
        hits[i].hit->row = (uint32_t)v->listing->grid.sheet.row_count;
    tine_listing_row(v->listing, fields);
    v->unlisted++;
}

static bool find_routine(const view *v, const placed_hit *placed, tine_routine *out)
{
    const tine_given_name *name = placed->generated;
    if (v->binary)
        return tine_routine_at(v->binary, v->arch, placed->hit->address, out);
    if (!name || name->code.size > TINE_FUNCTION_LIMIT ||
        name->offset + name->code.size < name->offset)
        return false;
    *out = (tine_routine){v->arch, {name->offset, name->code}, NULL};
    return tine_window_at(&out->bytes, placed->hit->address, 1);
}

static const uint8_t *code_of(const placed_hit *placed)
{
    return placed->generated ? placed->generated->code.data : NULL;
}

static int by_place(const void *left, const void *right)
{
    const placed_hit *a = left, *b = right;
    if (code_of(a) == code_of(b))
        return TINE_ORDER(a->hit->address, b->hit->address);
    uint64_t first = a->generated ? a->generated->since : 0;
    uint64_t second = b->generated ? b->generated->since : 0;
    return first != second ? TINE_ORDER(first, second)
                           : TINE_ORDER((uintptr_t)code_of(a), (uintptr_t)code_of(b));
}

static void add_rows(view *v)
{
    const tine_trace *trace = v->subject->job->result->trace;
    TINE_AUTO_VEC TINE_VEC(placed_hit) hits = {0};
    TINE_EACH (hit, &v->subject->hits) {
        TINE_PUSH(&hits, (placed_hit){hit, tine_trace_generated_name(trace, hit->site.frame)});
        v->is_inlined |= hit->site.kind == TINE_SITE_INLINED;
    }
    TINE_SORT(&hits, by_place);
    for (size_t done = 0, same; done < hits.count; done += same) {
        const placed_hit *first = hits.items + done;
        tine_routine routine;
        bool has_code = find_routine(v, first, &routine);
        for (same = 1; done + same < hits.count && code_of(first + same) == code_of(first);
             same++) {
            uint64_t address = first[same].hit->address;
            if (has_code ? !tine_window_at(&routine.bytes, address, 1)
                         : address != first->hit->address)
                break;
        }
        if (has_code)
            add_routine(v, &routine, first, same);
        else
            add_unlisted(v, first, same);
    }
}

static tine_error *open_code(view *v)
{
    const tine_subject *subject = v->subject;
    const tine_trace *trace = subject->job->result->trace;
    const tine_module *module = &trace->modules.items[subject->function->module.index];
    v->arch = module->arch;
    if (module->kind != TINE_MODULE_DYNAMIC) {
        tine_error *err =
            tine_result_files_binary(subject->files, subject->function->module, &v->binary);
        if (err && !err->remedy)
            tine_error_remedy(err, "for its time by address alone, use -filter function=NAME in "
                                   "place of -source-object");
        return err;
    }
    TINE_EACH (hit, &subject->hits) {
        const tine_given_name *name = tine_trace_generated_name(trace, hit->site.frame);
        if (name && name->code.size)
            return NULL;
    }
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "the result does not hold the code of %s",
                       subject->function->name),
        "a perf map has only names: have the runtime write a jitdump file, as node --perf-prof "
        "does, and collect again");
}

tine_error *tine_write_assembly(tine_subject *subject, bool by_block, bool by_address)
{
    const tine_report_request *request = subject->job->request;
    TINE_AUTO_LISTING listing = {.field_count = FIELDS};
    TINE_AUTO(tine_disassembler) disassembler = NULL;
    view v = {.subject = subject, .by_address = by_address, .listing = &listing};
    enum tine_syntax syntax = request->uses_att_syntax ? TINE_SYNTAX_ATT : TINE_SYNTAX_INTEL;
    tine_error *err = open_code(&v);
    if (err || (err = tine_disassembler_open(v.arch, syntax, &disassembler)))
        return err;
    v.disassembler = disassembler;
    add_rows(&v);
    if (v.unlisted)
        tine_progress_notice(request->progress,
                             "%zu addresses have no instruction: the bounds of their function are "
                             "not known, its code was not stored, or it is over %zu MB",
                             v.unlisted, TINE_FUNCTION_LIMIT >> 20);

    if (by_block)
        tine_listing_column(&listing, "Basic Block", TINE_COLUMN_KEY, BLOCK);
    tine_listing_column(&listing, "Address", TINE_COLUMN_KEY, ADDRESS);
    tine_listing_column(&listing, "Source Line", 0, LINE);
    if (by_address)
        tine_listing_column(&listing, "Assembly", TINE_COLUMN_KEY, ASSEMBLY);
    else
        tine_listing_column(&listing, "Instructions", 0, INSTRUCTIONS);
    tine_listing_sum(&listing, subject);
    tine_listing_detail(&listing, "Loop Depth", !by_address, DEPTH);
    tine_listing_detail(&listing, "Inlined From", v.has_origins, ORIGIN);
    tine_listing_detail(&listing, "Function", v.is_inlined, HOST);
    tine_listing_detail(&listing, "Source File", false, FILE_NAME);
    if (by_address) {
        tine_listing_column(&listing, "Bytes", TINE_COLUMN_OPTIONAL, BYTES);
        tine_listing_column(&listing, "Jump Target", TINE_COLUMN_OPTIONAL, JUMP);
    }
    return tine_sheet_write(&listing.grid.sheet, subject->job);
}
