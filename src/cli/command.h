// What a command is, and what it is given.
//
// A command is the file commands/NAME.c, which defines `const tine_command tine_command_NAME`. The
// build lists that folder, and the parser and the help walk the list.
#ifndef TINE_CLI_COMMAND_H
#define TINE_CLI_COMMAND_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/parameter.h"
#include "base/progress.h"
#include "base/suggest.h"

enum tine_exit {
    TINE_EXIT_FAILED = 1,
    TINE_EXIT_USAGE = 2,
    TINE_EXIT_REGRESSION = 3,
    TINE_EXIT_COLLECTION_FAILED = 125,
    TINE_EXIT_CANNOT_RUN = 126,
    TINE_EXIT_NO_PROGRAM = 127,
};

// Borrowed strings.
typedef tine_choices tine_words;

typedef struct tine_command tine_command;

// One run of tine. Its text lasts until the command returns.
typedef struct {
    const tine_command *command;
    tine_words operands;         // The words that are not options, in order.
    tine_words program;          // The target and its arguments. A NULL follows the last.
    TINE_VEC(tine_value) values; // The options that were given, in order.
    bool is_vtune;               // Started through a link named vtune or amplxe-cl.
    tine_progress *progress;     // Draws on a terminal, prints notices, and hears Ctrl-C.
    int status;                  // For a command to set: the exit status if it returns no error.
    tine_arena arena;
} tine_cli;

struct tine_command {
    const char *name; // Typed as `tine NAME` or `tine -NAME`.
    char letter;      // 'R' for -R.
    const char *summary;
    const char *operands; // For help: "FORMAT". May be NULL.
    size_t least_operands, most_operands;
    bool collects; // Words past the operands are a program to run, and failures give 125.
    // Tables of options, from TINE_OPTIONS(). Those of tine_common_options come unasked.
    const tine_parameter *const *options;
    // Appends paragraphs to the help. `subject` is the X of `tine help NAME X`, or NULL. Optional.
    tine_error *(*explain)(const char *subject, tine_buffer *to);
    // The front end prints an error, and exits with 2 if its code is TINE_USAGE.
    tine_error *(*run)(tine_cli *cli);
};

#define TINE_OPTIONS(...) ((const tine_parameter *const[]){__VA_ARGS__, NULL})

// By name, and ending with NULL.
extern const tine_command *const tine_commands[];

// In each of these, `name` is in one of the command's tables.

// The last value given, or else the default: read its `text`, `integer` or `number`.
tine_value tine_cli_value(const tine_cli *cli, const char *name);
bool tine_cli_has(const tine_cli *cli, const char *name);
// The text of every value given, in order. The items belong to `cli`.
tine_words tine_cli_list(tine_cli *cli, const char *name);

static inline const char *tine_cli_text(const tine_cli *cli, const char *name)
{
    return tine_cli_value(cli, name).text;
}

static inline bool tine_cli_flag(const tine_cli *cli, const char *name)
{
    return tine_cli_value(cli, name).integer != 0;
}

void tine_cli_release(tine_cli *cli);

#endif
