#include "collect/windows/spaces.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"

#include <psapi.h>

// Another DLL may take the place of one that is unloaded, so each is checked again after this long.
#define TRUST TINE_MILLISECOND
#define TRUST_IN_WINDOWS (250 * TINE_MILLISECOND)

enum {
    LONGEST_PATH = 1 << 15,
    EXECUTABLE = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY
};

void tine_images_release(tine_images *images)
{
    TINE_EACH (known, &images->known) {
        free(known->path);
        tine_image_free(known->image);
    }
    TINE_RELEASE(&images->known);
}

static bool read_memory(tine_pe_space *self, uint64_t address, void *to, size_t size)
{
    return ReadProcessMemory(((tine_space *)self)->process, (void *)address, to, size, NULL);
}

// The kernel names a file by its volume's device. The caller frees the path that users know.
static char *path_of(const wchar_t *device_path)
{
    wchar_t drive[] = L"A:", device[MAX_PATH];
    for (DWORD drives = GetLogicalDrives(); drives; drives >>= 1, drive[0]++) {
        size_t size = drives & 1 && QueryDosDeviceW(drive, device, MAX_PATH) ? wcslen(device) : 0;
        if (!size || _wcsnicmp(device_path, device, size) != 0 || device_path[size] != L'\\')
            continue;
        TINE_AUTO_FREE char *rest = tine_narrow(device_path + size);
        return tine_format("%c:%s", drive[0], rest);
    }
    TINE_AUTO_FREE char *path = tine_narrow(device_path);
    if (tine_text_starts_with(path, "\\Device\\Mup\\"))
        return tine_format("\\%s", path + strlen("\\Device\\Mup"));
    if (tine_text_starts_with(path, "\\??\\"))
        return tine_copy(path + strlen("\\??\\"));
    return tine_format("\\\\?\\GLOBALROOT%s", path);
}

static bool is_in_windows(const char *path)
{
    wchar_t wide[MAX_PATH] = {0};
    GetSystemWindowsDirectoryW(wide, MAX_PATH);
    TINE_AUTO_FREE char *folder = tine_narrow(wide);
    return _strnicmp(path, folder, strlen(folder)) == 0 &&
           _strnicmp(path + strlen(folder), "\\Sys", 4) == 0;
}

static bool is_same_build(const tine_pe_identity *a, const tine_pe_identity *b)
{
    return a->timestamp == b->timestamp && a->image_size == b->image_size && a->age == b->age &&
           memcmp(a->guid, b->guid, sizeof a->guid) == 0;
}

// Takes over `image`.
static const tine_known_image *intern(tine_images *images, const char *path, tine_image *image)
{
    TINE_EACH (known, &images->known) {
        if (strcmp(known->path, path) == 0 &&
            is_same_build(&known->image->pe->identity, &image->pe->identity)) {
            tine_image_free(image);
            return known;
        }
    }
    TINE_AUTO_ARENA arena = {0};
    tine_file_info file = tine_file_examine(path);
    tine_module module = {
        .arch = image->pe->arch, .path = path, .file_size = file.size, .modified = file.modified};
    tine_pe_identity_store(&image->pe->identity, &arena, &module);
    if (module.arch == TINE_ARCH_X86)
        image->frames = tine_pe_frames_open(&module);
    TINE_PUSH(&images->known, (tine_known_image){tine_copy(path), image,
                                                 tine_writer_module(images->writer, &module)});
    return &images->known.items[images->known.count - 1];
}

// For the caller to free. NULL if no file is mapped there.
static wchar_t *mapped_name(const tine_space *space, uint64_t base)
{
    wchar_t name[LONGEST_PATH];
    size_t count = GetMappedFileNameW(space->process, (void *)base, name, LONGEST_PATH - 1);
    name[count] = L'\0';
    return count ? wcscpy(tine_alloc(count + 1, sizeof *name), name) : NULL;
}

static bool add_mapping(tine_space *space, uint64_t base, tine_pe_place *out)
{
    TINE_AUTO_FREE wchar_t *device_path = mapped_name(space, base);
    tine_image *image = device_path ? tine_image_read(&space->space, base) : NULL;
    if (!image)
        return false;
    TINE_AUTO_FREE char *path = path_of(device_path);
    const char *name = tine_text_base_name(path);
    const tine_known_image *known = intern(space->images, path, image);
    *out = (tine_pe_place){&space->space, known->image, base, known->module};
    tine_image_prepare(out,
                       tine_same_name(name, "ntdll.dll") || tine_same_name(name, "win32u.dll"));
    TINE_PUSH(&space->mappings,
              (tine_mapping){*out, TINE_TAKE(device_path), space->now, is_in_windows(path)});
    return true;
}

// The headers tell a rebuilt file from the old one, and the name tells twins apart.
static bool is_still_there(tine_space *space, tine_mapping *mapping)
{
    if (space->now - mapping->checked < (mapping->is_lasting ? TRUST_IN_WINDOWS : TRUST))
        return true;
    mapping->checked = space->now;
    uint8_t page[4096];
    if (!read_memory(&space->space, mapping->place.base, page, sizeof page))
        return WaitForSingleObject(space->process, 0) == WAIT_OBJECT_0;
    TINE_AUTO(tine_pe) now = tine_pe_over((tine_bytes){page, sizeof page}, TINE_PE_LOADED);
    const tine_pe_identity *then = &mapping->place.image->pe->identity;
    TINE_AUTO_FREE wchar_t *name = mapped_name(space, mapping->place.base);
    return now && now->identity.timestamp == then->timestamp &&
           now->identity.image_size == then->image_size && name &&
           wcscmp(name, mapping->device_path) == 0;
}

static bool find(tine_pe_space *self, uint64_t address, tine_pe_place *out)
{
    tine_space *space = (tine_space *)self;
    for (size_t i = space->mappings.count; i-- > 0;) {
        tine_mapping *mapping = &space->mappings.items[i];
        if (address - mapping->place.base >= mapping->place.image->pe->bytes.size)
            continue;
        if (is_still_there(space, mapping)) {
            *out = mapping->place;
            return true;
        }
        free(mapping->device_path);
        *mapping = space->mappings.items[--space->mappings.count];
    }
    MEMORY_BASIC_INFORMATION region;
    if (!VirtualQueryEx(space->process, (void *)address, &region, sizeof region) ||
        region.State != MEM_COMMIT || !(region.Protect & EXECUTABLE))
        return false;
    if (region.Type == MEM_IMAGE)
        return add_mapping(space, (uint64_t)region.AllocationBase, out);
    if (!space->generated.index)
        space->generated = tine_writer_module(
            space->images->writer, &(tine_module){TINE_MODULE_DYNAMIC, .path = "[Dynamic code]"});
    *out = (tine_pe_place){self, .module = space->generated};
    return true;
}

void tine_space_init(tine_space *space, tine_images *images, HANDLE process)
{
    *space = (tine_space){{read_memory, find}, images, .process = process};
}

void tine_space_release(tine_space *space)
{
    TINE_EACH (mapping, &space->mappings)
        free(mapping->device_path);
    TINE_RELEASE(&space->mappings);
}
