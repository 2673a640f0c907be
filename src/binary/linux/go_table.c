#include "binary/linux/go_table.h"

#define GO_1_18 0xfffffff0
#define GO_1_20 0xfffffff1

static tine_cursor at(tine_bytes table, uint64_t offset)
{
    tine_cursor c = tine_cursor_over(table);
    tine_cursor_seek(&c, offset);
    return c;
}

bool tine_go_table_add(tine_elf_symbols *symbols, tine_elf *elf)
{
    tine_elf_section *section = tine_elf_find(elf, ".gopclntab");
    tine_bytes table =
        tine_elf_read(elf, section ? section : tine_elf_find(elf, ".data.rel.ro.gopclntab"));
    tine_cursor c = tine_cursor_over(table);
    uint32_t magic = tine_cursor_le32(&c);
    size_t word = tine_cursor_le32(&c) >> 24 == 4 ? 4 : 8;
    uint64_t count = tine_cursor_le(&c, word);
    tine_cursor_take(&c, word); // The number of files.
    uint64_t text = tine_cursor_le(&c, word), names = tine_cursor_le(&c, word);
    tine_cursor_take(&c, 3 * word); // Where units, files and lines are.
    uint64_t functions = tine_cursor_le(&c, word);
    // Where the start of the code is left for the loader to fill in, a guess could misname all.
    if (c.failed || (magic != GO_1_18 && magic != GO_1_20) || !text)
        return false;

    // Pairs of a function's start and the place of its record, which ends with one more start.
    c = at(table, functions);
    uint64_t start = text + tine_cursor_le32(&c);
    for (; count && !c.failed; count--) {
        tine_cursor record = at(table, functions + tine_cursor_le32(&c) + 4);
        tine_cursor name = at(table, names + tine_cursor_le32(&record));
        uint64_t end = text + tine_cursor_le32(&c);
        if (!c.failed && !record.failed)
            tine_elf_symbols_put(symbols, tine_cursor_text(&name), (tine_extent){start, end});
        start = end;
    }
    return !c.failed;
}
