#include "unwind/calls.h"

// Whether `address` is a stub that jumps on through the GOT.
static bool is_stub(const tine_code *code, uint64_t address)
{
    enum {
        STUB_INSTRUCTIONS = 5
    };
    tine_window segment = tine_code_segment(code, address);
    tine_instruction next;
    for (size_t i = 0;
         i < STUB_INSTRUCTIONS && code->isa->decode(code->isa, &segment, address, &next); i++) {
        if (next.flow != TINE_FLOW_NEXT)
            return next.flow == TINE_FLOW_STUB_JUMP;
        address += next.size;
    }
    return false;
}

bool tine_calls_may_lead(const tine_code *code, uint64_t return_address, uint64_t callee)
{
    enum {
        MOST_FUNCTIONS = 16,
        MOST_INSTRUCTIONS = 4000
    };
    const tine_isa *isa = code->isa;
    tine_window segment = tine_code_segment(code, return_address - 1);
    uint64_t reached[MOST_FUNCTIONS];
    if (!isa->follows_call(isa, &segment, return_address, &reached[0]) || !reached[0])
        return true;

    // Gathers the functions that the callee jumps to. Whatever cannot be followed may lead
    // anywhere.
    size_t count = 1, budget = MOST_INSTRUCTIONS;
    for (size_t i = 0; i < count; i++) {
        tine_fde fde;
        bool has_bounds = tine_code_function(code, reached[i], &fde);
        if (has_bounds && fde.start == callee)
            return true;
        if (is_stub(code, reached[i])) {
            if (!callee || code->is_library)
                return true;
            continue;
        }
        if (!has_bounds)
            return true;
        tine_instruction next;
        for (uint64_t at = fde.start; at < fde.end; at += next.size) {
            if (!budget-- || !isa->decode(isa, &segment, at, &next) ||
                next.flow == TINE_FLOW_COMPUTED_JUMP || next.flow == TINE_FLOW_STUB_JUMP)
                return true;
            bool is_new = (next.flow == TINE_FLOW_JUMP || next.flow == TINE_FLOW_BRANCH) &&
                          (next.target < fde.start || next.target >= fde.end);
            for (size_t j = 0; is_new && j < count; j++)
                is_new = reached[j] != next.target;
            if (is_new && count == MOST_FUNCTIONS)
                return true;
            if (is_new)
                reached[count++] = next.target;
        }
    }
    return false;
}

// Whether x86-64 code takes the address of `function` with lea, or jumps to it from afar.
static bool refers_to(const tine_window *text, uint64_t function)
{
    const uint8_t *bytes = text->bytes.data;
    for (size_t at = 2; at + sizeof(int32_t) <= text->bytes.size; at++) {
        int32_t distance;
        memcpy(&distance, bytes + at, sizeof distance);
        if (text->address + at + sizeof distance + (uint64_t)distance == function &&
            bytes[at - 1] != 0xe8)
            return true;
    }
    return false;
}

static bool holds_address(const tine_window *window, uint64_t function, size_t step)
{
    uint32_t low = (uint32_t)function;
    for (size_t at = 0; at + sizeof low <= window->bytes.size; at += step)
        if (memcmp(window->bytes.data + at, &low, sizeof low) == 0)
            return true;
    return false;
}

// A tail call from the function next door takes a two-byte jump.
static bool has_short_jump_to(const tine_window *text, uint64_t function)
{
    for (uint64_t at = function - INT8_MAX - 2; at != function - INT8_MIN; at++) {
        const uint8_t *jump = tine_window_at(text, at, 2);
        if (jump && jump[0] == 0xeb && at + 2 + (uint64_t)(int8_t)jump[1] == function)
            return true;
    }
    return false;
}

bool tine_calls_may_enter(const tine_code *code, uint64_t function)
{
    enum {
        LARGEST_SEARCH = 8 << 20
    };
    size_t size = 0;
    TINE_EACH (text, &code->segments)
        size += text->bytes.size;
    TINE_EACH (data, &code->data)
        size += data->bytes.size;
    if (code->isa->arch != TINE_ARCH_X86_64 || size > LARGEST_SEARCH)
        return true;
    // Pointers, relocations and exported symbols all hold the address itself.
    TINE_EACH (data, &code->data)
        if (holds_address(data, function, sizeof(uint32_t)))
            return true;
    TINE_EACH (text, &code->segments)
        if (refers_to(text, function) || holds_address(text, function, 1) ||
            has_short_jump_to(text, function))
            return true;
    return false;
}

// Follows a function that only adapts one calling convention to another, and jumps on.
static uint64_t past_wrapper(const tine_code *code, const tine_window *segment, uint64_t function)
{
    enum {
        WRAPPER_INSTRUCTIONS = 4
    };
    tine_instruction next;
    uint64_t at = function;
    for (size_t i = 0; i < WRAPPER_INSTRUCTIONS && code->isa->decode(code->isa, segment, at, &next);
         i++, at += next.size)
        if (next.flow != TINE_FLOW_NEXT)
            return next.flow == TINE_FLOW_JUMP ? next.target : function;
    return function;
}

uint64_t tine_calls_find_between(const tine_code *code, uint64_t return_address, uint64_t callee)
{
    tine_window segment = tine_code_segment(code, return_address - 1);
    uint64_t middle = 0;
    tine_fde fde;
    if (!code->isa->follows_call(code->isa, &segment, return_address, &middle) || !middle ||
        !tine_code_function(code, past_wrapper(code, &segment, middle), &fde))
        return 0;
    tine_instruction next;
    for (uint64_t at = fde.start; at < fde.end && code->isa->decode(code->isa, &segment, at, &next);
         at += next.size)
        if (next.flow == TINE_FLOW_CALL && next.target == callee)
            return at + next.size;
    return 0;
}
