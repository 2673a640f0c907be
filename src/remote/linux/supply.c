#include "remote/linux/supply.h"

#include "base/os/file.h"
#include "binary/binary.h"
#include "binary/linux/elf_file.h"

static void add_debug_files(tine_supply *supply, tine_finder *finder, const tine_want *want)
{
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = &want->module});
    tine_binary_survey(binary);
    const char *own = "";
    TINE_EACH (place, tine_binary_places(binary)) {
        if (place->role == TINE_ROLE_BINARY && place->outcome == TINE_OUTCOME_USED)
            own = place->path;
        bool has_names =
            place->outcome == TINE_OUTCOME_USED || place->outcome == TINE_OUTCOME_NO_LINES;
        if (has_names && want->roles >> place->role & 1 && strcmp(place->path, own) != 0)
            TINE_PUSH(&supply->queue, (tine_supplied_file){tine_copy(place->path), place->role});
    }
}

void tine_supply_add(tine_supply *supply, const char *dir, const tine_want *want)
{
    TINE_AUTO_FREE char *archive = tine_path_join(dir, TINE_ARCHIVED_BINARIES);
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){.archive = archive});
    if (want->roles == 1u << TINE_ROLE_BINARY) {
        char *path = tine_binary_locate(finder, &want->module);
        if (path)
            TINE_PUSH(&supply->queue, (tine_supplied_file){path, TINE_ROLE_BINARY});
    } else {
        add_debug_files(supply, finder, want);
    }
    TINE_PUSH(&supply->queue, (tine_supplied_file){0});
}

static void begin_file(tine_supply *supply, const tine_supplied_file *file, tine_buffer *to)
{
    tine_file_unmap(&supply->contents);
    supply->sent = 0;
    tine_error_free(tine_file_map(file->path, &supply->contents));
    if (!supply->contents.size)
        return;
    TINE_AUTO(tine_elf) elf = tine_elf_over(supply->contents);
    tine_sent_file_put(to, &(tine_sent_file){file->role, file->path,
                                             elf ? elf->build_id : (tine_bytes){0},
                                             supply->contents.size});
    if (supply->contents.size > TINE_FETCH_LIMIT)
        supply->sent = supply->contents.size;
}

bool tine_supply_send(tine_supply *supply, tine_buffer *to)
{
    size_t size = TINE_MIN(supply->contents.size - supply->sent, (size_t)TINE_PIECE_SIZE);
    if (size) {
        tine_message_put(to, TINE_MESSAGE_DATA,
                         (tine_bytes){supply->contents.data + supply->sent, size});
        supply->sent += size;
        return true;
    }
    if (supply->next == supply->queue.count)
        return false;
    const tine_supplied_file *file = &supply->queue.items[supply->next++];
    if (file->path)
        begin_file(supply, file, to);
    else
        tine_message_put(to, TINE_MESSAGE_SERVED, (tine_bytes){0});
    return true;
}

void tine_supply_release(tine_supply *supply)
{
    TINE_EACH (file, &supply->queue)
        free(file->path);
    TINE_RELEASE(&supply->queue);
    tine_file_unmap(&supply->contents);
}
