#include "unwind/code.h"

#include "unwind/scan.h"

enum {
    SCAN_BUDGET = 2000,
    // Generated code mostly keeps a frame pointer, and has its own ways to leave a function. A
    // short scan catches just the edges of a frame, and trampolines.
    GENERATED_SCAN_BUDGET = 6,
    ENTRY_CODE_SIZE = 96,
    ENTRY_SCAN_BUDGET = 32,
};

void tine_code_release(tine_code *code)
{
    TINE_RELEASE(&code->segments);
    TINE_RELEASE(&code->data);
    TINE_RELEASE(&code->stack_starts);
    tine_cfi_release(&code->eh_frame);
    tine_cfi_release(&code->debug_frame);
}

tine_window tine_code_segment(const tine_code *code, uint64_t address)
{
    TINE_EACH (segment, &code->segments)
        if (tine_window_at(segment, address, 1))
            return *segment;
    return (tine_window){0};
}

const tine_cfi *tine_code_function(const tine_code *code, uint64_t address, tine_fde *out)
{
    if (tine_cfi_find(&code->eh_frame, address, out))
        return &code->eh_frame;
    return tine_cfi_find(&code->debug_frame, address, out) ? &code->debug_frame : NULL;
}

static bool starts_a_stack(const tine_code *code, const tine_window *segment, uint64_t address)
{
    TINE_EACH (range, &code->stack_starts)
        if (address > range->start && address <= range->end)
            return true;
    // A goroutine starts with a return address just past the nop that opens runtime.goexit, which
    // is a nop, a call and a nop.
    const uint8_t *bytes = code->is_go && code->isa->arch == TINE_ARCH_X86_64
                               ? tine_window_at(segment, address - 2, 8)
                               : NULL;
    return bytes && bytes[0] == 0xcc && bytes[1] == 0x90 && bytes[2] == 0xe8 && bytes[7] == 0x90;
}

// Start-up code is often written by hand, without tables. Old linkers give a library the start of
// its code as an entry point, but what is there returns.
static bool is_entry_code(const tine_code *code, const tine_window *segment, uint64_t address)
{
    tine_rule rule;
    return code->entry && address - code->entry < ENTRY_CODE_SIZE &&
           !tine_scan_rule(code->isa, segment, address, ENTRY_SCAN_BUDGET, &rule);
}

static void guess_rule(const tine_isa *isa, const tine_window *code, uint64_t address,
                       size_t budget, tine_rule *out)
{
    if (!tine_scan_rule(isa, code, address, budget, out))
        *out = (tine_rule){.kind = TINE_RULE_FRAME_POINTER};
}

void tine_code_describe(const tine_code *code, uint64_t address, bool is_return,
                        tine_code_facts *out)
{
    const tine_isa *isa = code->isa;
    uint64_t site = address - is_return, target;
    tine_window segment = tine_code_segment(code, site);
    tine_fde fde;
    const tine_cfi *table = tine_code_function(code, site, &fde);
    tine_rule *rule = &out->rule;
    out->function = table ? fde.start : 0;

    // The tables that describe the trampolines of the kernel, musl and Go are absent or partial.
    if (isa->signal_rule(isa, &segment, address, rule)) {
        out->is_credible = true;
        return;
    }
    bool follows_call = is_return && isa->follows_call(isa, &segment, address, &target);
    if ((!table && is_entry_code(code, &segment, address)) ||
        (is_return && starts_a_stack(code, &segment, address)))
        *rule = (tine_rule){.kind = TINE_RULE_ENTRY};
    else if (!table || !tine_cfi_rule(table, &fde, site, rule))
        guess_rule(isa, &segment, address, SCAN_BUDGET, rule);
    else if (code->is_go && table->is_debug_frame && rule->kind == TINE_RULE_TABLE &&
             isa->arch == TINE_ARCH_X86_64)
        rule->kind = TINE_RULE_GO;
    out->is_credible =
        follows_call || rule->kind == TINE_RULE_ENTRY || rule->kind == TINE_RULE_SIGNAL;
}

void tine_code_describe_generated(const tine_isa *isa, const tine_window *nearby, uint64_t address,
                                  tine_code_facts *out)
{
    out->function = 0;
    out->is_credible = true; // The code may have changed since the call.
    if (!isa->signal_rule(isa, nearby, address, &out->rule))
        guess_rule(isa, nearby, address, GENERATED_SCAN_BUDGET, &out->rule);
}
