// The pointers in an ELF file that the loader fills in.
#include "binary/linux/module.h"

// Only the GOT counts: the program may change any other pointer.
static void add_relocations(tine_elf *elf, tine_elf_section *section, tine_slots *to)
{
    const tine_elf_section *tables[] = {tine_elf_find(elf, ".got"), tine_elf_find(elf, ".got.plt")};
    tine_elf_section *symbols = &elf->sections.items[section->header.sh_link];
    tine_cursor c = tine_cursor_over(tine_elf_read(elf, section));
    while (tine_cursor_left(&c) >= sizeof(Elf64_Rela)) {
        uint64_t address = tine_cursor_le64(&c), info = tine_cursor_le64(&c);
        uint64_t addend = tine_cursor_le64(&c);
        for (size_t i = 0; i < TINE_COUNT(tables); i++) {
            if (!tables[i] || address - tables[i]->header.sh_addr >= tables[i]->header.sh_size)
                continue;
            if (ELF64_R_TYPE(info) == R_X86_64_RELATIVE)
                tine_slots_add(to, address, NULL, addend);
            else
                tine_slots_add(to, address, tine_elf_symbol_name(elf, symbols, ELF64_R_SYM(info)),
                               0);
        }
    }
}

void tine_elf_module_add_slots(tine_binary *base, tine_slots *to)
{
    tine_elf *elf = ((tine_elf_module *)base)->elf;
    if (!elf || elf->header.e_machine != EM_X86_64)
        return;
    TINE_EACH (section, &elf->sections)
        if (section->header.sh_type == SHT_RELA && section->header.sh_flags & SHF_ALLOC &&
            section->header.sh_link < elf->sections.count)
            add_relocations(elf, section, to);
}
