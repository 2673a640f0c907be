// Copies into a result the files that its frames are in, so that it is whole on any machine.
#ifndef TINE_PROFILE_FINALIZE_ARCHIVE_H
#define TINE_PROFILE_FINALIZE_ARCHIVE_H

#include "profile/finalize.h"

// Of the files that the archive holds afterwards, and of those that it should and does not.
typedef struct {
    uint64_t binaries, debug_files, sources, bytes;
    uint64_t missing_sources;
    uint64_t withheld_sources; // Of a result from elsewhere: those in no search folder.
} tine_archive_counts;

// Finalizes first. What cannot be found is a notice and no error. May be run again to add to it.
tine_error *tine_archive(const char *dir, const tine_finalize_options *options,
                         tine_archive_counts *out);

#endif
