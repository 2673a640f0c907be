// The input is tried as the contents of symbols.bin, as /proc/kallsyms and as a mangled name.
#include "fuzz/fuzz.h"

#include "binary/demangle.h"
#include "binary/linux/kallsyms.h"
#include "profile/symbols_table.h"

static bool same_chains(const tine_name_table *a, const tine_name_table *b)
{
    for (size_t i = 0; i < a->locations.count && a->locations.count == b->locations.count; i++) {
        const tine_location *x = &a->locations.items[i], *y = &b->locations.items[i];
        if (x->line != y->line || strcmp(x->file, y->file) != 0 ||
            strcmp(a->functions.items[x->function.index].full_name,
                   b->functions.items[y->function.index].full_name) != 0)
            return false;
    }
    return a->locations.count == b->locations.count && a->sites.count == b->sites.count;
}

// Whatever is accepted must survive being stored again, and being merged with itself.
static void read_stored(tine_bytes bytes)
{
    tine_module modules[] = {{.path = ""}, {.path = ""}};
    tine_trace trace = {.modules = {modules, TINE_COUNT(modules), 0}};
    TINE_AUTO_NAME_TABLES first = {0};
    TINE_AUTO_NAME_TABLES second = {0};
    TINE_EXTEND(&first, TINE_COUNT(modules));
    TINE_EXTEND(&second, TINE_COUNT(modules));
    if (!tine_name_tables_decode(bytes, &trace, &first))
        return;
    TINE_AUTO_BUFFER again = {0};
    tine_name_tables_encode(&first, &trace, &again);
    if (!tine_name_tables_decode(tine_buffer_bytes(&again), &trace, &second) ||
        !same_chains(&first.items[1], &second.items[1]))
        abort();
    tine_name_table_merge(&first.items[1], &second.items[1]);
}

static void read_kallsyms(tine_bytes bytes)
{
    tine_buffer text = {0};
    tine_buffer_append(&text, bytes.data, bytes.size);
    tine_kallsyms list = {0};
    tine_kallsyms_adopt(&list, &text);
    tine_bytes name;
    tine_extent extent;
    for (uint64_t address = 0; address < 0x400; address += 0x55)
        if (tine_kallsyms_find(&list, address, &name, &extent) &&
            (!name.size || extent.start > address))
            abort();
    tine_kallsyms_release(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_stored((tine_bytes){data, size});
    read_kallsyms((tine_bytes){data, size});
    TINE_AUTO_ARENA arena = {0};
    tine_demangle(tine_arena_copy_bytes(&arena, data, size), &arena);
    return 0;
}
