// Which file was at which address when, and the code that .NET generated.
#include "base/os/file.h"
#include "binary/pe/file.h"
#include "collect/etw/state.h"

#include <strings.h>

enum {
    MOST_VOLUMES = 256,
    // How many lower bases are tried for an address: unloaded images may lie inside a later one.
    MOST_BASES_TRIED = 32,
    METHOD_IS_GENERATED = 0x8,
};

void tine_etw_add_volume(tine_etw_decoder *d, const char *device, const char *drive)
{
    if (*device && d->volumes.count < MOST_VOLUMES)
        TINE_PUSH(&d->volumes,
                  (tine_etw_volume){tine_etw_keep(d, device), tine_etw_keep(d, drive)});
}

void tine_etw_take_identity(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    bool is_pdb = record->type == TINE_ETW_PDB_ID;
    uint64_t base = tine_cursor_le(c, record->pointer_size);
    tine_cursor_take(c, is_pdb ? 0 : record->pointer_size);
    uint32_t number = tine_map_intern(&d->identity_numbers, base, tine_cursor_le32(c),
                                      (uint32_t)d->identities.count + 1);
    TINE_EXTEND(&d->identities, number);
    tine_pe_identity *identity = &d->identities.items[number - 1];
    if (!is_pdb) {
        identity->timestamp = tine_cursor_le32(c);
        return;
    }
    const uint8_t *guid = tine_cursor_take(c, sizeof identity->guid);
    if (guid)
        memcpy(identity->guid, guid, sizeof identity->guid);
    identity->age = tine_cursor_le32(c);
    identity->pdb_path = tine_etw_keep(d, tine_cursor_text(c));
}

// Each is for one image event, since another file may be loaded there next.
static tine_pe_identity claim_identity(tine_etw_decoder *d, uint64_t base, uint32_t pid)
{
    uint32_t number = tine_map_get(&d->identity_numbers, base, pid);
    tine_pe_identity identity = {0};
    if (number) {
        identity = d->identities.items[number - 1];
        d->identities.items[number - 1] = (tine_pe_identity){0};
    }
    return identity;
}

static uint32_t find_file(tine_etw_decoder *d, const char *path, const tine_pe_identity *identity)
{
    tine_string_id text = tine_strings_intern(&d->text, path);
    uint64_t guid;
    memcpy(&guid, identity->guid, sizeof guid);
    uint64_t build = ((uint64_t)identity->timestamp << 32 | identity->image_size) ^ guid;
    uint32_t number =
        tine_map_intern(&d->file_numbers, build, text.index, (uint32_t)d->files.count);
    if (number == d->files.count)
        TINE_PUSH(&d->files, (tine_etw_file){tine_strings_get(&d->text, text), *identity, {0}});
    return number;
}

void tine_etw_take_image(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    uint64_t base = tine_cursor_le(c, record->pointer_size);
    uint32_t size = (uint32_t)tine_cursor_le(c, record->pointer_size), pid = tine_cursor_le32(c);
    tine_cursor_take(c, 4);
    uint32_t timestamp = tine_cursor_le32(c);
    tine_cursor_take(c, 4 + record->pointer_size + 16);
    if (c->failed || size > UINT64_MAX - base)
        return;
    TINE_AUTO_FREE char *path = tine_etw_read_text(c);
    tine_pe_identity identity = claim_identity(d, base, pid);
    identity.image_size = size;
    identity.timestamp = identity.timestamp ? identity.timestamp : timestamp;

    // A driver is logged with the process that loaded it, and belongs to all.
    uint32_t owner = base >= d->kernel_start || !pid ? 0 : tine_etw_find_process(d, pid);
    tine_etw_space *space = owner ? &d->processes.items[owner].space : &d->kernel;
    uint32_t place = tine_map_get(&d->loaded, base, owner);
    bool is_load = (record->type & 0xff) == (TINE_ETW_IMAGE_LOAD & 0xff);
    tine_etw_image *last = place ? &space->images.items[place - 1] : NULL;
    space->sorted.count = 0;
    if (last && is_load)
        last->died = TINE_MIN(last->died, record->time);
    // In a trace that has lost its beginning, only the unloading or the last list tells of it.
    if (!last || last->died != UINT64_MAX) {
        uint64_t born = is_load ? record->time : last ? last->died : 0;
        TINE_PUSH(&space->images, (tine_etw_image){base, base + size, born, UINT64_MAX,
                                                   find_file(d, path, &identity)});
        place = (uint32_t)space->images.count;
        tine_map_set(&d->loaded, base, owner, place);
    }
    if (record->type == TINE_ETW_IMAGE_UNLOAD)
        space->images.items[place - 1].died = record->time;
}

static tine_module_id generated_module(tine_etw_decoder *d, uint32_t process)
{
    tine_module_id *id = &d->processes.items[process].generated;
    if (!id->index)
        *id = tine_writer_module(d->options.writer, &(tine_module){.kind = TINE_MODULE_DYNAMIC,
                                                                   .path = "[Dynamic code]"});
    return *id;
}

void tine_etw_take_method(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    uint64_t method = tine_cursor_le64(c);
    tine_cursor_take(c, 8);
    tine_given_name given = {.offset = tine_cursor_le64(c)};
    given.size = tine_cursor_le32(c);
    tine_cursor_take(c, 4);
    uint32_t flags = tine_cursor_le32(c), process = tine_etw_find_process(d, record->pid);
    uint32_t fresh = (uint32_t)d->methods.count + 1;
    if (!(flags & METHOD_IS_GENERATED) || !d->processes.items[process].is_wanted ||
        tine_map_intern(&d->methods, tine_hash_pair(method, 0) ^ given.offset, process, fresh) !=
            fresh)
        return;
    TINE_AUTO_FREE char *type = tine_etw_read_text(c);
    TINE_AUTO_FREE char *member = tine_etw_read_text(c);
    TINE_AUTO_FREE char *name = tine_format("%s%s%s", type, *type ? "." : "", member);
    given.name = name;
    given.module = generated_module(d, process);
    given.since = record->type == TINE_ETW_METHOD ? tine_etw_time(d, record->time) : 0;
    tine_writer_name(d->options.writer, &given);
}

static int by_place(const void *left, const void *right)
{
    const tine_etw_image *a = left, *b = right;
    return a->base != b->base   ? TINE_ORDER(a->base, b->base)
           : a->born != b->born ? TINE_ORDER(a->born, b->born)
                                : TINE_ORDER(a->died, b->died);
}

// How many of the first `count` images come no later than that base and birth.
static size_t count_up_to(const tine_etw_image *images, size_t count, uint64_t base, uint64_t born)
{
    tine_etw_image key = {.base = base, .born = born, .died = UINT64_MAX};
    return TINE_BISECT(at, 0, count, by_place(&images[at], &key) <= 0);
}

static const tine_etw_image *find_image(tine_etw_space *space, uint64_t address, uint64_t tick)
{
    if (!space->sorted.count) {
        TINE_EACH (image, &space->images)
            TINE_PUSH(&space->sorted, *image);
        TINE_SORT(&space->sorted, by_place);
    }
    const tine_etw_image *images = space->sorted.items;
    size_t count = count_up_to(images, space->sorted.count, address, UINT64_MAX);
    for (int tried = 0; count && tried < MOST_BASES_TRIED; tried++) {
        uint64_t base = images[count - 1].base;
        if (images[count - 1].born > tick)
            count = count_up_to(images, count, base, tick);
        const tine_etw_image *image = count ? &images[count - 1] : NULL;
        if (!image || image->base != base)
            continue;
        if (tick <= image->died) // Images that are loaded together do not overlap.
            return address < image->end ? image : NULL;
        count = base ? count_up_to(images, count, base - 1, UINT64_MAX) : 0;
    }
    return NULL;
}

static const char *usual_path(tine_etw_decoder *d, const char *path)
{
    TINE_EACH (volume, &d->volumes)
        if (strncasecmp(path, volume->device, strlen(volume->device)) == 0)
            return tine_arena_format(&d->arena, "%s%s", volume->drive,
                                     path + strlen(volume->device));
    return path;
}

// The file may have been replaced since it was loaded.
static void identify(tine_etw_decoder *d, tine_etw_file *file, tine_module *module)
{
    TINE_AUTO_MAPPING bytes = {0};
    tine_error_free(tine_file_map(module->path, &bytes));
    TINE_AUTO(tine_pe) pe = tine_pe_over(bytes, TINE_PE_ON_DISK);
    if (!pe || pe->identity.image_size != file->identity.image_size ||
        (file->identity.timestamp && pe->identity.timestamp != file->identity.timestamp))
        return;
    file->identity = pe->identity;
    file->identity.pdb_path = tine_etw_keep(d, pe->identity.pdb_path);
    tine_file_info info = tine_file_examine(module->path);
    module->arch = pe->arch;
    module->file_size = info.size;
    module->modified = info.modified;
}

static tine_module_id file_module(tine_etw_decoder *d, tine_etw_file *file)
{
    if (file->id.index)
        return file->id;
    tine_module module = {.path = usual_path(d, file->path)};
    if (d->options.is_local)
        identify(d, file, &module);
    d->has_unidentified |= !d->options.is_local && !d->identities.count;
    tine_pe_identity_store(&file->identity, &d->arena, &module);
    return file->id = tine_writer_module(d->options.writer, &module);
}

const tine_etw_file *tine_etw_locate(tine_etw_decoder *d, uint32_t process, uint64_t address,
                                     uint64_t tick, tine_frame *frame)
{
    bool is_kernel = address >= d->kernel_start;
    const tine_etw_image *image =
        is_kernel ? NULL : find_image(&d->processes.items[process].space, address, tick);
    if (!image)
        image = find_image(&d->kernel, address, tick);
    frame->offset = address - (image ? image->base : 0);
    if (image) {
        frame->module = file_module(d, &d->files.items[image->file]);
        return &d->files.items[image->file];
    }
    if (is_kernel && !d->unknown_kernel.index)
        d->unknown_kernel = tine_writer_module(
            d->options.writer, &(tine_module){.kind = TINE_MODULE_UNKNOWN, .path = "[kernel]"});
    frame->module = is_kernel                                        ? d->unknown_kernel
                    : d->processes.items[process].space.images.count ? generated_module(d, process)
                                                                     : (tine_module_id){0};
    return NULL;
}
