#include "cli/names.h"

#include "base/os/file.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/groups.h"

static enum tine_fit fit_of(const char *typed, const char *name, char letter)
{
    if (strcmp(typed, name) == 0 || (letter && typed[0] == letter && !typed[1]))
        return TINE_FIT_EXACT;
    for (;;) {
        size_t size = strcspn(typed, "-");
        if (!size || strncmp(typed, name, size) != 0)
            return TINE_FIT_NONE;
        typed += size;
        name = strchr(name, '-');
        if (!*typed)
            return name ? TINE_FIT_FIRST_PARTS : TINE_FIT_ALL_PARTS;
        if (!name)
            return TINE_FIT_NONE;
        typed++;
        name++;
    }
}

static void consider(tine_name_match *best, tine_name_match candidate)
{
    if (candidate.fit > best->fit)
        *best = candidate;
    else if (candidate.fit && candidate.fit == best->fit && strcmp(candidate.name, best->name) != 0)
        best->rival = candidate.name;
}

static void try_table(const tine_parameter *option, const char *typed, tine_name_match *match)
{
    for (; option->name; option++) {
        tine_name_match candidate = {.name = option->name, .option = option};
        candidate.fit = fit_of(typed, option->name, option->letter);
        if (!candidate.fit && option->kind == TINE_PARAMETER_FLAG &&
            tine_text_starts_with(typed, "no-")) {
            candidate.fit = fit_of(typed + strlen("no-"), option->name, 0);
            candidate.is_negated = true;
        }
        consider(match, candidate);
    }
}

void tine_names_try_options(const tine_command *command, const char *typed, tine_name_match *match)
{
    try_table(tine_common_options, typed, match);
    for (const tine_parameter *const *table = command->options; table && *table; table++)
        try_table(*table, typed, match);
}

void tine_names_try_command(const tine_command *command, const char *typed, tine_name_match *match)
{
    consider(match, (tine_name_match){.fit = fit_of(typed, command->name, command->letter),
                                      .name = command->name,
                                      .command = command});
}

const tine_command *tine_names_command(const char *name)
{
    for (const tine_command *const *command = tine_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

static void offer_table(const tine_parameter *option, tine_arena *arena, tine_choices *choices)
{
    for (; option->name; option++) {
        bool is_on = option->kind == TINE_PARAMETER_FLAG && tine_parameter_default(option).integer;
        TINE_PUSH(choices, tine_arena_format(arena, "-%s%s", is_on ? "no-" : "", option->name));
    }
}

// The command that `typed` belongs to, or is.
static tine_error *explain_foreign(const tine_command *command, const char *typed)
{
    for (const tine_command *const *other = tine_commands; *other; other++) {
        tine_name_match match = {0};
        tine_names_try_command(*other, typed, &match);
        tine_names_try_options(*other, typed, &match);
        if (match.fit != TINE_FIT_EXACT)
            continue;
        if (match.command == command)
            return tine_error_remedy(tine_error_new(TINE_USAGE, "%s is given twice", command->name),
                                     "give it once, on the command line or in an option file");
        if (match.command)
            return tine_error_remedy(tine_error_new(TINE_USAGE, "%s and %s are both commands",
                                                    command->name, match.name),
                                     "run them one after the other");
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-%s is not an option of %s", typed, command->name),
            "it belongs to %s; for the options here, run: tine help %s", (*other)->name,
            command->name);
    }
    return NULL;
}

tine_error *tine_names_unknown_option(const tine_command *command, const char *typed)
{
    tine_error *err = command ? explain_foreign(command, typed) : NULL;
    if (err)
        return err;
    TINE_AUTO_ARENA arena = {0};
    TINE_AUTO_VEC tine_choices choices = {0};
    if (!command) {
        for (const tine_command *const *each = tine_commands; *each; each++)
            if (strcmp((*each)->name, "help") != 0) // It is among the options below.
                TINE_PUSH(&choices, tine_arena_format(&arena, "-%s", (*each)->name));
        command = tine_names_command("collect");
    }
    for (const tine_parameter *const *table = command ? command->options : NULL; table && *table;
         table++)
        offer_table(*table, &arena, &choices);
    offer_table(tine_common_options, &arena, &choices);
    return tine_suggest("option", tine_arena_format(&arena, "-%s", typed), &choices);
}

tine_error *tine_names_unknown_command(const char *typed)
{
    TINE_AUTO_VEC tine_choices choices = {0};
    for (const tine_command *const *command = tine_commands; *command; command++)
        TINE_PUSH(&choices, (*command)->name);
    tine_error *err = tine_suggest("command", typed, &choices);
    if (!strchr(typed, '/') && tine_file_examine(typed).kind != TINE_FILE_REGULAR)
        return err;
    TINE_AUTO_FREE char *quoted = tine_text_quoted(typed);
    return tine_error_remedy(err, "to profile it, run: tine -- %s%s",
                             strchr(typed, '/') ? "" : "./", quoted);
}
