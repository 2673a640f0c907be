// The input is an ELF file, and also the stack that is walked through its code.
#include "fuzz/fuzz.h"

#include "base/arena.h"
#include "collect/record/elf_code.h"
#include "unwind/calls.h"
#include "unwind/frame_size.h"
#include "unwind/walk.h"

typedef struct {
    tine_site_source source;
    const tine_code *code;
    tine_arena arena;
    size_t budget;
} sites;

static const tine_site *find(tine_site_source *source, uint64_t address, bool is_return)
{
    sites *s = (sites *)source;
    if (!s->budget)
        return NULL;
    s->budget--;
    const tine_window *text = &s->code->segments.items[0];
    address = text->address + (address - text->address) % text->bytes.size;
    tine_code_facts facts;
    tine_code_describe(s->code, address, is_return, &facts);
    tine_calls_may_lead(s->code, address, facts.function);
    tine_calls_may_enter(s->code, facts.function);
    tine_frame_size(s->code, address, is_return, &(uint32_t){0});
    tine_site *site = tine_arena_alloc(&s->arena, 1, sizeof *site);
    *site = (tine_site){
        .is_credible = true,
        .rule = tine_arena_copy_bytes(&s->arena, &facts.rule, tine_rule_size(&facts.rule))};
    return site;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum {
        WALKS = 24,
        STACK = 1 << 20
    };
    TINE_AUTO_FREE uint8_t *file = tine_copy_bytes(data, size);
    tine_elf_code *elf = tine_elf_code_from_memory(file, size);
    sites s = {{find}, elf ? tine_elf_code_load(elf) : NULL, {0}, 0};
    for (size_t i = 0;
         s.code && s.code->segments.count && s.code->segments.items[0].bytes.size && i < WALKS;
         i++) {
        tine_elf_code_build_id(elf);
        tine_elf_code_data_address(elf, i << 12, size * i, &(uint64_t){0});
        tine_registers registers = {0};
        for (unsigned reg = 0; reg < TINE_REGISTERS; reg++)
            tine_registers_set(&registers, reg, STACK + reg * 8);
        registers.value[s.code->isa->pc] = s.code->segments.items[0].bytes.size * i / WALKS;
        TINE_AUTO_VEC tine_site_list found = {0};
        tine_walk walk;
        s.budget = 6;
        if (tine_walk_begin(s.code->isa, &registers, &s.source, &found, &walk))
            tine_walk_run(&walk, &(tine_window){STACK, {data, size}}, &s.source, &found);
    }
    tine_arena_release(&s.arena);
    tine_elf_code_free(elf);
    return 0;
}
