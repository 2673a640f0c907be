#include "binary/linux/dwarf_file.h"

#include <pthread.h>

enum {
    NAME_ROOM = 32,
    WORTH_A_THREAD = 256 << 10, // Packed bytes.
};

static const char *const section_names[TINE_DEBUG_SECTIONS] = {
    [TINE_DEBUG_INFO] = "info",         [TINE_DEBUG_ABBREV] = "abbrev",
    [TINE_DEBUG_LINE] = "line",         [TINE_DEBUG_STR] = "str",
    [TINE_DEBUG_LINE_STR] = "line_str", [TINE_DEBUG_STR_OFFSETS] = "str_offsets",
    [TINE_DEBUG_ADDR] = "addr",         [TINE_DEBUG_RANGES] = "ranges",
    [TINE_DEBUG_RNGLISTS] = "rnglists", [TINE_DEBUG_ARANGES] = "aranges",
    [TINE_DEBUG_TYPES] = "types",
};

static void name_section(char *to, size_t section, bool is_split)
{
    snprintf(to, NAME_ROOM, ".debug_%s%s", section_names[section], is_split ? ".dwo" : "");
}

typedef struct {
    tine_dwarf_file *file;
    tine_elf *elf;
    tine_elf_section *found[TINE_DEBUG_SECTIONS];
} reader;

static void *read_all_but_info(void *opaque)
{
    reader *r = opaque;
    for (size_t i = TINE_DEBUG_INFO + 1; i < TINE_DEBUG_SECTIONS; i++)
        r->file->sections[i] = tine_elf_read(r->elf, r->found[i]);
    return NULL;
}

// gcc gives each type unit of a .dwo file a section of its own, and puts the compilation unit last.
static tine_elf_section *find_last(const tine_elf *elf, const char *name)
{
    tine_elf_section *last = tine_elf_find(elf, name);
    TINE_EACH (section, &elf->sections)
        if (last && section > last && strcmp(section->name, last->name) == 0)
            last = section;
    return last;
}

// .debug_info takes about as long to unpack as all the rest.
void tine_dwarf_file_read(tine_dwarf_file *file, tine_elf *elf, bool is_split)
{
    reader r = {.file = file, .elf = elf};
    for (size_t i = 0; i < TINE_DEBUG_SECTIONS; i++) {
        char name[NAME_ROOM];
        name_section(name, i, is_split);
        r.found[i] = find_last(elf, name);
    }
    tine_elf_section *info = r.found[TINE_DEBUG_INFO];
    pthread_t helper;
    bool is_shared = info && tine_elf_is_packed(info) && info->header.sh_size > WORTH_A_THREAD &&
                     pthread_create(&helper, NULL, read_all_but_info, &r) == 0;
    file->sections[TINE_DEBUG_INFO] = tine_elf_read(elf, info);
    if (is_shared)
        pthread_join(helper, NULL);
    else
        read_all_but_info(&r);
}

// Section 0 is null and section 1 holds the names.
typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[TINE_DEBUG_SECTIONS + 2];
    char names[TINE_DEBUG_SECTIONS + 1][NAME_ROOM];
} stand_in;

static stand_in *make_stand_in(bool is_split)
{
    stand_in *image = TINE_NEW(stand_in);
    image->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(stand_in, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = TINE_COUNT(image->sections),
        .e_shstrndx = 1,
    };
    image->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(stand_in, names),
                                      .sh_size = sizeof image->names};
    for (size_t i = 0; i < TINE_DEBUG_SECTIONS; i++) {
        name_section(image->names[i + 1], i, is_split);
        image->sections[i + 2] =
            (Elf64_Shdr){.sh_name = (i + 1) * NAME_ROOM, .sh_type = SHT_PROGBITS, .sh_size = 1};
    }
    return image;
}

// Some versions of libdw read a string up to its NUL wherever that is.
static tine_bytes whole_strings(tine_bytes strings)
{
    while (strings.size && strings.data[strings.size - 1])
        strings.size--;
    return strings;
}

bool tine_dwarf_file_begin(tine_dwarf_file *file, bool is_split)
{
    file->sections[TINE_DEBUG_STR] = whole_strings(file->sections[TINE_DEBUG_STR]);
    file->sections[TINE_DEBUG_LINE_STR] = whole_strings(file->sections[TINE_DEBUG_LINE_STR]);
    file->headers = make_stand_in(is_split);
    file->stand_in = elf_memory(file->headers, sizeof(stand_in));
    for (size_t i = 0; i < TINE_DEBUG_SECTIONS; i++) {
        Elf_Data *data = elf_getdata(elf_getscn(file->stand_in, i + 2), NULL);
        if (!data)
            return false;
        data->d_buf = (void *)file->sections[i].data;
        data->d_size = file->sections[i].size;
    }
    file->handle = dwarf_begin_elf(file->stand_in, DWARF_C_READ, NULL);
    return file->handle;
}

void tine_dwarf_file_release(tine_dwarf_file *file)
{
    dwarf_end(file->handle);
    elf_end(file->stand_in);
    free(file->headers);
    *file = (tine_dwarf_file){0};
}
