// The words of the symbols report.
#include "report/symbols.h"

#include "base/text.h"
#include "binary/pe/identity.h"

static const struct {
    const char *word, *meaning;
} statuses[TINE_NAME_STATUSES] = {
    [TINE_NAMES_NOT_HIT] = {"not hit", "No sample was taken in it."},
    [TINE_NAMES_COMPLETE] = {"ok",
                             "Its debug information gives functions, inlined calls and lines."},
    [TINE_NAMES_PARTIAL] = {"partial", "Its debug information needs a file that was not found, so "
                                       "inlined calls are missing or unnamed."},
    [TINE_NAMES_NO_LINES] = {"no line table",
                             "Its symbols name functions, but give no inlined calls or lines."},
    [TINE_NAMES_STRIPPED] = {"stripped",
                             "Only exported functions have names; each of the others is "
                             "func@ and its address."},
    [TINE_NAMES_MISSING] = {"missing", "The file was not found."},
    [TINE_NAMES_OTHER_BUILD] = {"other build", "Only another build of it was found, and that would "
                                               "give wrong names."},
    [TINE_NAMES_UNREADABLE] = {"unreadable", "The file may not be read."},
    [TINE_NAMES_CORRUPT] = {"corrupt",
                            "The file or its debug information is truncated or damaged."},
    [TINE_NAMES_KERNEL] = {"kallsyms", "The kernel's own list names its functions, without lines."},
    [TINE_NAMES_HIDDEN] = {"hidden", "The kernel hides its addresses from this user."},
    [TINE_NAMES_OTHER_BOOT] = {"other boot", "The kernel that was sampled is not the running one, "
                                             "and addresses change at each boot."},
    [TINE_NAMES_GIVEN] = {"given", "Its names were recorded with the samples."},
    [TINE_NAMES_DYNAMIC] = {"dynamic code", "It was generated at run time, and nothing names it."},
    [TINE_NAMES_NO_MODULE] = {"no module", "These addresses were in no known mapping."},
    [TINE_NAMES_PDB_MISSING] =
        {"pdb missing", "Its PDB was not found, so only the names in the binary itself are known."},
    [TINE_NAMES_PDB_OTHER_BUILD] =
        {"pdb other build",
         "Only the PDB of another build was found, and that would give wrong names."},
    [TINE_NAMES_PUBLICS] = {"publics only", "Its PDB was stripped to public symbols, which give no "
                                            "static functions, inlined calls or lines."},
    [TINE_NAMES_FASTLINK] = {"fastlink", "Its PDB was linked with /DEBUG:FASTLINK, which leaves "
                                         "debug information in the object files."},
    [TINE_NAMES_OTHER_SYSTEM] = {"other system", "tine.exe reads neither ELF nor DWARF."},
};

const char *tine_status_word(enum tine_name_status status)
{
    return statuses[status].word;
}

const char *tine_status_meaning(const tine_module_row *row)
{
    if (row->module->kind == TINE_MODULE_IMAGE && row->about->status == TINE_NAMES_STRIPPED)
        return "The kernel supplies it, with names for its entry points only.";
    return statuses[row->about->status].meaning;
}

const char *tine_role_word(enum tine_file_role role)
{
    static const char *const words[TINE_FILE_ROLES] = {
        [TINE_ROLE_BINARY] = "binary",
        [TINE_ROLE_DEBUG] = "debug",
        [TINE_ROLE_SHARED_DEBUG] = "dwz",
        [TINE_ROLE_SPLIT_DEBUG] = "split",
    };
    return words[role];
}

const char *tine_outcome_word(enum tine_file_outcome outcome)
{
    static const char *const words[TINE_FILE_OUTCOMES] = {
        [TINE_OUTCOME_USED] = "used",
        [TINE_OUTCOME_MISSING] = "missing",
        [TINE_OUTCOME_OTHER_BUILD] = "other build",
        [TINE_OUTCOME_STRIPPED] = "stripped",
        [TINE_OUTCOME_NO_LINES] = "no line table",
        [TINE_OUTCOME_UNREADABLE] = "unreadable",
        [TINE_OUTCOME_CORRUPT] = "corrupt",
        [TINE_OUTCOME_NO_CODE] = "no code",
        [TINE_OUTCOME_TIMED_OUT] = "timed out",
        [TINE_OUTCOME_UNREACHABLE] = "unreachable",
        [TINE_OUTCOME_NO_CLIENT] = "no client",
        [TINE_OUTCOME_PUBLICS] = "publics only",
        [TINE_OUTCOME_FASTLINK] = "fastlink",
        [TINE_OUTCOME_NOT_OPENED] = "not opened",
        [TINE_OUTCOME_TOO_LARGE] = "too large",
    };
    return words[outcome];
}

bool tine_advice_needs_package(const tine_module_row *row)
{
    enum tine_name_status status = row->about->status;
    return row->module->kind == TINE_MODULE_FILE && !tine_module_is_pe(row->module) &&
           (status == TINE_NAMES_STRIPPED || status == TINE_NAMES_NO_LINES);
}

bool tine_module_row_met(const tine_module_row *row, enum tine_file_outcome outcome)
{
    TINE_EACH (place, &row->about->places)
        if (place->outcome == outcome)
            return true;
    return false;
}

static const char *server_remedy(const tine_module_row *row)
{
    if (tine_module_row_met(row, TINE_OUTCOME_TIMED_OUT))
        return "The debuginfod server took too long: set DEBUGINFOD_MAXTIME to more seconds";
    if (tine_module_row_met(row, TINE_OUTCOME_TOO_LARGE))
        return "The debuginfod server's file is too large: set DEBUGINFOD_MAXSIZE to more bytes";
    if (tine_module_row_met(row, TINE_OUTCOME_UNREACHABLE))
        return "The debuginfod server could not be reached: check DEBUGINFOD_URLS";
    if (tine_module_row_met(row, TINE_OUTCOME_NO_CLIENT))
        return "Install libdebuginfod (Debian's libdebuginfod1), which fetches from "
               "DEBUGINFOD_URLS";
    return NULL;
}

static tine_advice advise_debug_info(const tine_module_row *row, const char *install,
                                     tine_arena *arena)
{
    if (row->module->kind != TINE_MODULE_FILE)
        return (tine_advice){"Install the kernel's debug package, which has its debug file",
                             TINE_THEN_FINALIZE};
    if (install)
        return (tine_advice){
            tine_arena_format(
                arena, "Set DEBUGINFOD_URLS to your distribution's server, or run: %s", install),
            TINE_THEN_FINALIZE};
    if (row->about->status == TINE_NAMES_NO_LINES)
        return (tine_advice){
            "If this build has a debug file, giving its folder with -search-dir and finalizing "
            "again is enough. Otherwise compile with -g, which does not change the code (for "
            "Cargo, set debug = true in the profile; for Go, leave out -s and -w)",
            TINE_THEN_REBUILD};
    return (tine_advice){"If you have this build's debug file or an unstripped copy, giving its "
                         "folder with -search-dir and finalizing again is enough. Otherwise "
                         "compile with -g, and neither link with -s nor run strip",
                         TINE_THEN_REBUILD};
}

// The first file that a search for split or shared debug information ended without.
static const char *first_lack(const tine_places *places)
{
    const char *lack = NULL;
    TINE_EACH (place, places) {
        const char *name = tine_text_base_name(place->path);
        if (place->role < TINE_ROLE_SHARED_DEBUG || tine_text_ends_with(name, ".dwp"))
            continue;
        if (lack && place->role == TINE_ROLE_SPLIT_DEBUG && strcmp(name, lack) != 0)
            break;
        lack = place->outcome == TINE_OUTCOME_USED ? NULL : lack ? lack : name;
    }
    return lack ? lack : "the missing file";
}

tine_advice tine_advise(const tine_module_row *row, const char *install, tine_arena *arena)
{
    enum tine_name_status status = row->about->status;
    tine_advice for_pe =
        tine_module_is_pe(row->module) ? tine_advise_on_pe(row, arena) : (tine_advice){0};
    if (for_pe.remedy)
        return for_pe;
    if (status != TINE_NAMES_COMPLETE && server_remedy(row))
        return (tine_advice){server_remedy(row), TINE_THEN_FINALIZE};
    switch (status) {
    case TINE_NAMES_COMPLETE:
        return row->unnamed
                   ? (tine_advice){"Some code in it has no symbol: compile all of it with -g",
                                   TINE_THEN_REBUILD}
                   : (tine_advice){"", ""};
    case TINE_NAMES_PARTIAL:
        return (tine_advice){tine_arena_format(arena,
                                               "Give the folder that holds %s with -search-dir",
                                               first_lack(&row->about->places)),
                             TINE_THEN_FINALIZE};
    case TINE_NAMES_NO_LINES:
    case TINE_NAMES_STRIPPED:
        return advise_debug_info(row, install, arena);
    case TINE_NAMES_MISSING:
        return (tine_advice){"Give a folder that holds the file with -search-dir",
                             TINE_THEN_FINALIZE};
    case TINE_NAMES_OTHER_BUILD:
        return (tine_advice){
            "Give a folder that holds the build that was profiled with -search-dir; "
            "if that build is gone, only collecting again helps",
            TINE_THEN_FINALIZE};
    case TINE_NAMES_UNREADABLE:
        return (tine_advice){"Let this user read it, or give a copy's folder with -search-dir",
                             TINE_THEN_FINALIZE};
    case TINE_NAMES_CORRUPT:
        return (tine_advice){"Restore the file, or give a sound copy's folder with -search-dir",
                             TINE_THEN_FINALIZE};
    case TINE_NAMES_HIDDEN:
        return (tine_advice){"Before the machine restarts, become root, or run: sudo sysctl "
                             "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1",
                             TINE_THEN_FINALIZE};
    case TINE_NAMES_OTHER_BOOT:
        return (tine_advice){"Finalize on the machine that was profiled, before it restarts",
                             TINE_THEN_FINALIZE};
    case TINE_NAMES_DYNAMIC:
        return (tine_advice){
            "On Linux, have the runtime write a perf map: node --perf-basic-prof, python -X perf, "
            "or java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
            TINE_THEN_COLLECT};
    case TINE_NAMES_OTHER_SYSTEM:
        return (tine_advice){"Use tine on Linux, and give the file's folder with -search-dir",
                             TINE_THEN_FINALIZE};
    default:
        return (tine_advice){"", ""};
    }
}
