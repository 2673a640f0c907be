// Linkers agree on neither the size nor the order of stubs. But each one jumps through a slot of
// the GOT, and the relocation of that slot says where to.
#include "binary/linux/plt.h"

#include "base/map.h"
#include "base/text.h"

#include <inttypes.h>

typedef struct {
    tine_elf_section *symbols;
    uint64_t symbol, addend;
} slot;

typedef struct {
    tine_elf *elf;
    const tine_elf_symbols *symbols;
    tine_elf_symbols *stubs;
    TINE_VEC(slot) slots;
    tine_map by_address;
    tine_map by_index; // Those of .rela.plt.
} namer;

static bool is_plt(const tine_elf_section *section)
{
    return (section->header.sh_flags & SHF_EXECINSTR) &&
           (strcmp(section->name, ".plt") == 0 || strcmp(section->name, ".iplt") == 0 ||
            tine_text_starts_with(section->name, ".plt."));
}

bool tine_plt_holds(const tine_elf *elf, uint64_t address)
{
    TINE_EACH (section, &elf->sections)
        if (address - section->header.sh_addr < section->header.sh_size && is_plt(section))
            return true;
    return false;
}

static bool is_call_slot(unsigned machine, uint64_t type)
{
    if (machine == EM_AARCH64)
        return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT ||
               type == R_AARCH64_IRELATIVE;
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || // The same on i386.
           type == (machine == EM_386 ? R_386_IRELATIVE : R_X86_64_IRELATIVE);
}

static void read_slots(namer *n, tine_elf_section *section)
{
    tine_elf *elf = n->elf;
    size_t word = elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    unsigned type_bits = word == 8 ? 32 : 8;
    bool is_lazy = tine_text_ends_with(section->name, ".plt");
    slot found = {0};
    if (section->header.sh_link < elf->sections.count)
        found.symbols = &elf->sections.items[section->header.sh_link];
    tine_cursor c = tine_cursor_over(tine_elf_read(elf, section));
    for (uint64_t index = 0; tine_cursor_left(&c); index++) {
        uint64_t address = tine_cursor_le(&c, word), info = tine_cursor_le(&c, word);
        found.addend = section->header.sh_type == SHT_RELA ? tine_cursor_le(&c, word) : 0;
        found.symbol = info >> type_bits;
        if (c.failed || !is_call_slot(elf->header.e_machine, info ^ found.symbol << type_bits))
            continue;
        if (section->header.sh_type == SHT_REL) {
            tine_cursor stored = tine_cursor_over(tine_elf_bytes_at(elf, address));
            found.addend = tine_cursor_le(&stored, word);
        }
        TINE_PUSH(&n->slots, found);
        tine_map_set(&n->by_address, address, 0, (uint32_t)n->slots.count);
        if (is_lazy)
            tine_map_set(&n->by_index, index, 0, (uint32_t)n->slots.count);
    }
}

static const char *target_name(namer *n, uint32_t number)
{
    if (!number)
        return "";
    const slot *found = &n->slots.items[number - 1];
    const char *name = tine_elf_symbol_name(n->elf, found->symbols, found->symbol);
    if (name)
        return name;
    name = tine_elf_symbols_find_ifunc(n->symbols, found->addend);
    return name ? name : tine_arena_format(&n->stubs->arena, "ifunc_0x%" PRIx64, found->addend);
}

static uint64_t got_base(const tine_elf *elf)
{
    const tine_elf_section *got = tine_elf_find(elf, ".got.plt");
    got = got ? got : tine_elf_find(elf, ".got");
    return got ? got->header.sh_addr : 0;
}

static uint32_t x86_slot(namer *n, tine_bytes code, uint64_t address)
{
    bool is_wide = n->elf->header.e_machine == EM_X86_64;
    for (size_t at = 0; at + 6 <= code.size; at++) {
        if (code.data[at] != 0xff || (code.data[at + 1] != 0x25 && code.data[at + 1] != 0xa3))
            continue;
        int32_t operand;
        memcpy(&operand, code.data + at + 2, sizeof operand);
        uint64_t target = (uint64_t)(int64_t)operand;
        if (is_wide) // jmp *operand(%rip)
            target += address + at + 6;
        else // jmp *operand, or jmp *operand(%ebx)
            target = (uint32_t)(target + (code.data[at + 1] == 0xa3 ? got_base(n->elf) : 0));
        uint32_t number = tine_map_get(&n->by_address, target, 0);
        if (number)
            return number;
    }
    // Where stubs come in two halves, the one that binds lazily pushes its relocation's place.
    if (code.size < 9 || memcmp(code.data, "\xf3\x0f\x1e", 3) != 0 || code.data[4] != 0x68)
        return 0;
    uint32_t pushed;
    memcpy(&pushed, code.data + 5, sizeof pushed);
    return tine_map_get(&n->by_index, is_wide ? pushed : pushed / sizeof(Elf32_Rel), 0);
}

static void name_x86_stubs(namer *n, tine_bytes code, uint64_t start)
{
    // A stub that only jumps is padded to eight bytes, with a two-byte nop.
    bool is_short =
        code.size >= 8 && code.data[0] == 0xff && code.data[6] == 0x66 && code.data[7] == 0x90;
    size_t size = is_short ? 8 : 16;
    for (size_t at = 0; at + size <= code.size; at += size) {
        uint32_t number = x86_slot(n, (tine_bytes){code.data + at, size}, start + at);
        tine_elf_symbols_put(n->stubs, target_name(n, number),
                             (tine_extent){start + at, start + at + size});
    }
}

// adrp x16, PAGE; ldr x17, [x16, OFFSET]; perhaps more; br x17.
static void name_aarch64_stubs(namer *n, tine_bytes code, uint64_t start)
{
    tine_cursor c = tine_cursor_over(code);
    uint64_t first = start, page = 0;
    uint32_t number = 0;
    while (tine_cursor_left(&c) >= 4) {
        uint64_t address = start + c.pos;
        uint32_t word = tine_cursor_le32(&c);
        if (word == 0xd503201f && first == address) { // Padding.
            first += 4;
        } else if ((word & 0x9f00001f) == 0x90000010) {
            int32_t pages = (int32_t)((word >> 5 & 0x7ffff) << 13 | (word >> 29 & 3) << 11) / 2048;
            page = (address & ~UINT64_C(0xfff)) + (uint64_t)((int64_t)pages * 4096);
        } else if ((word & 0xffc003ff) == 0xf9400211) {
            number = tine_map_get(&n->by_address, page + (uint64_t)(word >> 10 & 0xfff) * 8, 0);
        } else if (word == 0xd61f0220) {
            tine_elf_symbols_put(n->stubs, target_name(n, number),
                                 (tine_extent){first, address + 4});
            first = address + 4;
            number = 0;
        }
    }
}

void tine_plt_name(tine_elf *elf, const tine_elf_symbols *symbols, tine_elf_symbols *stubs)
{
    namer n = {.elf = elf, .symbols = symbols, .stubs = stubs};
    TINE_EACH (section, &elf->sections)
        if ((section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
            (section->header.sh_flags & SHF_ALLOC))
            read_slots(&n, section);
    TINE_EACH (section, &elf->sections) {
        if (!is_plt(section))
            continue;
        if (elf->header.e_machine == EM_AARCH64)
            name_aarch64_stubs(&n, tine_elf_read(elf, section), section->header.sh_addr);
        else
            name_x86_stubs(&n, tine_elf_read(elf, section), section->header.sh_addr);
    }
    tine_elf_symbols_index(stubs);
    TINE_RELEASE(&n.slots);
    tine_map_release(&n.by_address);
    tine_map_release(&n.by_index);
}
