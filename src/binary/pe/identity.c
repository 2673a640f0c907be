#include "binary/pe/identity.h"

#include "base/buffer.h"

#include <inttypes.h>

#define TAG "\0PE\0"

enum {
    ID_SIZE = 32,
    TAG_SIZE = sizeof TAG - 1,
};

void tine_pe_identity_store(const tine_pe_identity *identity, tine_arena *arena,
                            tine_module *module)
{
    TINE_AUTO_BUFFER id = {0};
    tine_buffer_append(&id, identity->guid, sizeof identity->guid);
    tine_buffer_le(&id, identity->age, 4);
    tine_buffer_le(&id, identity->timestamp, 4);
    tine_buffer_le(&id, identity->image_size, 4);
    tine_buffer_append(&id, TAG, TAG_SIZE);
    const char *path = tine_arena_copy(arena, identity->pdb_path ? identity->pdb_path : "");
    module->kind = TINE_MODULE_FILE;
    module->build_id = (tine_bytes){tine_arena_copy_bytes(arena, id.items, id.count), id.count};
    module->image = (tine_bytes){(const uint8_t *)path, strlen(path) + 1};
}

bool tine_module_is_pe(const tine_module *module)
{
    return module->kind == TINE_MODULE_FILE && module->build_id.size == ID_SIZE &&
           memcmp(module->build_id.data + ID_SIZE - TAG_SIZE, TAG, TAG_SIZE) == 0;
}

bool tine_pe_identity_load(const tine_module *module, tine_pe_identity *out)
{
    if (!tine_module_is_pe(module))
        return false;
    tine_cursor id = tine_cursor_over(module->build_id), path = tine_cursor_over(module->image);
    memcpy(out->guid, module->build_id.data, sizeof out->guid);
    tine_cursor_seek(&id, sizeof out->guid);
    out->age = tine_cursor_le32(&id);
    out->timestamp = tine_cursor_le32(&id);
    out->image_size = tine_cursor_le32(&id);
    out->pdb_path = tine_cursor_text(&path);
    return true;
}

bool tine_pe_identity_has_pdb(const tine_pe_identity *identity)
{
    static const uint8_t none[sizeof identity->guid];
    return memcmp(identity->guid, none, sizeof none) != 0;
}

const char *tine_pe_identity_binary_key(const tine_pe_identity *identity, tine_arena *arena)
{
    return tine_arena_format(arena, "%08" PRIX32 "%" PRIx32, identity->timestamp,
                             identity->image_size);
}

const char *tine_pe_identity_pdb_key(const tine_pe_identity *identity, tine_arena *arena)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    TINE_AUTO_BUFFER key = {0};
    for (size_t i = 0; i < TINE_COUNT(order); i++)
        tine_buffer_printf(&key, "%02X", identity->guid[order[i]]);
    return tine_arena_format(arena, "%s%" PRIX32, tine_buffer_string(&key), identity->age);
}
