#include "collect/record/sites.h"

static void describe_generated(const tine_sites *sites, uint64_t address, tine_code_facts *out)
{
    enum {
        BEFORE = 32,
        AROUND = 96
    };
    uint8_t bytes[AROUND];
    uint64_t start = TINE_MAX(address - BEFORE, sites->recent->start);
    size_t size = sites->is_live ? tine_proc_read_memory(sites->thread->life.number, start, bytes,
                                                         sizeof bytes)
                                 : 0;
    tine_code_describe_generated(sites->isa, &(tine_window){start, {bytes, size}}, address, out);
}

static const tine_known_site *learn(tine_sites *sites, uint64_t address, uint64_t offset,
                                    bool is_return)
{
    tine_code_module *module = sites->recent->module;
    tine_modules_use(sites->modules, module);
    tine_known_site *known = tine_arena_alloc(&sites->arena, 1, sizeof *known);
    // Code that could not be read gets no rule: a frame pointer alone can skip a caller.
    tine_code_facts facts = {.is_credible = true};
    if (module->record.kind == TINE_MODULE_DYNAMIC && sites->isa) {
        describe_generated(sites, address, &facts);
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
    return &sites->known.items[position - 1]->site;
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
