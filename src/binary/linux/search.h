// Finds the files of one module, and notes each place tried. No file of another build is returned.
#ifndef TINE_BINARY_LINUX_SEARCH_H
#define TINE_BINARY_LINUX_SEARCH_H

#include "base/strings.h"
#include "binary/linux/elf_file.h"

// Fill in the first three fields.
typedef struct {
    tine_finder *finder;
    const tine_module *module;
    const char *root; // The target's, if it is not ours.

    const char *binary_path, *debug_path; // NULL until found.
    tine_places places, remembered;
    tine_strings strings;
} tine_search;

void tine_search_release(tine_search *search);
// If an earlier search used the place, this one tries it after the usual ones.
void tine_search_remember(tine_search *search, const tine_place *place);
void tine_search_note(tine_search *search, const char *path, enum tine_file_role role,
                      enum tine_file_outcome outcome);

// The caller owns what these return; NULL means that nothing was found.

// `held` opens the very file that was mapped, and may be NULL.
tine_elf *tine_search_binary(tine_search *search, const char *held);
// A separate file with a line table, or failing that with a symbol table. `binary` may be NULL.
tine_elf *tine_search_debug(tine_search *search, tine_elf *binary);
// The file that `debug` shares with others, if it names one; *is_needed says whether it does.
tine_elf *tine_search_shared(tine_search *search, tine_elf *debug, bool *is_needed);

// Says whether a .dwo or .dwp file has what the caller wants.
typedef enum tine_file_outcome tine_split_check(tine_elf *elf, void *context);
// One unit's .dwo file: `name`, as the compiler wrote it in `folder`.
tine_elf *tine_search_split(tine_search *search, const char *folder, const char *name,
                            tine_split_check *check, void *context);
// The .dwp file that packs all the module's units.
tine_elf *tine_search_package(tine_search *search, tine_split_check *check, void *context);

// TINE_OUTCOME_USED if the file has debug information with lines, else what it lacks.
enum tine_file_outcome tine_search_judge_debug(const tine_elf *elf);

#endif
