#include "binary/linux/elf_file.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/linux/unpack.h"

#include <pthread.h>

enum {
    COMPRESS_ZSTD = 2 // Newer than some systems' <elf.h>.
};

static tine_bytes part_of(const tine_elf *elf, uint64_t offset, uint64_t size)
{
    tine_cursor c = tine_cursor_over(elf->bytes);
    tine_cursor_seek(&c, offset);
    c = tine_cursor_slice(&c, size);
    return (tine_bytes){c.data, c.size};
}

static void find_build_id(tine_elf *elf, tine_bytes notes, uint64_t stated_alignment)
{
    size_t alignment = stated_alignment == 8 ? 8 : 4;
    tine_cursor c = tine_cursor_over(notes);
    while (!elf->build_id.size && tine_cursor_left(&c)) {
        uint32_t name_size = tine_cursor_le32(&c), size = tine_cursor_le32(&c);
        uint32_t type = tine_cursor_le32(&c);
        const uint8_t *name = tine_cursor_take(&c, name_size);
        tine_cursor_take(&c, -c.pos & (alignment - 1));
        const uint8_t *id = tine_cursor_take(&c, size);
        if (id && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0)
            elf->build_id = (tine_bytes){id, size};
        tine_cursor_take(&c, -c.pos & (alignment - 1));
    }
}

static void read_sections(tine_elf *elf)
{
    size_t count = 0, names = 0;
    if (elf_getshdrnum(elf->handle, &count) != 0 || (elf->header.e_shoff && !count) ||
        (count && elf_getshdrstrndx(elf->handle, &names) != 0)) {
        elf->is_damaged = true;
        return;
    }
    TINE_EXTEND(&elf->sections, count);
    for (size_t i = 0; i < count; i++) {
        tine_elf_section *section = &elf->sections.items[i];
        GElf_Shdr *header = &section->header;
        section->handle = elf_getscn(elf->handle, i);
        if (gelf_getshdr(section->handle, header))
            section->name = elf_strptr(elf->handle, names, header->sh_name);
        bool is_cut = i && header->sh_type != SHT_NOBITS &&
                      part_of(elf, header->sh_offset, header->sh_size).size != header->sh_size;
        if (!section->name || is_cut) {
            elf->is_damaged = true;
            *section = (tine_elf_section){.name = ""};
        } else if (header->sh_type == SHT_NOTE) {
            find_build_id(elf, part_of(elf, header->sh_offset, header->sh_size),
                          header->sh_addralign);
        }
    }
}

static void read_segments(tine_elf *elf)
{
    size_t count = 0;
    GElf_Phdr header;
    elf_getphdrnum(elf->handle, &count);
    for (size_t i = 0; i < count && i < PN_XNUM && gelf_getphdr(elf->handle, (int)i, &header);
         i++) {
        tine_segment segment = {header.p_offset, header.p_filesz, header.p_vaddr};
        if (header.p_type == PT_NOTE)
            find_build_id(elf, part_of(elf, segment.offset, segment.size), header.p_align);
        if (header.p_type == PT_GNU_EH_FRAME)
            elf->eh_frame_header = header.p_vaddr;
        if (header.p_type == PT_LOAD)
            TINE_PUSH(&elf->loaded, segment);
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
            TINE_PUSH(&elf->code, segment);
    }
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

tine_elf *tine_elf_over(tine_bytes bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    if (bytes.size < sizeof(Elf32_Ehdr) || memcmp(bytes.data, ELFMAG, SELFMAG) != 0 ||
        bytes.data[EI_DATA] != ELFDATA2LSB)
        return NULL;
    TINE_AUTO(tine_elf) elf = TINE_NEW(tine_elf);
    elf->bytes = bytes;
    elf->handle = elf_memory((char *)bytes.data, bytes.size);
    if (!gelf_getehdr(elf->handle, &elf->header))
        return NULL;
    // libelf would unpack these names in place, and the bytes are not ours to change.
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf->handle, &names) == 0 &&
        gelf_getshdr(elf_getscn(elf->handle, names), &header) && (header.sh_flags & SHF_COMPRESSED))
        return NULL;
    read_sections(elf);
    read_segments(elf);
    return TINE_TAKE(elf);
}

enum tine_file_outcome tine_elf_open(const char *path, tine_elf **out)
{
    TINE_AUTO_MAPPING mapping = {0};
    TINE_AUTO(tine_error) err = tine_file_map(path, &mapping);
    if (err && err->code != TINE_DENIED && tine_file_examine(path).kind == TINE_FILE_MISSING)
        return TINE_OUTCOME_MISSING;
    if (err)
        return TINE_OUTCOME_UNREADABLE;
    tine_elf *elf = tine_elf_over(mapping);
    if (!elf)
        return TINE_OUTCOME_CORRUPT;
    elf->is_mapped = true;
    mapping = (tine_bytes){0};
    *out = elf;
    return TINE_OUTCOME_USED;
}

void tine_elf_free(tine_elf *elf)
{
    if (!elf)
        return;
    TINE_EACH (section, &elf->sections)
        if (section->is_owned)
            free((void *)section->contents.data);
    elf_end(elf->handle);
    if (elf->is_mapped)
        tine_file_unmap(&elf->bytes);
    free(elf->owned);
    TINE_RELEASE(&elf->sections);
    TINE_RELEASE(&elf->code);
    TINE_RELEASE(&elf->loaded);
    free(elf);
}

static bool has_contents(const tine_elf_section *section)
{
    return section->header.sh_type != SHT_NULL && section->header.sh_type != SHT_NOBITS &&
           section->header.sh_size;
}

static bool has_old_packing(const tine_elf_section *section)
{
    return tine_text_starts_with(section->name, ".zdebug_");
}

tine_elf_section *tine_elf_find(const tine_elf *elf, const char *name)
{
    TINE_EACH (section, &elf->sections)
        if (has_contents(section) && (has_old_packing(section) ? strcmp(section->name + 2, name + 1)
                                                               : strcmp(section->name, name)) == 0)
            return section;
    return NULL;
}

tine_elf_section *tine_elf_find_type(const tine_elf *elf, uint32_t type)
{
    TINE_EACH (section, &elf->sections)
        if (has_contents(section) && section->header.sh_type == type)
            return section;
    return NULL;
}

bool tine_elf_is_packed(const tine_elf_section *section)
{
    return (section->header.sh_flags & SHF_COMPRESSED) || has_old_packing(section);
}

static tine_bytes unpack(const tine_elf *elf, const tine_elf_section *section, tine_bytes stored)
{
    tine_cursor c = tine_cursor_over(stored);
    uint32_t method = ELFCOMPRESS_ZLIB;
    uint64_t size;
    if (section->header.sh_flags & SHF_COMPRESSED) {
        size_t word = elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
        method = (uint32_t)tine_cursor_le(&c, word);
        size = tine_cursor_le(&c, word);
        tine_cursor_take(&c, word);
    } else {
        tine_cursor_take(&c, strlen("ZLIB"));
        size = __builtin_bswap64(tine_cursor_le64(&c));
    }
    tine_bytes packed = {c.data + c.pos, tine_cursor_left(&c)};
    if (method == ELFCOMPRESS_ZLIB)
        return tine_unpack_zlib(packed, size);
    return method == COMPRESS_ZSTD ? tine_unpack_zstd(packed, size) : (tine_bytes){0};
}

tine_bytes tine_elf_read(tine_elf *elf, tine_elf_section *section)
{
    if (!section || !has_contents(section))
        return (tine_bytes){0};
    if (section->is_read)
        return section->contents;
    section->is_read = true;
    section->contents = part_of(elf, section->header.sh_offset, section->header.sh_size);
    if (tine_elf_is_packed(section)) {
        section->contents = unpack(elf, section, section->contents);
        section->is_owned = true;
    }
    if (!section->contents.size)
        __atomic_store_n(&elf->is_damaged, true, __ATOMIC_RELAXED);
    return section->contents;
}

tine_bytes tine_elf_read_named(tine_elf *elf, const char *name)
{
    return tine_elf_read(elf, tine_elf_find(elf, name));
}

tine_bytes tine_elf_bytes_at(const tine_elf *elf, uint64_t address)
{
    TINE_EACH (segment, &elf->loaded) {
        uint64_t skip = address - segment->address;
        if (skip < segment->size)
            return part_of(elf, segment->offset + skip, segment->size - skip);
    }
    return (tine_bytes){0};
}

bool tine_elf_has_code(const tine_elf *elf)
{
    TINE_EACH (section, &elf->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) && section->header.sh_size)
            return section->header.sh_type != SHT_NOBITS;
    return elf->code.count > 0;
}

tine_elf *tine_elf_open_mini_debug(tine_elf *elf)
{
    tine_bytes packed = tine_elf_read_named(elf, ".gnu_debugdata");
    if (!packed.size)
        return NULL;
    tine_bytes bytes = tine_unpack_xz(packed);
    tine_elf *inner = tine_elf_over(bytes);
    if (inner)
        inner->owned = (void *)bytes.data;
    else
        free((void *)bytes.data);
    elf->is_damaged |= !inner;
    return inner;
}
