#ifndef TINE_TESTS_SUPPORT_INSTALLED_ELF_H
#define TINE_TESTS_SUPPORT_INSTALLED_ELF_H

#include "collect/record/elf_code.h"

// Opens a file that scripts/setup installs. Without it the test is skipped, or in CI fails. The
// caller frees the result and closes *fd.
tine_elf_code *open_installed_elf(const char *path, int *fd);

#endif
