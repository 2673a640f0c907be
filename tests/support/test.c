#include "support/test.h"

#include "base/os/file.h"

static tine_text_list folders;

void test_fail_with(tine_error *err, const char *file, int line)
{
    print_error("unexpected error: %s\n", err->cause);
    tine_error_free(err);
    _fail(file, line);
    abort();
}

void assert_error(tine_error *err, enum tine_code code, const char *words)
{
    if (!err)
        test_fail_with(tine_error_new(TINE_FAILED, "none, where '%s' was due", words), __FILE__,
                       __LINE__);
    if (err->code != code || !strstr(err->cause, words))
        test_fail_with(err, __FILE__, __LINE__);
    tine_error_free(err);
}

static void remove_folders(void)
{
    TINE_EACH (folder, &folders)
        tine_error_free(tine_folder_remove(*folder));
    tine_text_list_release(&folders);
}

const char *test_folder(void)
{
    char *path = tine_copy("/tmp/tine-test-XXXXXX");
    assert_non_null(mkdtemp(path));
    if (!folders.count)
        atexit(remove_folders);
    TINE_PUSH(&folders, path);
    return path;
}

uint64_t test_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (*seed ^ *seed >> 33) * 0xff51afd7ed558ccdu >> 11 ^ *seed << 29;
}
