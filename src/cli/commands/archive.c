#include "cli/console.h"
#include "cli/groups.h"
#include "profile/finalize_archive.h"

#include <inttypes.h>

static tine_error *run(tine_cli *cli)
{
    const char *dir = NULL;
    tine_finalize_options search = tine_cli_finalize_options(cli);
    tine_archive_counts counts;
    tine_error *err = tine_cli_result(cli, &dir);
    if (err || (err = tine_finalize_check(&search)) || (err = tine_archive(dir, &search, &counts)))
        return err;
    tine_console_status("Archived in %s (%.1f MB): binaries %" PRIu64 ", debug files %" PRIu64
                        ", source files %" PRIu64,
                        dir, (double)counts.bytes / 1e6, counts.binaries, counts.debug_files,
                        counts.sources);
    if (counts.missing_sources)
        tine_console_status("Source files not found: %" PRIu64
                            "; to add any that you have, run this again with -source-search-dir",
                            counts.missing_sources);
    if (counts.withheld_sources)
        tine_console_status("Source files left out: %" PRIu64
                            "; %s was not collected here and could name any file, so they come "
                            "only from -source-search-dir",
                            counts.withheld_sources, dir);
    return NULL;
}

const tine_command tine_command_archive = {
    .name = "archive",
    .summary = "copy the binaries, debug files and sources that were hit into a result",
    .options = TINE_OPTIONS(tine_result_options, tine_search_options),
    .run = run,
};
