// Names for addresses in a module's data.
#include "binary/demangle.h"
#include "binary/linux/module.h"

static void read_variables(tine_elf_module *binary)
{
    tine_elf *const files[] = {binary->debug, binary->elf};
    for (size_t i = 0; i < TINE_COUNT(files) && !binary->variables.all.count; i++)
        if (files[i])
            tine_elf_symbols_add_variables(&binary->variables, files[i], SHT_SYMTAB);
    if (binary->elf && !binary->variables.all.count)
        tine_elf_symbols_add_variables(&binary->variables, binary->elf, SHT_DYNSYM);
    tine_elf_symbols_index(&binary->variables);
    binary->has_variables = true;
}

const char *tine_elf_module_variable(tine_binary *base, uint64_t address, tine_extent *out)
{
    tine_elf_module *binary = (tine_elf_module *)base;
    if (!binary->has_variables)
        read_variables(binary);
    const tine_elf_symbol *symbol = tine_elf_symbols_find(&binary->variables, address);
    if (!symbol)
        return NULL;
    *out = (tine_extent){symbol->start, symbol->end};
    const char *plain =
        tine_arena_copy_bytes(&binary->arena, symbol->name, strcspn(symbol->name + 1, "@") + 1);
    return tine_demangle(plain, &binary->arena).name;
}
