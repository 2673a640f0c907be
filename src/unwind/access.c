#include "unwind/access.h"

#include "unwind/operands.h"

enum {
    STARTS_INSTRUCTION = 1 << 0,
    STARTS_BLOCK = 1 << 1,
    FLOW_SHIFT = 2, // The rest of a mark is the instruction's enum tine_flow.
};

enum {
    LARGEST_FUNCTION = 1 << 20,
    MOST_MARKS = 16 << 20,
    LONGEST_RECOMPUTATION = 16, // Instructions.
    LARGEST_FIELD_OFFSET = 1 << 16,
};

void tine_access_estimator_release(tine_access_estimator *estimator)
{
    tine_map_release(&estimator->outlines);
    TINE_RELEASE(&estimator->marks);
}

// A mark for each byte of the function, valid until the next call. x86 cannot be decoded backward.
static const uint8_t *outline(tine_access_estimator *estimator, const tine_access_code *code)
{
    const tine_window *function = &code->function;
    size_t size = function->bytes.size;
    uint64_t key = tine_hash_pair(function->address, (uint32_t)size);
    uint32_t known = tine_map_get(&estimator->outlines, key, code->module);
    if (known && known - 1 + size <= estimator->marks.count)
        return estimator->marks.items + known - 1;
    if (estimator->marks.count > MOST_MARKS)
        tine_access_estimator_release(estimator);
    size_t first = estimator->marks.count;
    tine_map_set(&estimator->outlines, key, code->module, (uint32_t)first + 1);
    TINE_EXTEND(&estimator->marks, first + size);
    uint8_t *marks = estimator->marks.items + first;
    tine_instruction each;
    for (size_t at = 0;
         at < size && code->isa->decode(code->isa, function, function->address + at, &each);
         at += each.size) {
        marks[at] |= (uint8_t)(STARTS_INSTRUCTION | each.flow << FLOW_SHIFT);
        if (each.target && each.target - function->address < size)
            marks[each.target - function->address] |= STARTS_BLOCK;
    }
    return marks;
}

// A place in a function, moving backward.
typedef struct {
    const tine_access_code *code;
    const uint8_t *marks;
    size_t at;
} place;

// False where the thread may have come from elsewhere.
static bool step_back(place *p)
{
    if (!p->at || p->marks[p->at] & STARTS_BLOCK)
        return false;
    do
        p->at--;
    while (p->at && !(p->marks[p->at] & STARTS_INSTRUCTION));
    return true;
}

static enum tine_flow flow_at(const place *p)
{
    return (enum tine_flow)(p->marks[p->at] >> FLOW_SHIFT);
}

static bool read_operands(const place *p, tine_operands *out)
{
    const tine_access_code *code = p->code;
    uint64_t address = code->function.address + p->at;
    return code->isa->arch == TINE_ARCH_AARCH64
               ? tine_operands_aarch64(&code->function, address, out)
               : tine_operands_x86(code->isa, &code->function, address, out);
}

// An address, as far as it is known.
typedef struct {
    uint64_t constant, registers;
    bool has_base;                        // Some part of it is not scaled, and so may be a pointer.
    uint64_t pending[TINE_REGISTERS + 1]; // The factors of values that are yet to be found.
} sum;

static void add(sum *to, const tine_linear *more, uint64_t factor, uint64_t bias)
{
    to->constant += factor * (more->constant + (more->is_link_time ? bias : 0));
    for (size_t i = 0; i < TINE_COUNT(more->terms); i++)
        to->pending[more->terms[i].reg] += factor * more->terms[i].factor;
}

// Takes from the sample the values that have not changed since. Returns a bit for each other one.
static uint64_t settle(sum *s, const tine_registers *registers, uint64_t written)
{
    uint64_t left = 0;
    for (unsigned reg = 0; reg <= TINE_REGISTERS; reg++) {
        if (!s->pending[reg])
            continue;
        if (reg == TINE_REGISTERS || written >> reg & 1 || !tine_registers_have(registers, reg)) {
            left |= (uint64_t)1 << reg;
            continue;
        }
        s->registers += s->pending[reg] * registers->value[reg];
        s->has_base |= s->pending[reg] == 1;
        s->pending[reg] = 0;
    }
    return left;
}

// An instruction may overwrite its own address register. That value is then worked out again from
// the instructions of the block that made it.
static tine_access locate(place p, const tine_operands *access, const tine_registers *registers)
{
    const tine_access_code *code = p.code;
    sum s = {0};
    add(&s, &access->address, 1, code->bias);
    uint64_t written = access->is_address_after ? 0 : access->written;
    uint64_t left = settle(&s, registers, written);
    tine_operands earlier;
    for (size_t steps = 0; left && steps < LONGEST_RECOMPUTATION && step_back(&p) &&
                           flow_at(&p) == TINE_FLOW_NEXT && read_operands(&p, &earlier);
         steps++) {
        uint64_t factor = earlier.defined < TINE_REGISTERS ? s.pending[earlier.defined] : 0;
        for (unsigned reg = 0; reg < TINE_REGISTERS; reg++) {
            if (!(earlier.written >> reg & 1))
                continue;
            s.pending[TINE_REGISTERS] |= reg != earlier.defined && s.pending[reg];
            s.pending[reg] = 0;
        }
        add(&s, &earlier.definition, factor, code->bias);
        written |= earlier.written;
        left = settle(&s, registers, written);
    }
    uint64_t mask = code->isa->word_size == 4 ? UINT32_MAX : UINT64_MAX;
    if (!left)
        return (tine_access){.kind = TINE_ACCESS_ESTIMATED,
                             .address = (s.constant + s.registers) & mask};
    // With an index missing, a small offset could lead out of the object.
    bool is_offset = s.constant + LARGEST_FIELD_OFFSET < 2 * (uint64_t)LARGEST_FIELD_OFFSET;
    if (is_offset && !s.has_base)
        return (tine_access){.kind = TINE_ACCESS_UNPLACED};
    return (tine_access){.kind = TINE_ACCESS_NEAR,
                         .address = (s.registers + (is_offset ? 0 : s.constant)) & mask};
}

tine_access tine_access_estimate(tine_access_estimator *estimator, const tine_access_code *code,
                                 const tine_registers *registers)
{
    const tine_access unplaced = {.kind = TINE_ACCESS_UNPLACED},
                      no_memory = {.kind = TINE_ACCESS_NO_MEMORY};
    uint64_t offset = registers->value[code->isa->pc] - code->bias - code->function.address;
    if (offset >= code->function.bytes.size || code->function.bytes.size > LARGEST_FUNCTION)
        return unplaced;
    place p = {code, outline(estimator, code), (size_t)offset};
    tine_operands operands;
    if (!(p.marks[p.at] & STARTS_INSTRUCTION) || !read_operands(&p, &operands))
        return unplaced;
    if (operands.repeats)
        return locate(p, &operands, registers);
    if (!step_back(&p) || !read_operands(&p, &operands))
        return unplaced;
    if (operands.enters_kernel)
        return (tine_access){.kind = TINE_ACCESS_KERNEL};
    if (flow_at(&p) == TINE_FLOW_CALL) // A return brought the thread here.
        return no_memory;
    if (flow_at(&p) == TINE_FLOW_BRANCH) {
        if (!step_back(&p) || !read_operands(&p, &operands) || !operands.compares)
            return no_memory;
    } else if (flow_at(&p) != TINE_FLOW_NEXT) {
        return unplaced;
    }
    return operands.touches_memory ? locate(p, &operands, registers) : no_memory;
}
