#include "binary/code/x86.h"

#include "base/text.h"

#include <Zydis/Zydis.h>

enum {
    FWAIT = 0x9b
};

typedef struct {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    bool waits;
} decoded;

// Assemblers write fstsw and its kin as fwait and a second instruction, and objdump lists fwait and
// any x87 instruction as one.
static bool is_waiting_form(const uint8_t *bytes, size_t left)
{
    return left >= 3 && bytes[0] == FWAIT && (bytes[1] & 0xf8) == 0xd8;
}

static bool decode(const tine_routine *routine, uint64_t address, bool is_full, decoded *out)
{
    const uint8_t *bytes = tine_window_at(&routine->bytes, address, 1);
    size_t left = routine->bytes.bytes.size - (address - routine->bytes.address);
    bool is_wide = routine->arch == TINE_ARCH_X86_64;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    out->waits = is_waiting_form(bytes, left);
    bytes += out->waits;
    left -= out->waits;
    if (is_full)
        return ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, bytes, left, &out->instruction, out->operands));
    // Finalization decodes every function that was hit, and this is several times as fast.
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, left, &out->instruction));
}

static enum tine_flow flow_of(const ZydisDecodedInstruction *instruction)
{
    bool is_relative = instruction->raw.imm[0].is_relative;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return TINE_FLOW_CALL;
    case ZYDIS_MNEMONIC_RET:
        return TINE_FLOW_RETURN;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return TINE_FLOW_TRAP;
    case ZYDIS_MNEMONIC_JMP:
        if (is_relative)
            return TINE_FLOW_JUMP;
        // A switch has its target in a register, or in a table with an index.
        return instruction->raw.modrm.mod == 3 || instruction->raw.modrm.rm == 4
                   ? TINE_FLOW_COMPUTED_JUMP
                   : TINE_FLOW_STUB_JUMP;
    default:
        return is_relative ? TINE_FLOW_BRANCH : TINE_FLOW_NEXT;
    }
}

void tine_x86_step(const tine_routine *routine, tine_step *step)
{
    decoded d;
    *step = (tine_step){.address = step->address, .size = 1, .flow = TINE_FLOW_TRAP};
    if (!decode(routine, step->address, false, &d))
        return;
    step->size = d.instruction.length + d.waits;
    step->flow = flow_of(&d.instruction);
    if (d.instruction.raw.imm[0].is_relative)
        step->target = step->address + step->size + d.instruction.raw.imm[0].value.u;
    if (routine->arch == TINE_ARCH_X86)
        step->target = (uint32_t)step->target;
}

uint64_t tine_x86_reference(const tine_routine *routine, const tine_step *step)
{
    decoded d;
    if (step->size < 6 || !decode(routine, step->address, true, &d))
        return 0;
    for (size_t i = 0; i < d.instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &d.operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (operand->mem.base == ZYDIS_REGISTER_RIP)
            return step->address + step->size + (uint64_t)operand->mem.disp.value;
        if (operand->mem.base == ZYDIS_REGISTER_NONE && operand->mem.segment == ZYDIS_REGISTER_DS)
            return (uint32_t)operand->mem.disp.value;
    }
    return 0;
}

static enum tine_instruction_set set_of(ZydisISAExt extension)
{
    static const struct {
        ZydisISAExt extension;
        enum tine_instruction_set set;
    } sets[] = {
        {ZYDIS_ISA_EXT_MMX, TINE_SET_MMX},           {ZYDIS_ISA_EXT_SSE, TINE_SET_SSE},
        {ZYDIS_ISA_EXT_SSE2, TINE_SET_SSE2},         {ZYDIS_ISA_EXT_SSE3, TINE_SET_SSE3},
        {ZYDIS_ISA_EXT_SSSE3, TINE_SET_SSSE3},       {ZYDIS_ISA_EXT_SSE4, TINE_SET_SSE4},
        {ZYDIS_ISA_EXT_AVX, TINE_SET_AVX},           {ZYDIS_ISA_EXT_AVX2, TINE_SET_AVX2},
        {ZYDIS_ISA_EXT_AVX2GATHER, TINE_SET_AVX2},   {ZYDIS_ISA_EXT_FMA, TINE_SET_FMA},
        {ZYDIS_ISA_EXT_AVX512EVEX, TINE_SET_AVX512}, {ZYDIS_ISA_EXT_AMX_TILE, TINE_SET_AMX},
        {ZYDIS_ISA_EXT_AMX_INT8, TINE_SET_AMX},      {ZYDIS_ISA_EXT_AMX_BF16, TINE_SET_AMX},
    };
    for (size_t i = 0; i < TINE_COUNT(sets); i++)
        if (sets[i].extension == extension)
            return sets[i].set;
    return TINE_SET_OTHER;
}

static bool starts_with_any(const char *text, const char *const *stems)
{
    while (*stems && !tine_text_starts_with(text, *stems))
        stems++;
    return *stems;
}

// `name` has no leading v. The d of pminsd and its kin is that of a doubleword.
static bool is_scalar_form(const char *name)
{
    static const char *const endings[] = {"ss", "sd", "sh"}, *const sources[] = {"ss2", "sd2",
                                                                                 "sh2"};
    bool is_scalar = false;
    for (size_t i = 0; i < TINE_COUNT(endings); i++)
        is_scalar |= tine_text_ends_with(name, endings[i]) || strstr(name, sources[i]);
    return is_scalar && *name != 'p' && !tine_text_starts_with(name, "broadcast");
}

static enum tine_width width_of(ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_MMX:
    case ZYDIS_REGCLASS_XMM:
        return TINE_WIDTH_128;
    case ZYDIS_REGCLASS_YMM:
        return TINE_WIDTH_256;
    case ZYDIS_REGCLASS_ZMM:
    case ZYDIS_REGCLASS_TMM: // By its rows.
        return TINE_WIDTH_512;
    default:
        return TINE_WIDTH_SCALAR;
    }
}

void tine_x86_count(const tine_routine *routine, const tine_step *step, tine_mix *mix)
{
    static const char *const helpers[] = {
        "mov",  "and",   "or",       "xor",   "pand",  "por",    "pxor",    "unpck",
        "shuf", "blend", "pternlog", "pinsr", "pextr", "insert", "extract", NULL};
    decoded d;
    if (!decode(routine, step->address, true, &d) || d.instruction.mnemonic == ZYDIS_MNEMONIC_NOP ||
        d.instruction.meta.category == ZYDIS_CATEGORY_PREFETCH)
        return;
    enum tine_width width = TINE_WIDTH_SCALAR;
    const ZydisDecodedOperand *memory = NULL;
    for (const ZydisDecodedOperand *each = d.operands;
         each < d.operands + d.instruction.operand_count_visible; each++) {
        if (each->type == ZYDIS_OPERAND_TYPE_REGISTER)
            width = TINE_MAX(width, width_of(each->reg.value));
        else if (each->type == ZYDIS_OPERAND_TYPE_MEMORY && each->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            memory = each;
    }
    if (width == TINE_WIDTH_SCALAR) {
        if (d.instruction.meta.isa_ext == ZYDIS_ISA_EXT_X87)
            tine_mix_count(mix, width, TINE_SET_X87);
        else
            mix->counts[width] += memory != NULL;
        return;
    }
    const char *name = ZydisMnemonicGetString(d.instruction.mnemonic);
    name += *name == 'v';
    bool only_helps = width == TINE_WIDTH_128 && starts_with_any(name, helpers);
    if (only_helps && (!memory || memory->mem.base == ZYDIS_REGISTER_RIP))
        return;
    if (is_scalar_form(name) || (only_helps && memory->size < 128))
        width = TINE_WIDTH_SCALAR;
    tine_mix_count(mix, width, set_of(d.instruction.meta.isa_ext));
}

bool tine_x86_is_padding(tine_bytes instruction)
{
    tine_cursor c = tine_cursor_over(instruction);
    uint8_t opcode = tine_cursor_u8(&c);
    while (opcode == 0x66 || opcode == 0x2e)
        opcode = tine_cursor_u8(&c);
    uint8_t next = tine_cursor_u8(&c);
    // 32-bit code pads with lea esi, [esi + 0].
    return opcode == 0x90 || opcode == 0xcc || (opcode == 0x0f && next == 0x1f) ||
           (opcode == 0x8d && (next == 0x76 || next == 0x74 || next == 0xb6 || next == 0xb4) &&
            instruction.data[instruction.size - 1] == 0);
}

// Zydis spells a condition as Intel's tables do; compilers and objdump have their own choice.
static void print_usual_spelling(const char *text, tine_buffer *to)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const conditions[][2] = {{"z", "e"},   {"nz", "ne"}, {"nb", "ae"},
                                                {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}};
    size_t word = strcspn(text, " ");
    for (size_t i = 0; i < TINE_COUNT(stems) * TINE_COUNT(conditions); i++) {
        const char *stem = stems[i % TINE_COUNT(stems)];
        const char *const *spellings = conditions[i / TINE_COUNT(stems)];
        if (word == strlen(stem) + strlen(spellings[0]) && tine_text_starts_with(text, stem) &&
            tine_text_starts_with(text + strlen(stem), spellings[0])) {
            tine_buffer_printf(to, "%s%s%s", stem, spellings[1], text + word);
            return;
        }
    }
    tine_buffer_puts(to, text);
}

void tine_x86_print(const tine_routine *routine, const tine_step *step, enum tine_syntax syntax,
                    tine_buffer *to)
{
    static const ZydisFormatterProperty paddings[] = {
        ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
    bool is_att = syntax == TINE_SYNTAX_ATT;
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter,
                       is_att ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, !is_att);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    for (size_t i = 0; i < TINE_COUNT(paddings); i++)
        ZydisFormatterSetProperty(&formatter, paddings[i], (ZyanUPointer)ZYDIS_PADDING_DISABLED);

    decoded d;
    char text[256];
    if (!decode(routine, step->address, true, &d))
        return;
    // A long nop has a register field, which no assembler writes.
    if (d.instruction.mnemonic == ZYDIS_MNEMONIC_NOP && d.instruction.operand_count_visible == 2)
        d.instruction.operand_count_visible = 1;
    if (!ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &d.instruction, d.operands,
                                                      d.instruction.operand_count_visible, text,
                                                      sizeof text, step->address + d.waits, NULL)))
        return;
    // The form that waits lacks the n of fnstsw. AT&T stars a target that is not direct, and Zydis
    // leaves the star out.
    bool lacks_star = is_att && !step->target && !strchr(text, '*') &&
                      (d.instruction.mnemonic == ZYDIS_MNEMONIC_CALL ||
                       d.instruction.mnemonic == ZYDIS_MNEMONIC_JMP);
    const char *operand = strrchr(text, ' ');
    if (d.waits && tine_text_starts_with(text, "fn") && !tine_text_starts_with(text, "fnop"))
        tine_buffer_printf(to, "f%s", text + 2);
    else if (d.waits)
        tine_buffer_printf(to, "fwait; %s", text);
    else if (lacks_star && operand)
        tine_buffer_printf(to, "%.*s *%s", (int)(operand - text), text, operand + 1);
    else
        print_usual_spelling(text, to);
}
