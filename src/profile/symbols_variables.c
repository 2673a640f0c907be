#include "profile/symbols_table.h"
#include "profile/variables.h"

static int by_extent(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const tine_variable *variable = item;
    return address < variable->start ? -1 : address - variable->start >= variable->size;
}

const tine_variable *tine_symbols_variable(const tine_symbols *symbols, tine_module_id module,
                                           uint64_t address)
{
    const tine_variables *all = &symbols->modules.items[module.index].variables;
    return all->count ? bsearch(&address, all->items, all->count, sizeof *all->items, by_extent)
                      : NULL;
}

static int by_start(const void *left, const void *right)
{
    return TINE_ORDER(((const tine_variable *)left)->start, ((const tine_variable *)right)->start);
}

static void drop_overlaps(tine_variables *variables)
{
    TINE_SORT(variables, by_start);
    size_t kept = 0;
    TINE_EACH (each, variables)
        if (!kept ||
            each->start - variables->items[kept - 1].start >= variables->items[kept - 1].size)
            variables->items[kept++] = *each;
    variables->count = kept;
}

static void add(tine_name_table *table, tine_variable variable)
{
    variable.name = tine_keep_text(&table->strings, variable.name);
    TINE_PUSH(&table->about.variables, variable);
}

void tine_name_table_find_variables(tine_name_table *table, tine_binary *binary,
                                    const tine_offsets *addresses)
{
    tine_extent extent = {0};
    TINE_EACH (address, addresses) {
        if (*address >= extent.start && *address < extent.end)
            continue;
        const char *name = tine_binary_variable(binary, *address, &extent);
        if (name)
            add(table, (tine_variable){extent.start, extent.end - extent.start, name});
    }
    drop_overlaps(&table->about.variables);
}

void tine_name_table_merge_variables(tine_name_table *to, const tine_name_table *from)
{
    TINE_EACH (variable, &from->about.variables)
        add(to, *variable);
    drop_overlaps(&to->about.variables);
}

void tine_name_table_put_variables(const tine_name_table *table, tine_buffer *to)
{
    TINE_AUTO_BUFFER own = {0};
    TINE_EACH (variable, &table->about.variables) {
        tine_buffer_varint(&own, variable->start);
        tine_buffer_varint(&own, variable->size);
        tine_buffer_text(&own, variable->name);
    }
    tine_buffer_blob(to, tine_buffer_bytes(&own));
}

void tine_name_table_get_variables(tine_name_table *table, tine_cursor *c)
{
    tine_cursor own = tine_cursor_over(tine_cursor_left(c) ? tine_cursor_blob(c) : (tine_bytes){0});
    while (tine_cursor_left(&own) && !own.failed) {
        tine_variable variable = {.start = tine_cursor_varint(&own)};
        variable.size = tine_cursor_varint(&own);
        variable.name = tine_cursor_text(&own);
        add(table, variable);
    }
    c->failed |= own.failed;
    drop_overlaps(&table->about.variables);
}
