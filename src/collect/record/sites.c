#include "collect/record/sites.h"

#include "base/os/clock.h"

// An interrupted instruction is checked each time. Callers are many, and nearly all have one rule.
#define CALLER_RECHECK (100 * TINE_MILLISECOND)
#define CALLER_RECHECK_AFTER_NEWS (5 * TINE_MILLISECOND)

enum {
    BEFORE = 32,
    AROUND = 96
};

typedef struct {
    uint8_t bytes[AROUND];
    tine_window window;
    uint64_t hash;
} nearby_code;

static void read_nearby(const tine_sites *sites, uint64_t address, nearby_code *out)
{
    uint64_t start = TINE_MAX(address - BEFORE, sites->recent->start), words[AROUND / 8] = {0};
    size_t size = sites->is_live ? tine_proc_read_memory(sites->thread->life.number, start, words,
                                                         sizeof words)
                                 : 0;
    memcpy(out->bytes, words, sizeof words);
    out->window = (tine_window){start, {out->bytes, size}};
    out->hash = 0;
    for (size_t i = 0; i < TINE_COUNT(words); i++)
        out->hash = tine_hash_pair(out->hash ^ words[i], 0);
}

// Gives a new site if the code has changed so that its rule has: walks may still hold the old one.
static tine_known_site *recheck(tine_sites *sites, tine_known_site *known, uint64_t address)
{
    nearby_code code;
    read_nearby(sites, address, &code);
    known->checked = sites->time;
    known->revision = sites->revision;
    if (!code.window.bytes.size || code.hash == known->code_hash)
        return known;
    known->code_hash = code.hash;
    sites->changes++;
    tine_code_facts facts = {0};
    tine_code_describe_generated(sites->isa, &code.window, address, &facts);
    const tine_rule *old = known->site.rule, *fresh = &facts.rule;
    bool is_same = old->kind == fresh->kind && old->cfa_register == fresh->cfa_register &&
                   old->cfa_offset == fresh->cfa_offset && old->count == fresh->count;
    for (size_t i = 0; is_same && i < old->count; i++)
        is_same = old->saved[i].reg == fresh->saved[i].reg &&
                  old->saved[i].kind == fresh->saved[i].kind &&
                  old->saved[i].offset == fresh->saved[i].offset;
    if (is_same)
        return known;
    known = tine_arena_copy_bytes(&sites->arena, known, sizeof *known);
    known->site.rule = tine_arena_copy_bytes(&sites->arena, fresh, tine_rule_size(fresh));
    return known;
}

static tine_known_site *learn(tine_sites *sites, uint64_t address, uint64_t offset, bool is_return)
{
    tine_code_module *module = sites->recent->module;
    tine_modules_use(sites->modules, module, sites->isa ? sites->isa->arch : TINE_ARCH_UNKNOWN);
    if (module->jit)
        tine_jit_note_hit(module->jit, address - is_return);
    tine_known_site *known = tine_arena_alloc(&sites->arena, 1, sizeof *known);
    // Code that could not be read gets no rule: a frame pointer alone can skip a caller.
    tine_code_facts facts = {.is_credible = true};
    if (module->record.kind == TINE_MODULE_DYNAMIC && sites->isa) {
        nearby_code code;
        read_nearby(sites, address, &code);
        tine_code_describe_generated(sites->isa, &code.window, address, &facts);
        known->code_hash = code.hash;
        known->checked = sites->time;
    } else if (module->code && module->code->isa == sites->isa &&
               tine_elf_code_address(module->elf, offset - is_return, &known->address)) {
        known->address += is_return;
        tine_code_describe(module->code, known->address, is_return, &facts);
    }
    enum tine_frame_kind kind = !is_return                            ? TINE_FRAME_EXACT
                                : facts.rule.kind == TINE_RULE_SIGNAL ? TINE_FRAME_SIGNAL
                                                                      : TINE_FRAME_RETURN;
    known->module = module;
    known->function = facts.function;
    known->site = (tine_site){
        .frame = tine_writer_frame(sites->writer, (tine_frame){offset, module->id, kind}),
        .is_credible = facts.is_credible,
        .rule = tine_arena_copy_bytes(&sites->arena, &facts.rule, tine_rule_size(&facts.rule)),
    };
    return known;
}

static const tine_site *find(tine_site_source *source, uint64_t address, bool is_return)
{
    tine_sites *sites = (tine_sites *)source;
    uint64_t inside = address - is_return;
    const tine_region *region = sites->recent;
    if (!region || inside < region->start || inside >= region->end) {
        region = tine_space_find(&sites->thread->process->space, inside, sites->time);
        if (!region)
            return NULL;
        sites->recent = region;
    }
    uint64_t offset = address - region->start + region->offset;
    uint32_t module_and_kind = region->module->number << 1 | is_return;
    uint32_t position = tine_map_get(&sites->positions, offset, module_and_kind);
    if (!position) {
        TINE_PUSH(&sites->known, learn(sites, address, offset, is_return));
        position = (uint32_t)sites->known.count;
        tine_map_set(&sites->positions, offset, module_and_kind, position);
    }
    tine_known_site **known = &sites->known.items[position - 1];
    if (region->module->jit && sites->isa) {
        if (!sites->has_watched)
            sites->revision = tine_jit_watch(region->module->jit) + sites->changes;
        sites->has_watched = true;
        bool has_news = sites->revision != (*known)->revision;
        uint64_t patience = has_news ? CALLER_RECHECK_AFTER_NEWS : CALLER_RECHECK;
        if (sites->time > (*known)->checked + (is_return ? patience : 0))
            *known = recheck(sites, *known, address);
    }
    return &(*known)->site;
}

tine_sites tine_sites_make(tine_writer *writer, tine_modules *modules, bool is_live)
{
    return (tine_sites){.source = {find}, .writer = writer, .modules = modules, .is_live = is_live};
}

void tine_sites_release(tine_sites *sites)
{
    tine_arena_release(&sites->arena);
    TINE_RELEASE(&sites->known);
    tine_map_release(&sites->positions);
    tine_map_release(&sites->kernel_frames);
}

void tine_sites_focus(tine_sites *sites, const tine_task_thread *thread, const tine_isa *isa,
                      uint64_t time)
{
    sites->thread = thread;
    sites->isa = isa;
    sites->time = time;
    sites->recent = NULL;
    sites->has_watched = false;
}

tine_frame_id tine_sites_kernel_frame(tine_sites *sites, uint64_t address, bool is_return)
{
    tine_frame_id id = {tine_map_get(&sites->kernel_frames, address, is_return)};
    if (!id.index) {
        tine_frame frame = {address, tine_modules_kernel(sites->modules),
                            is_return ? TINE_FRAME_RETURN : TINE_FRAME_EXACT};
        id = tine_writer_frame(sites->writer, frame);
        tine_map_set(&sites->kernel_frames, address, is_return, id.index);
    }
    return id;
}
