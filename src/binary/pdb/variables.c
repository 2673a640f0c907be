// Global and static variables.
#include "binary/pdb/state.h"

static void add_variables(tine_pdb *pdb, tine_cursor c, tine_pdb_variables *to)
{
    for (tine_pdb_record record; tine_pdb_next_record(&c, &record);) {
        bool is_public = record.kind == S_PUB32;
        if (!is_public && record.kind != S_LDATA32 && record.kind != S_GDATA32)
            continue;
        uint32_t type = tine_cursor_le32(&record.body), offset = tine_cursor_le32(&record.body);
        uint32_t rva = tine_pdb_rva(pdb, tine_cursor_le16(&record.body), offset);
        const char *name = tine_cursor_text(&record.body);
        if (rva && *name)
            TINE_PUSH(to, (tine_pdb_variable){rva, is_public ? 0 : tine_pdb_type_size(pdb, type),
                                              name, is_public});
    }
}

void tine_pdb_list_variables(tine_pdb *pdb, tine_pdb_variables *to)
{
    add_variables(pdb, tine_cursor_over(tine_msf_read(&pdb->msf, pdb->symbols_stream)), to);
    // Those that are static in a function are only among its own records.
    TINE_EACH (unit, &pdb->units) {
        tine_cursor stream = tine_cursor_over(tine_msf_read(&pdb->msf, unit->stream));
        add_variables(pdb, tine_pdb_cursor_at(tine_pdb_take(&stream, unit->symbols_size), 4), to);
    }
}
