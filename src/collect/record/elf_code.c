#include "collect/record/elf_code.h"

#include "base/text.h"

#include <endian.h>
#include <gelf.h>

enum {
    UNPACKED_TABLE_LIMIT = 256 << 20
};

struct tine_elf_code {
    Elf *elf;
    GElf_Ehdr header;
    tine_bytes file;
    TINE_VEC(GElf_Phdr) segments;
    tine_code code;
};

static tine_elf_code *wrap(Elf *handle)
{
    tine_elf_code *elf = TINE_NEW(tine_elf_code);
    elf->elf = handle;
    if (!handle || !gelf_getehdr(handle, &elf->header) ||
        elf->header.e_ident[EI_DATA] != ELFDATA2LSB) {
        tine_elf_code_free(elf);
        return NULL;
    }
    elf->file.data = (const uint8_t *)elf_rawfile(handle, &elf->file.size);
    GElf_Phdr segment;
    for (int i = 0; i < elf->header.e_phnum && gelf_getphdr(handle, i, &segment); i++)
        TINE_PUSH(&elf->segments, segment);
    return elf;
}

tine_elf_code *tine_elf_code_open(int fd)
{
    elf_version(EV_CURRENT);
    // Private, as libelf writes to the section headers when it decompresses.
    return wrap(elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL));
}

tine_elf_code *tine_elf_code_from_memory(uint8_t *bytes, size_t size)
{
    elf_version(EV_CURRENT);
    return wrap(elf_memory((char *)bytes, size));
}

void tine_elf_code_forget_descriptor(tine_elf_code *elf)
{
    elf_cntl(elf->elf, ELF_C_FDDONE);
}

void tine_elf_code_free(tine_elf_code *elf)
{
    if (!elf)
        return;
    tine_code_release(&elf->code);
    TINE_RELEASE(&elf->segments);
    elf_end(elf->elf);
    free(elf);
}

static const tine_isa *isa_of(const tine_elf_code *elf)
{
    switch (elf->header.e_machine) {
    case EM_X86_64:
        return &tine_isa_x86_64;
    case EM_386:
        return &tine_isa_x86;
    case EM_AARCH64:
        return &tine_isa_aarch64;
    default:
        return NULL;
    }
}

enum tine_arch tine_elf_code_arch(const tine_elf_code *elf)
{
    return isa_of(elf) ? isa_of(elf)->arch : TINE_ARCH_UNKNOWN;
}

// Empty if the file is too short for it.
static tine_window window_on(const tine_elf_code *elf, uint64_t address, uint64_t offset,
                             uint64_t size)
{
    tine_window whole = {0, elf->file};
    const uint8_t *data = tine_window_at(&whole, offset, size);
    return (tine_window){address, {data, data ? size : 0}};
}

static tine_window segment_window(const tine_elf_code *elf, const GElf_Phdr *segment)
{
    return window_on(elf, segment->p_vaddr, segment->p_offset, segment->p_filesz);
}

static tine_bytes find_build_id(tine_bytes notes)
{
    for (tine_cursor c = tine_cursor_over(notes); tine_cursor_left(&c);) {
        uint64_t name_size = tine_cursor_le32(&c), size = tine_cursor_le32(&c);
        uint32_t type = tine_cursor_le32(&c);
        const uint8_t *name = tine_cursor_take(&c, (name_size + 3) & ~3u);
        const uint8_t *data = tine_cursor_take(&c, size);
        if (name && data && type == NT_GNU_BUILD_ID && name_size == 4 &&
            memcmp(name, "GNU", 4) == 0)
            return (tine_bytes){data, size};
        tine_cursor_take(&c, -size & 3);
    }
    return (tine_bytes){0};
}

tine_bytes tine_elf_code_build_id(const tine_elf_code *elf)
{
    tine_bytes id = {0};
    TINE_EACH (segment, &elf->segments)
        if (segment->p_type == PT_NOTE && !id.size)
            id = find_build_id(segment_window(elf, segment).bytes);
    return id;
}

// GNU's old form is "ZLIB", and then the unpacked size in big-endian.
static bool unpack_old_form(Elf_Scn *section)
{
    uint64_t size;
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf || data->d_size < 4 + sizeof size)
        return false;
    memcpy(&size, (const uint8_t *)data->d_buf + 4, sizeof size);
    return be64toh(size) <= UNPACKED_TABLE_LIMIT && elf_compress_gnu(section, 0, 0) >= 0;
}

static tine_window read_debug_frame(Elf_Scn *section, const GElf_Shdr *header, const char *name)
{
    GElf_Chdr packing;
    if (header->sh_flags & SHF_COMPRESSED) {
        if (!gelf_getchdr(section, &packing) || packing.ch_size > UNPACKED_TABLE_LIMIT ||
            elf_compress(section, 0, 0) < 0)
            return (tine_window){0};
    } else if (name[1] == 'z' && !unpack_old_form(section)) {
        return (tine_window){0};
    }
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (tine_window){0, {data->d_buf, data->d_size}} : (tine_window){0};
}

// Go's scheduler leaves a goroutine through these, and runs on an emptied system stack.
static void find_go_stack_starts(tine_elf_code *elf, Elf_Scn *symbols)
{
    static const char *const starters[] = {
        "runtime.mcall",       "runtime.morestack", "runtime.morestack.abi0", "runtime.mstart",
        "runtime.mstart.abi0", "runtime.rt0_go",    "runtime.rt0_go.abi0"};
    GElf_Shdr header;
    Elf_Data *data = gelf_getshdr(symbols, &header) ? elf_getdata(symbols, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf->elf, header.sh_link, symbol.st_name);
        for (size_t j = 0; name && j < TINE_COUNT(starters); j++)
            if (strcmp(name, starters[j]) == 0)
                TINE_PUSH(&elf->code.stack_starts,
                          (tine_range){symbol.st_value, symbol.st_value + symbol.st_size});
    }
}

static void read_sections(tine_elf_code *elf)
{
    tine_code *code = &elf->code;
    size_t names;
    if (elf_getshdrstrndx(elf->elf, &names) != 0)
        return;
    Elf_Scn *symbols = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf->elf, names, header.sh_name) : NULL;
        if (!name || header.sh_type == SHT_NOBITS)
            continue;
        if (strcmp(name, ".eh_frame") == 0)
            code->eh_frame.section =
                window_on(elf, header.sh_addr, header.sh_offset, header.sh_size);
        else if (strcmp(name, ".debug_frame") == 0 || strcmp(name, ".zdebug_frame") == 0)
            code->debug_frame.section = read_debug_frame(section, &header, name);
        else if (tine_text_ends_with(name, ".gopclntab") || strcmp(name, ".go.buildinfo") == 0)
            code->is_go = true;
        else if (header.sh_type == SHT_SYMTAB)
            symbols = section;
    }
    if (code->is_go && symbols)
        find_go_stack_starts(elf, symbols);
}

// Without section headers, the table is somewhere in the segment that holds its header.
static tine_window segment_around(const tine_elf_code *elf, uint64_t address)
{
    TINE_EACH (segment, &elf->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment_window(elf, segment);
    return (tine_window){0};
}

const tine_code *tine_elf_code_load(tine_elf_code *elf)
{
    tine_code *code = &elf->code;
    code->isa = isa_of(elf);
    if (!code->isa)
        return NULL;
    bool has_interpreter = false, has_dynamic = false;
    TINE_EACH (segment, &elf->segments) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            TINE_PUSH(&code->segments, segment_window(elf, segment));
        else if (segment->p_type == PT_LOAD)
            TINE_PUSH(&code->data, segment_window(elf, segment));
        else if (segment->p_type == PT_GNU_EH_FRAME)
            code->eh_frame.header = segment_window(elf, segment);
        has_interpreter |= segment->p_type == PT_INTERP;
        has_dynamic |= segment->p_type == PT_DYNAMIC;
    }
    code->is_library =
        has_dynamic && (!has_interpreter || elf->header.e_ident[EI_OSABI] == ELFOSABI_GNU);
    code->entry = elf->header.e_entry;
    read_sections(elf);
    if (!code->eh_frame.section.bytes.size && code->eh_frame.header.bytes.size)
        code->eh_frame.section = segment_around(elf, code->eh_frame.header.address);
    code->eh_frame.address_size = code->debug_frame.address_size = code->isa->word_size;
    code->debug_frame.is_debug_frame = true;
    tine_cfi_index(&code->eh_frame);
    tine_cfi_index(&code->debug_frame);
    return code;
}

bool tine_elf_code_address(const tine_elf_code *elf, uint64_t offset, uint64_t *out)
{
    TINE_EACH (segment, &elf->segments) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            offset - segment->p_offset < segment->p_filesz) {
            *out = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

static bool find_in_segments(const tine_elf_code *elf, uint64_t offset, uint64_t distance,
                             unsigned flags, uint64_t *out)
{
    // A mapping starts on a page, and so may start a little before its segment.
    const GElf_Phdr *code = NULL;
    TINE_EACH (segment, &elf->segments)
        if (!code && segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            offset < segment->p_offset + segment->p_filesz)
            code = segment;
    uint64_t address = code ? code->p_vaddr + (offset - code->p_offset) + distance : 0;
    TINE_EACH (segment, &elf->segments) {
        if (code && segment->p_type == PT_LOAD && segment->p_flags & flags &&
            address - segment->p_vaddr < segment->p_memsz) {
            *out = address;
            return true;
        }
    }
    return false;
}

bool tine_elf_code_data_address(const tine_elf_code *elf, uint64_t offset, uint64_t distance,
                                uint64_t *out)
{
    return find_in_segments(elf, offset, distance, PF_W, out);
}

bool tine_elf_code_any_address(const tine_elf_code *elf, uint64_t offset, uint64_t distance,
                               uint64_t *out)
{
    return find_in_segments(elf, offset, distance, PF_R | PF_W, out);
}
