// Finds the option or command that a word stands for, with VTune's abbreviations: each part
// between dashes may be shortened, and the last parts left out, while one name fits best.
#ifndef TINE_CLI_NAMES_H
#define TINE_CLI_NAMES_H

#include "cli/command.h"

// Worst first.
enum tine_fit {
    TINE_FIT_NONE,
    TINE_FIT_FIRST_PARTS,
    TINE_FIT_ALL_PARTS,
    TINE_FIT_EXACT
};

// The best fit so far. Start from a zeroed one.
typedef struct {
    enum tine_fit fit;
    const char *name;
    const char *rival;            // Another name that fits as well, if there is one.
    const tine_parameter *option; // One of these two is set, unless nothing fits.
    const tine_command *command;
    bool is_negated; // The -no- form of a flag.
} tine_name_match;

// Each improves `match` if it can. `typed` has no leading dashes and no value.
void tine_names_try_options(const tine_command *command, const char *typed, tine_name_match *match);
void tine_names_try_command(const tine_command *command, const char *typed, tine_name_match *match);

// NULL if no command has exactly this name.
const tine_command *tine_names_command(const char *name);

// These say that nothing fits, and what would. `command` is NULL if none was given.
tine_error *tine_names_unknown_option(const tine_command *command, const char *typed);
tine_error *tine_names_unknown_command(const char *typed);

#endif
