#ifndef TINE_BASE_OS_WINDOWS_FOLDER_H
#define TINE_BASE_OS_WINDOWS_FOLDER_H

#include "base/error.h"

// Makes a new folder among this user's temporary files. The caller frees *out.
tine_error *tine_folder_create_temporary(const char *prefix, char **out);

#endif
