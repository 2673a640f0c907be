// The remedies of the symbols report for Windows modules.
#include "report/symbols.h"

#include "base/text.h"
#include "binary/download.h"
#include "binary/pe/identity.h"
#include "binary/windows_path.h"

#define WITH_DEBUG_INFO \
    "compile with /Zi and link with /DEBUG:FULL (for MinGW, compile with -g and leave out -s)"

static bool is_part_of_windows(const tine_module *module)
{
    TINE_AUTO_FREE char *path = tine_windows_folded(module->path);
    for (char *at = path; (at = strchr(at, '/'));)
        *at = '\\';
    static const char *const folders[] = {"\\windows\\system32\\", "\\windows\\syswow64\\",
                                          "\\windows\\winsxs\\", "\\windows\\microsoft.net\\",
                                          "\\systemroot\\"};
    for (size_t i = 0; i < TINE_COUNT(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    return false;
}

static bool has_asked_microsoft(const tine_module_row *row)
{
    TINE_EACH (place, &row->about->places)
        if (tine_text_starts_with(strchr(TINE_MICROSOFT_SYMBOLS, '*') + 1, place->path))
            return true;
    return false;
}

static const char *server_remedy(const tine_module_row *row, tine_arena *arena)
{
    if (tine_module_row_met(row, TINE_OUTCOME_TOO_LARGE))
        return tine_arena_format(arena,
                                 "A symbol server's file is over %zu GB: download it "
                                 "yourself, and give its folder with -search-dir",
                                 TINE_DOWNLOAD_LIMIT >> 30);
    if (tine_module_row_met(row, TINE_OUTCOME_NO_CLIENT))
        return "Install libcurl (Debian's libcurl4), which fetches from symbol servers";
    if (tine_module_row_met(row, TINE_OUTCOME_TIMED_OUT) ||
        tine_module_row_met(row, TINE_OUTCOME_UNREACHABLE))
        return "A symbol server did not deliver: check its address and certificate, and the proxy "
               "(https_proxy on Linux)";
    return NULL;
}

// Nobody who is asking can rebuild these.
static tine_advice advise_on_system_module(const tine_module_row *row)
{
    switch (row->about->status) {
    case TINE_NAMES_MISSING:
    case TINE_NAMES_OTHER_BUILD:
    case TINE_NAMES_PDB_MISSING:
    case TINE_NAMES_PDB_OTHER_BUILD:
        return (tine_advice){
            has_asked_microsoft(row)
                ? "Microsoft's server lacks this build: ask its maker for the PDB, and give its "
                  "folder with -search-dir"
                : "Add -microsoft-symbols, which downloads from Microsoft's symbol server",
            TINE_THEN_FINALIZE};
    case TINE_NAMES_COMPLETE:
    case TINE_NAMES_NO_LINES:
    case TINE_NAMES_STRIPPED:
    case TINE_NAMES_PUBLICS:
    case TINE_NAMES_OTHER_SYSTEM:
        return (tine_advice){"", ""};
    default:
        return (tine_advice){0};
    }
}

tine_advice tine_advise_on_pe(const tine_module_row *row, tine_arena *arena)
{
    enum tine_name_status status = row->about->status;
    tine_pe_identity identity = {.pdb_path = ""};
    tine_pe_identity_load(row->module, &identity);
    const char *pdb = *identity.pdb_path ? tine_text_base_name(identity.pdb_path) : "its PDB";
    const char *for_server = server_remedy(row, arena);
    // A server has nothing to add to a PDB that was found, unless that one was stripped.
    if (status != TINE_NAMES_COMPLETE && status != TINE_NAMES_NO_LINES &&
        status != TINE_NAMES_FASTLINK && for_server)
        return (tine_advice){for_server, TINE_THEN_FINALIZE};
    if (is_part_of_windows(row->module))
        return advise_on_system_module(row);
    switch (status) {
    case TINE_NAMES_COMPLETE:
        return row->unnamed ? (tine_advice){"Some code in it has no symbol: compile all of it "
                                            "with /Zi (for MinGW, -g)",
                                            TINE_THEN_REBUILD}
                            : (tine_advice){"", ""};
    case TINE_NAMES_NO_LINES:
    case TINE_NAMES_STRIPPED:
        return (tine_advice){"For names and lines, " WITH_DEBUG_INFO, TINE_THEN_REBUILD};
    case TINE_NAMES_MISSING:
        if (!tine_pe_identity_has_pdb(&identity))
            return (tine_advice){0};
        return (tine_advice){
            tine_arena_format(arena, "Give a folder that holds the file or %s with -search-dir",
                              pdb),
            TINE_THEN_FINALIZE};
    case TINE_NAMES_PDB_MISSING:
        return (tine_advice){tine_arena_format(arena,
                                               "Put %s beside the binary, or give its folder or "
                                               "srv*URL with -search-dir or in _NT_SYMBOL_PATH",
                                               pdb),
                             TINE_THEN_FINALIZE};
    case TINE_NAMES_PDB_OTHER_BUILD:
        return (tine_advice){
            tine_arena_format(arena,
                              "Give the folder of the copy of %s that was linked with this binary "
                              "with -search-dir; if that is gone, only building and collecting "
                              "again helps",
                              pdb),
            TINE_THEN_FINALIZE};
    case TINE_NAMES_PUBLICS:
        return (tine_advice){"If you have this build's full PDB, and not what /PDBSTRIPPED or "
                             "pdbcopy -p wrote, giving its folder with -search-dir and finalizing "
                             "again is enough. Otherwise " WITH_DEBUG_INFO,
                             TINE_THEN_REBUILD};
    case TINE_NAMES_FASTLINK:
        return (tine_advice){
            tine_arena_format(arena,
                              "While the object files remain, running mspdbcmf on %s and "
                              "finalizing again is enough. Otherwise link with /DEBUG:FULL",
                              pdb),
            TINE_THEN_REBUILD};
    default:
        return (tine_advice){0};
    }
}
