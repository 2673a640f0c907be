#include "interchange/perf/kernel.h"

#include "base/text.h"
#include "collect/record/elf_code.h"

#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#define IMAGE_NAME "[kernel.kallsyms]"

enum {
    MOST_PARTS = 1 << 16,
    NOTES_BYTES = 4096,
    VDSO_BYTES = 1 << 16
};

// The first part that starts past `address`.
static size_t first_past(const tine_perf_kernel *kernel, uint64_t address)
{
    return TINE_BISECT(at, 0, kernel->parts.count, kernel->parts.items[at].start <= address);
}

static void add_part(tine_perf_kernel *kernel, tine_kernel_part part)
{
    if (kernel->parts.count == MOST_PARTS)
        return;
    part.path = tine_arena_copy(&kernel->header->arena, part.path);
    size_t at = first_past(kernel, part.start);
    TINE_PUSH(&kernel->parts, part);
    tine_kernel_part *parts = kernel->parts.items;
    memmove(parts + at + 1, parts + at, (kernel->parts.count - 1 - at) * sizeof part);
    parts[at] = part;
}

void tine_perf_kernel_map(tine_perf_kernel *kernel, const tine_mapping *mapping)
{
    if (!tine_text_starts_with(mapping->path, IMAGE_NAME)) {
        add_part(kernel, (tine_kernel_part){mapping->start, mapping->end, .path = mapping->path});
        return;
    }
    tine_arena *arena = &kernel->header->arena;
    kernel->anchor = tine_arena_copy(arena, mapping->path + strlen(IMAGE_NAME));
    kernel->anchor_address = mapping->offset;
    kernel->start = mapping->start;
    kernel->end = mapping->end ? mapping->end : UINT64_MAX; // Addresses may have been hidden.
    tine_bytes id = mapping->build_id;
    if (id.size)
        kernel->build_id = (tine_bytes){tine_arena_copy_bytes(arena, id.data, id.size), id.size};
}

void tine_perf_kernel_add_program(tine_perf_kernel *kernel, uint64_t start, uint64_t size,
                                  const char *name)
{
    add_part(kernel, (tine_kernel_part){start, start + size, name, .is_program = true});
}

static bool judge(tine_perf_kernel *kernel)
{
    tine_perf_header *header = kernel->header;
    tine_bytes id =
        kernel->build_id.size ? kernel->build_id : tine_perf_header_build_id(header, IMAGE_NAME);
    FILE *file = id.size ? fopen("/sys/kernel/notes", "re") : NULL;
    if (file) {
        uint8_t notes[NOTES_BYTES];
        size_t size = fread(notes, 1, sizeof notes, file);
        fclose(file);
        return memmem(notes, size, id.data, id.size) != NULL;
    }
    struct utsname own;
    return uname(&own) == 0 && header->host && strcmp(header->host, own.nodename) == 0 &&
           header->release && strcmp(header->release, own.release) == 0;
}

bool tine_perf_kernel_is_running(tine_perf_kernel *kernel)
{
    if (!kernel->is_judged)
        kernel->is_running = judge(kernel);
    kernel->is_judged = true;
    return kernel->is_running;
}

tine_bytes tine_perf_kernel_vdso(tine_perf_kernel *kernel)
{
    if (kernel->vdso.data || !tine_perf_kernel_is_running(kernel))
        return kernel->vdso;
    TINE_AUTO_FREE uint8_t *image = tine_alloc(VDSO_BYTES, 1);
    size_t size =
        tine_proc_read_memory((uint32_t)getpid(), getauxval(AT_SYSINFO_EHDR), image, VDSO_BYTES);
    tine_elf_code *elf = size ? tine_elf_code_from_memory(image, size) : NULL;
    tine_bytes id = elf ? tine_elf_code_build_id(elf) : (tine_bytes){0};
    kernel->vdso =
        (tine_bytes){tine_arena_copy_bytes(&kernel->header->arena, id.data, id.size), id.size};
    tine_elf_code_free(elf);
    return kernel->vdso;
}

// 0 if there is no such symbol, or if this user may not see addresses.
static uint64_t present_address(const char *symbol)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    TINE_AUTO_FREE char *ending = tine_format(" %s\n", symbol);
    TINE_AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    uint64_t address = 0;
    while (file && getline(&line, &capacity, file) > 0) {
        if (tine_text_ends_with(line, ending)) {
            address = strtoull(line, NULL, 16);
            break;
        }
    }
    if (file)
        fclose(file);
    return address;
}

// The id of this boot lets finalization name the module's addresses.
static tine_module_id add_module(tine_perf_kernel *kernel, const char *path, bool is_of_this_boot)
{
    TINE_AUTO_FREE char *boot =
        is_of_this_boot ? tine_proc_text("/proc/sys/kernel/random/boot_id") : NULL;
    tine_module module = {.kind = TINE_MODULE_KERNEL, .path = path};
    module.build_id = (tine_bytes){(const uint8_t *)boot, boot ? strlen(boot) : 0};
    return tine_writer_module(kernel->writer, &module);
}

static void add_image(tine_perf_kernel *kernel)
{
    bool is_anchored = kernel->anchor_address && tine_perf_kernel_is_running(kernel);
    uint64_t present = is_anchored ? present_address(kernel->anchor) : 0;
    kernel->shift = present ? present - kernel->anchor_address : 0;
    kernel->image = add_module(kernel, "vmlinux", present != 0);
}

// Whether /proc/modules has a module of this name at this address.
static bool is_still_loaded(tine_perf_kernel *kernel, const tine_kernel_part *part)
{
    if (!tine_perf_kernel_is_running(kernel))
        return false;
    if (!kernel->loaded_modules) {
        TINE_AUTO_FREE char *text = tine_proc_text("/proc/modules");
        kernel->loaded_modules = tine_format("\n%s", text ? text : "");
    }
    const char *base = tine_text_base_name(part->path);
    base += *base == '[';
    TINE_AUTO_FREE char *name = tine_format("\n%.*s ", (int)strcspn(base, ".]"), base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    const char *line = strstr(kernel->loaded_modules, name);
    const char *address = line ? strstr(line, " 0x") : NULL;
    return address && strtoull(address, NULL, 16) == part->start;
}

static void add_part_module(tine_perf_kernel *kernel, tine_kernel_part *part)
{
    part->id = add_module(kernel, part->path, !part->is_program && is_still_loaded(kernel, part));
    if (part->is_program)
        tine_writer_name(
            kernel->writer,
            &(tine_given_name){part->id, part->start, part->end - part->start, .name = part->path});
}

tine_frame_id tine_perf_kernel_frame(tine_perf_kernel *kernel, uint64_t address, bool is_return)
{
    size_t past = first_past(kernel, address);
    tine_kernel_part *part = past ? &kernel->parts.items[past - 1] : NULL;
    if (part && address >= part->end)
        part = NULL;
    if (!part && (address < kernel->start || address >= kernel->end))
        return tine_perf_unmapped_frame(kernel->writer, address);
    if (part && !part->id.index)
        add_part_module(kernel, part);
    if (!part && !kernel->image.index)
        add_image(kernel);

    tine_frame frame = {part ? address : address + kernel->shift, part ? part->id : kernel->image,
                        is_return ? TINE_FRAME_RETURN : TINE_FRAME_EXACT};
    uint32_t module_and_kind = frame.module.index << 1 | is_return;
    tine_frame_id id = {tine_map_get(&kernel->frames, address, module_and_kind)};
    if (!id.index) {
        id = tine_writer_frame(kernel->writer, frame);
        tine_map_set(&kernel->frames, address, module_and_kind, id.index);
    }
    return id;
}

void tine_perf_kernel_release(tine_perf_kernel *kernel)
{
    TINE_RELEASE(&kernel->parts);
    tine_map_release(&kernel->frames);
    free(kernel->loaded_modules);
}
