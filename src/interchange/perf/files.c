#include "interchange/perf/files.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/binary.h"

static bool has_build_id(const char *path, tine_bytes wanted)
{
    TINE_AUTO_ARENA arena = {0};
    tine_module found;
    TINE_AUTO(tine_error) err = tine_binary_identify(path, &arena, &found);
    return !err && found.build_id.size >= wanted.size &&
           memcmp(found.build_id.data, wanted.data, wanted.size) == 0;
}

static const char *search(tine_perf_files *files, const char *path, tine_bytes build_id)
{
    if (has_build_id(path, build_id))
        return tine_arena_copy(&files->arena, path);
    const char *names[] = {path + 1, tine_text_base_name(path)};
    TINE_EACH (folder, &files->folders) {
        TINE_AUTO_FREE char *absolute = tine_path_absolute(*folder);
        for (size_t i = 0; absolute && i < TINE_COUNT(names); i++) {
            TINE_AUTO_FREE char *candidate = tine_path_join(absolute, names[i]);
            if (has_build_id(candidate, build_id))
                return tine_arena_copy(&files->arena, candidate);
        }
    }
    return tine_arena_copy(&files->arena, path);
}

const char *tine_perf_files_find(tine_perf_files *files, const char *path, tine_bytes build_id)
{
    if (!files->folders.count || !build_id.size || *path != '/')
        return path;
    TINE_AUTO_BUFFER question = {0};
    tine_text_hex(&question, build_id);
    tine_buffer_puts(&question, path);
    size_t index = tine_strings_intern(&files->questions, tine_buffer_string(&question)).index;
    TINE_EXTEND(&files->answers, index + 1);
    if (!files->answers.items[index])
        files->answers.items[index] = search(files, path, build_id);
    return files->answers.items[index];
}

void tine_perf_files_release(tine_perf_files *files)
{
    tine_strings_release(&files->questions);
    TINE_RELEASE(&files->answers);
    tine_arena_release(&files->arena);
}
