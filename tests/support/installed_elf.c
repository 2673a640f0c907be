#include "support/installed_elf.h"

#include "support/test.h"

#include <fcntl.h>

tine_elf_code *open_installed_elf(const char *path, int *fd)
{
    *fd = open(path, O_RDONLY);
    if (*fd < 0 && !getenv("CI")) {
        print_message("%s is missing: run scripts/setup test\n", path);
        skip();
    }
    tine_elf_code *elf = tine_elf_code_open(*fd);
    assert_non_null(elf);
    return elf;
}
