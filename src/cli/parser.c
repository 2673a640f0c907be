#include "cli/parser.h"

#include "base/text.h"
#include "cli/names.h"
#include "cli/option_file.h"

enum {
    MOST_OPTION_FILES = 64
};

typedef struct {
    tine_cli *cli;
    tine_words words;
    size_t command_at; // The word that names the command; SIZE_MAX if none does.
    size_t option_files;
    TINE_VEC(size_t) origins; // For each word, the number of its option file; 0 if it was typed.
    tine_words file_program;  // From an option file, for a command line that has none.
} parser;

// "--name=value" taken apart.
typedef struct {
    const char *name;
    const char *value; // NULL without "=".
} option_word;

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

static option_word split(parser *p, const char *word)
{
    word += word[1] == '-' ? 2 : 1;
    size_t size = strcspn(word, "=");
    if (!word[size])
        return (option_word){word, NULL};
    return (option_word){tine_arena_copy_bytes(&p->cli->arena, word, size), word + size + 1};
}

static bool takes_next_word(const tine_name_match *match, option_word word)
{
    return match->option && match->option->kind != TINE_PARAMETER_FLAG && !word.value;
}

static bool is_option_file(const tine_name_match *match)
{
    return match->option && !match->rival && strcmp(match->name, "option-file") == 0;
}

// Puts the file's words in place of the `size` words from `at`.
static tine_error *splice_file(parser *p, size_t at, size_t size, const char *path)
{
    if (++p->option_files > MOST_OPTION_FILES)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "over %d option files, the last %s",
                                                MOST_OPTION_FILES, path),
                                 "check that no option file names itself");
    TINE_AUTO_VEC tine_words read = {0};
    tine_error *err = tine_option_file_read(path, &p->cli->arena, &read);
    if (err)
        return err;

    size_t after = at + size, rest = p->words.count - after;
    TINE_RESERVE(&p->words, read.count);
    TINE_RESERVE(&p->origins, read.count);
    memmove(p->words.items + at + read.count, p->words.items + after, rest * sizeof(char *));
    memmove(p->origins.items + at + read.count, p->origins.items + after, rest * sizeof(size_t));
    p->words.count = p->origins.count = at + read.count + rest;
    for (size_t i = 0; i < read.count; i++) {
        p->words.items[at + i] = read.items[i];
        p->origins.items[at + i] = p->option_files;
    }
    if (p->command_at != SIZE_MAX && p->command_at > at)
        p->command_at += read.count - size;
    return NULL;
}

// A file's program starts at `at` and ends with the file. Returns where the other words go on.
static size_t take_file_program(parser *p, size_t at)
{
    size_t file = p->origins.items[at];
    p->file_program.count = 0;
    for (at += strcmp(p->words.items[at], "--") == 0;
         at < p->words.count && p->origins.items[at] == file; at++)
        TINE_PUSH(&p->file_program, p->words.items[at]);
    return at;
}

// What a word is while the command is still unknown. -help is an option of any other command.
static tine_name_match match_anything(const char *name)
{
    tine_name_match match = {0};
    for (const tine_command *const *command = tine_commands; *command; command++)
        tine_names_try_options(*command, name, &match);
    for (const tine_command *const *command = tine_commands; *command; command++)
        tine_names_try_command(*command, name, &match);
    return match;
}

static const tine_command *abbreviated_command(const char *name)
{
    tine_name_match match = {0};
    for (const tine_command *const *command = tine_commands; *command; command++)
        tine_names_try_command(*command, name, &match);
    return match.fit == TINE_FIT_ALL_PARTS && !match.rival ? match.command : NULL;
}

// What the options before the first operand show, if none of them is a command's whole name.
typedef struct {
    const tine_command *guess; // From an abbreviation, or from -help.
    size_t guess_at;
    const char *unknown;
    size_t end;
} clues;

static void note_clue(clues *found, const tine_name_match *match, const char *name, size_t at)
{
    bool is_help = match->option && strcmp(match->name, "help") == 0;
    if (!found->guess && (is_help || match->fit != TINE_FIT_EXACT)) {
        found->guess = is_help ? tine_names_command("help") : abbreviated_command(name);
        found->guess_at = at;
    }
    if (!found->unknown && !match->fit)
        found->unknown = name;
}

static tine_error *scan_options(parser *p, clues *found)
{
    size_t at = 0;
    while (at < p->words.count) {
        if (p->origins.items[at] && strcmp(p->words.items[at], "--") == 0) {
            at = take_file_program(p, at);
            continue;
        }
        if (!is_option(p->words.items[at]))
            break;
        option_word word = split(p, p->words.items[at]);
        tine_name_match match = match_anything(word.name);
        if (match.command && match.fit == TINE_FIT_EXACT) {
            p->cli->command = match.command;
            p->command_at = at;
            return NULL;
        }
        size_t size = takes_next_word(&match, word) && at + 1 < p->words.count ? 2 : 1;
        const char *value = size == 2 ? p->words.items[at + 1] : word.value;
        if (is_option_file(&match) && value) {
            tine_error *err = splice_file(p, at, size, value);
            if (err)
                return err;
            continue;
        }
        note_clue(found, &match, word.name, at);
        at += size;
    }
    found->end = at;
    return NULL;
}

static bool has_separator(const parser *p)
{
    TINE_EACH (word, &p->words)
        if (strcmp(*word, "--") == 0)
            return true;
    return false;
}

static tine_error *find_command(parser *p)
{
    clues found = {0};
    tine_error *err = scan_options(p, &found);
    if (p->cli->command)
        return NULL;
    // Even a line too broken to read gives a collection's exit status if it looks like one.
    if (has_separator(p))
        p->cli->command = tine_names_command("collect");
    if (err)
        return err;

    const char *word = found.end < p->words.count ? p->words.items[found.end] : NULL;
    if (found.guess) {
        p->cli->command = found.guess;
        p->command_at = found.guess_at;
    } else if (found.unknown) {
        return tine_names_unknown_option(NULL, found.unknown);
    } else if (word && strcmp(word, "--") != 0) {
        if (!tine_names_command(word))
            return tine_names_unknown_command(word);
        p->cli->command = tine_names_command(word);
        p->command_at = found.end;
    }
    if (p->cli->command)
        return NULL;
    return tine_error_remedy(tine_error_new(TINE_USAGE, "no command was given"),
                             "to profile a program, run: tine -- ./app; for more: tine help");
}

static tine_error *match_option(parser *p, option_word word, tine_name_match *out)
{
    const tine_command *command = p->cli->command;
    tine_names_try_options(command, word.name, out);
    // -r must never stand for -report-width in a command that has no -result-dir.
    bool is_foreign = out->fit < TINE_FIT_EXACT && match_anything(word.name).fit == TINE_FIT_EXACT;
    if (!out->option || is_foreign)
        return tine_names_unknown_option(command, word.name);
    if (out->rival)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "-%s is ambiguous", word.name),
                                 "did you mean '-%s' or '-%s'?", out->name, out->rival);
    return NULL;
}

// Reads the option at *at, and moves past it.
static tine_error *read_option(parser *p, size_t *at)
{
    option_word word = split(p, p->words.items[*at]);
    tine_name_match match = {0};
    tine_error *err = match_option(p, word, &match);
    if (err)
        return err;
    const char *label =
        tine_arena_format(&p->cli->arena, "-%s%s", match.is_negated ? "no-" : "", match.name);
    size_t size = takes_next_word(&match, word) ? 2 : 1;
    if (size == 2 && (*at + 1 == p->words.count || strcmp(p->words.items[*at + 1], "--") == 0))
        return tine_error_remedy(tine_error_new(TINE_USAGE, "%s needs a value", label),
                                 "for its values, run: tine help %s", p->cli->command->name);
    if (match.is_negated && word.value)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "%s takes no value", label),
                                 "leave out '=%s'", word.value);

    const char *text = size == 2 ? p->words.items[*at + 1] : word.value;
    if (!text)
        text = match.is_negated ? "false" : "true";
    tine_value value = {0};
    if ((err = tine_parameter_parse(match.option, label, text, &value)))
        return err;
    if (is_option_file(&match))
        return splice_file(p, *at, size, text);
    TINE_PUSH(&p->cli->values, value);
    *at += size;
    return NULL;
}

// In `-collect=hotspots` and `help -collect`, part of a dashed word is an operand.
static bool read_dashed_operand(parser *p, size_t at)
{
    const char *text = p->words.items[at];
    if (!is_option(text))
        return at == p->command_at;
    option_word word = split(p, text);
    bool is_topic = at != p->command_at && strcmp(p->cli->command->name, "help") == 0 &&
                    tine_names_command(word.name);
    if (is_topic)
        TINE_PUSH(&p->cli->operands, word.name);
    if (!is_topic && at != p->command_at)
        return false;
    if (word.value)
        TINE_PUSH(&p->cli->operands, word.value);
    return true;
}

static bool ends_options(const tine_cli *cli, const char *word)
{
    return strcmp(word, "--") == 0 ||
           (cli->command->collects && cli->operands.count >= cli->command->most_operands);
}

static tine_error *read_words(parser *p)
{
    tine_cli *cli = p->cli;
    size_t at = 0;
    while (at < p->words.count) {
        const char *word = p->words.items[at];
        if (read_dashed_operand(p, at)) {
            at++;
        } else if (is_option(word)) {
            tine_error *err = read_option(p, &at);
            if (err)
                return err;
        } else if (!ends_options(cli, word)) {
            TINE_PUSH(&cli->operands, p->words.items[at++]);
        } else if (p->origins.items[at]) {
            at = take_file_program(p, at);
        } else {
            at += strcmp(word, "--") == 0;
            break;
        }
    }
    for (; at < p->words.count; at++)
        TINE_PUSH(cli->command->collects ? &cli->program : &cli->operands, p->words.items[at]);
    if (cli->command->collects && !cli->program.count)
        TINE_EACH (word, &p->file_program)
            TINE_PUSH(&cli->program, *word);
    TINE_PUSH(&cli->program, NULL);
    cli->program.count--;
    return NULL;
}

static tine_error *check_operands(const tine_cli *cli)
{
    const tine_command *command = cli->command;
    tine_error *err = NULL;
    if (cli->operands.count < command->least_operands)
        err = tine_error_new(TINE_USAGE, "%s needs %s", command->name, command->operands);
    else if (cli->operands.count > command->most_operands)
        err = tine_error_new(TINE_USAGE, "%s does not expect '%s'", command->name,
                             cli->operands.items[command->most_operands]);
    return err ? tine_error_remedy(err, "for its usage, run: tine help %s", command->name) : NULL;
}

tine_error *tine_cli_parse(tine_cli *cli, size_t count, const char *const *words)
{
    parser p = {.cli = cli, .command_at = SIZE_MAX};
    for (size_t i = 0; i < count; i++)
        TINE_PUSH(&p.words, words[i]);
    TINE_EXTEND(&p.origins, count);
    tine_error *err = find_command(&p);
    if (!err)
        err = read_words(&p);
    if (!err && !tine_cli_flag(cli, "help"))
        err = check_operands(cli);
    TINE_RELEASE(&p.words);
    TINE_RELEASE(&p.origins);
    TINE_RELEASE(&p.file_program);
    return err;
}
