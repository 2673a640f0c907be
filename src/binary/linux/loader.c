// Follows the shell's and the dynamic loader's rules for finding files. ldd would run the program's
// own choice of loader, and the program is untrusted.
#include "binary/installed.h"

#include "base/os/file.h"
#include "base/strings.h"
#include "base/text.h"
#include "binary/linux/elf_file.h"

#include <unistd.h>

enum {
    LIBRARY_LIMIT = 10000
};

typedef struct {
    tine_paths needed;
    const char *rpath, *runpath;
} dynamic_facts;

typedef struct {
    unsigned machine;
    tine_bytes cache;
    char *program_folders; // From the program's DT_RPATH, which serves its libraries too.
    tine_strings seen;
    tine_text_list *found;
} loader;

static dynamic_facts read_dynamic(tine_elf *elf)
{
    dynamic_facts facts = {0};
    tine_elf_section *section = tine_elf_find_type(elf, SHT_DYNAMIC);
    if (!section || section->header.sh_link >= elf->sections.count)
        return facts;
    tine_bytes strings = tine_elf_read(elf, &elf->sections.items[section->header.sh_link]);
    size_t word = elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    tine_cursor c = tine_cursor_over(tine_elf_read(elf, section));
    for (uint64_t tag; (tag = tine_cursor_le(&c, word)) != DT_NULL;) {
        tine_cursor text = tine_cursor_over(strings);
        tine_cursor_seek(&text, tine_cursor_le(&c, word));
        if (tag == DT_NEEDED)
            TINE_PUSH(&facts.needed, tine_cursor_text(&text));
        else if (tag == DT_RPATH)
            facts.rpath = tine_cursor_text(&text);
        else if (tag == DT_RUNPATH)
            facts.runpath = tine_cursor_text(&text);
    }
    return facts;
}

// `folders` with $ORIGIN replaced by the folder of `path`, for the caller to free.
static char *expand(const char *folders, const char *path)
{
    tine_buffer result = {0};
    for (const char *at = folders; at && *at;) {
        size_t size = tine_text_starts_with(at, "$ORIGIN")     ? strlen("$ORIGIN")
                      : tine_text_starts_with(at, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                               : 0;
        if (size)
            tine_buffer_printf(&result, "%.*s.", (int)(tine_text_base_name(path) - path), path);
        else
            tine_buffer_append(&result, at, 1);
        at += TINE_MAX(size, 1);
    }
    return tine_buffer_finish(&result);
}

static bool is_loadable(const char *path, const void *context)
{
    TINE_AUTO(tine_elf) elf = NULL;
    return tine_elf_open(path, &elf) == TINE_OUTCOME_USED &&
           elf->header.e_machine == ((const loader *)context)->machine;
}

static char *find_in(const char *folders, const char *name,
                     bool (*fits)(const char *path, const void *context), const void *context)
{
    for (const char *at = folders; at && *(at += strspn(at, ":"));) {
        size_t size = strcspn(at, ":");
        TINE_AUTO_FREE char *path = tine_format("%.*s/%s", (int)size, at, name);
        if (fits(path, context))
            return TINE_TAKE(path);
        at += size;
    }
    return NULL;
}

// Whatever its version, ld.so.cache holds each library's path as a string.
static char *find_in_cache(const loader *l, const char *name)
{
    TINE_AUTO_FREE char *ending = tine_format("/%s", name);
    const uint8_t *start = l->cache.data, *at = start;
    while (at &&
           (at = memmem(at, l->cache.size - (size_t)(at - start), ending, strlen(ending) + 1))) {
        const uint8_t *before = memrchr(start, 0, (size_t)(at++ - start));
        if (before && is_loadable((const char *)before + 1, l))
            return tine_copy((const char *)before + 1);
    }
    return NULL;
}

static void add_library(loader *l, const char *name, const char *user, const dynamic_facts *facts)
{
    size_t before = l->seen.texts.count;
    if (tine_strings_intern(&l->seen, name).index <= before || before > LIBRARY_LIMIT)
        return;
    TINE_AUTO_FREE char *rpath = expand(facts->runpath ? NULL : facts->rpath, user);
    TINE_AUTO_FREE char *runpath = expand(facts->runpath, user);
    const char *set = getenv("LD_LIBRARY_PATH");
    TINE_AUTO_FREE char *folders = tine_format(
        "%s:%s:%s:%s", rpath, facts->runpath ? "" : l->program_folders, set ? set : "", runpath);
    TINE_AUTO_FREE char *path =
        strchr(name, '/') ? tine_copy(name) : find_in(folders, name, is_loadable, l);
    if (!path && !(path = find_in_cache(l, name)))
        path = find_in("/lib64:/usr/lib64:/lib:/usr/lib", name, is_loadable, l);
    char *absolute = path ? tine_path_absolute(path) : NULL;
    TINE_PUSH(l->found, absolute ? absolute : tine_copy(name));
}

static void add_needed(loader *l, const char *path)
{
    TINE_AUTO(tine_elf) elf = NULL;
    if (*path != '/' || tine_elf_open(path, &elf) != TINE_OUTCOME_USED)
        return;
    dynamic_facts facts = read_dynamic(elf);
    if (!l->program_folders) {
        l->machine = elf->header.e_machine;
        l->program_folders = expand(facts.runpath ? NULL : facts.rpath, path);
    }
    TINE_EACH (name, &facts.needed)
        add_library(l, *name, path, &facts);
    TINE_RELEASE(&facts.needed);
}

void tine_installed_libraries(const char *path, tine_text_list *to)
{
    loader l = {.found = to};
    size_t next = to->count;
    tine_error_free(tine_file_map("/etc/ld.so.cache", &l.cache));
    add_needed(&l, path);
    while (next < to->count)
        add_needed(&l, to->items[next++]);
    tine_file_unmap(&l.cache);
    tine_strings_release(&l.seen);
    free(l.program_folders);
}

static bool is_runnable(const char *path, const void *context)
{
    (void)context;
    return access(path, X_OK) == 0 && tine_file_examine(path).kind == TINE_FILE_REGULAR;
}

char *tine_installed_program(const char *name)
{
    return strchr(name, '/') ? NULL : find_in(getenv("PATH"), name, is_runnable, NULL);
}
