#include "unwind/operands.h"

enum {
    SP_OR_ZERO = 31
};

#define BITS(low, count) (word >> (low) & ((1u << (count)) - 1))
#define SIGNED_BITS(low, count) \
    ((BITS(low, count) ^ (uint64_t)1 << ((count)-1)) - ((uint64_t)1 << ((count)-1)))

// For the fields in which 31 means zero.
static uint64_t bit_of(uint32_t reg)
{
    return reg == SP_OR_ZERO ? 0 : (uint64_t)1 << reg;
}

static void describe_single(uint32_t word, tine_operands *out)
{
    bool is_vector = BITS(26, 1);
    unsigned scale = is_vector && BITS(23, 1) ? 4 : BITS(30, 2);
    bool is_atomic = !BITS(24, 1) && BITS(21, 1) && BITS(10, 2) != 2;
    if (!is_vector && (BITS(22, 2) || is_atomic))
        out->written |= bit_of(BITS(0, 5));
    if (BITS(24, 1)) {
        out->address.constant = (uint64_t)BITS(10, 12) << scale;
    } else if (!BITS(21, 1)) {
        bool is_post_indexed = BITS(10, 2) == 1, writes_back = BITS(10, 1);
        uint64_t offset = SIGNED_BITS(12, 9);
        out->address.constant = is_post_indexed ? 0 - offset : writes_back ? 0 : offset;
        out->is_address_after = writes_back;
    } else if (!is_atomic && BITS(16, 5) != SP_OR_ZERO) {
        bool is_whole = BITS(13, 1);
        out->address.terms[1].factor = BITS(12, 1) ? 1u << scale : 1;
        out->address.terms[1].reg = is_whole ? BITS(16, 5) : TINE_REGISTERS;
    }
}

static void describe_pair(uint32_t word, tine_operands *out)
{
    bool is_vector = BITS(26, 1), is_post_indexed = BITS(23, 2) == 1;
    uint64_t offset = SIGNED_BITS(15, 7) << (2 + (is_vector ? BITS(30, 2) : BITS(31, 1)));
    if (!is_vector && BITS(22, 1))
        out->written |= bit_of(BITS(0, 5)) | bit_of(BITS(10, 5));
    out->is_address_after = BITS(23, 1);
    out->address.constant = is_post_indexed ? 0 - offset : out->is_address_after ? 0 : offset;
}

static void describe_access(uint32_t word, uint64_t address, tine_operands *out)
{
    uint8_t base = BITS(5, 5);
    out->touches_memory = true;
    out->address = (tine_linear){.terms = {{1, base}}};
    if (BITS(28, 2) == 3) {
        describe_single(word, out);
    } else if (BITS(28, 2) == 2) {
        describe_pair(word, out);
    } else if (BITS(28, 2) == 1 && !BITS(24, 1)) { // A literal.
        out->address =
            (tine_linear){.constant = address + SIGNED_BITS(5, 19) * 4, .is_link_time = true};
        out->written = BITS(26, 1) ? 0 : bit_of(BITS(0, 5));
    } else if (BITS(26, 1)) { // Several vectors, perhaps with a step afterwards.
        out->is_address_after = BITS(23, 1);
        out->address.terms[1].factor = out->is_address_after;
        out->address.terms[1].reg = TINE_REGISTERS;
    } else { // Exclusive and ordered.
        out->written = bit_of(BITS(0, 5)) | bit_of(BITS(10, 5)) | bit_of(BITS(16, 5));
    }
    if (out->is_address_after)
        out->written |= (uint64_t)1 << base;
}

static void describe_arithmetic(uint32_t word, uint64_t address, tine_operands *out)
{
    uint8_t to = BITS(0, 5), first = BITS(5, 5), second = BITS(16, 5);
    uint64_t sign = BITS(30, 1) ? UINT64_MAX : 1;
    // Nearly all the rest write the register in their lowest bits, if they write any.
    out->written = bit_of(to);
    out->defined = to == SP_OR_ZERO ? TINE_REGISTERS : to;
    if ((word & 0x9f800000) == 0x91000000) { // add, sub: a constant
        out->definition = (tine_linear){.constant = sign * (BITS(10, 12) << 12 * BITS(22, 1)),
                                        .terms = {{1, first}}};
    } else if ((word & 0x9fe00000) == 0x8b000000) { // add, sub: a register, shifted left
        out->definition =
            (tine_linear){.terms = {{first != SP_OR_ZERO, first},
                                    {second == SP_OR_ZERO ? 0 : sign << BITS(10, 6), second}}};
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) { // mov
        out->definition = (tine_linear){.terms = {{second != SP_OR_ZERO, second}}};
    } else if ((word & 0x9f000000) == 0x90000000) { // adrp
        uint64_t pages = SIGNED_BITS(5, 19) << 2 | BITS(29, 2);
        out->definition = (tine_linear){.constant = (address & ~(uint64_t)0xfff) + (pages << 12),
                                        .is_link_time = true};
    } else {
        out->defined = TINE_REGISTERS;
    }
}

bool tine_operands_aarch64(const tine_window *code, uint64_t address, tine_operands *out)
{
    uint64_t wide;
    if (!tine_window_word(code, address, 4, &wide))
        return false;
    uint32_t word = (uint32_t)wide;
    *out = (tine_operands){.defined = TINE_REGISTERS,
                           .enters_kernel = (word & 0xffe0001f) == 0xd4000001};
    if ((word & 0x0a000000) == 0x08000000) {
        describe_access(word, address, out);
    } else if ((word & 0x9e000000) == 0x84000000) { // SVE: a base, and an offset in vectors.
        out->touches_memory = true;
        bool is_contiguous = BITS(29, 2) == 1 || (BITS(29, 2) == 3 && BITS(14, 1));
        out->address = (tine_linear){.terms = {{is_contiguous, BITS(5, 5)}, {1, TINE_REGISTERS}}};
    } else {
        describe_arithmetic(word, address, out);
    }
    return true;
}
