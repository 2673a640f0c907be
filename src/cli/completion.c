#include "cli/completion.h"

#include "analysis/analysis.h"
#include "base/text.h"
#include "cli/groups.h"
#include "cli/help.h"
#include "cli/names.h"
#include "cli/report_options.h"
#include "cli/vocabulary.h"

// What the finished words have said.
typedef struct {
    const tine_command *command;
    const char *operand; // The first.
    size_t operands;
    const tine_parameter *pending; // The option whose value comes next.
    bool is_in_program;
} line;

// The unfinished word. Offers go on from its first `kept` bytes.
typedef struct {
    const char *text;
    size_t kept;
    tine_buffer *to;
} unfinished;

static void offer(unfinished word, const char *prefix, const char *name, const char *suffix,
                  const char *meaning)
{
    TINE_AUTO_FREE char *whole =
        tine_format("%.*s%s%s%s", (int)word.kept, word.text, prefix, name, suffix);
    if (tine_text_starts_with(whole, word.text))
        tine_buffer_printf(word.to, "%s\t%s\n", whole, meaning);
}

static void offer_terms(unfinished word, const char *prefix, const char *placeholder,
                        const char *suffix)
{
    TINE_AUTO_VEC tine_terms terms = {0};
    tine_vocabulary_add(&terms, placeholder);
    TINE_EACH (term, &terms)
        offer(word, prefix, term->word, suffix, term->meaning);
}

// Moves past the next `mark`, if there is one.
static bool keep_through(unfinished *word, char mark)
{
    const char *found = strchr(word->text + word->kept, mark);
    if (found)
        word->kept = (size_t)(found + 1 - word->text);
    return found;
}

static void offer_choices(unfinished word, const tine_parameter *row)
{
    const char *const *choice =
        row->kind == TINE_PARAMETER_FLAG ? TINE_CHOICES("true", "false") : row->choices;
    for (; choice && *choice; choice++)
        offer(word, "", *choice, "", "");
}

static void offer_knobs(unfinished word, const tine_parameter *knob)
{
    const char *name = word.text + word.kept;
    size_t size = strcspn(name, "=");
    bool has_value = keep_through(&word, '=');
    for (; knob->name; knob++) {
        if (!has_value && tine_help_lists(knob))
            offer(word, "", knob->name, "=", knob->help);
        else if (has_value && strlen(knob->name) == size && strncmp(knob->name, name, size) == 0)
            offer_choices(word, knob);
    }
}

static void offer_values(unfinished word, const line *said, const tine_parameter *option)
{
    if (strcmp(option->name, "knob") == 0) {
        TINE_AUTO_ANALYSIS_SETUP setup = {0};
        TINE_AUTO(tine_error)
        err = tine_analysis_choose(said->operand ? said->operand : "hotspots", &setup);
        if (!err)
            offer_knobs(word, setup.analysis->knobs);
    } else if (strcmp(option->name, "report-knob") == 0) {
        offer_knobs(word, tine_report_knobs);
    } else if (strcmp(option->name, "filter") == 0) {
        offer_terms(word, "", "KEY", "=");
    } else if (strcmp(option->name, "group-by") == 0) {
        while (keep_through(&word, ','))
            continue;
        offer_terms(word, "", "KEY", "");
    } else {
        offer_choices(word, option);
    }
}

static void offer_table(unfinished word, const char *dashes, const tine_parameter *option)
{
    for (; option->name; option++) {
        if (!tine_help_lists(option))
            continue;
        offer(word, dashes, option->name, "", option->help);
        if (option->kind == TINE_PARAMETER_FLAG && tine_parameter_default(option).integer) {
            TINE_AUTO_FREE char *negation = tine_format("%sno-", dashes);
            TINE_AUTO_FREE char *meaning = tine_format("turn off: %s", option->help);
            offer(word, negation, option->name, "", meaning);
        }
    }
}

// `word` starts with a dash, and may end with a value.
static tine_name_match match_option(const line *said, const char *word)
{
    word += word[1] == '-' ? 2 : 1;
    TINE_AUTO_FREE char *name = tine_copy_bytes(word, strcspn(word, "="));
    tine_name_match match = {0};
    if (said->command)
        tine_names_try_options(said->command, name, &match);
    for (const tine_command *const *each = tine_commands; !said->command && *each; each++) {
        tine_names_try_options(*each, name, &match);
        tine_names_try_command(*each, name, &match);
    }
    return match;
}

static void offer_options(unfinished word, const line *said)
{
    const char *dashes = word.text[1] == '-' ? "--" : "-";
    if (keep_through(&word, '=')) {
        tine_name_match match = match_option(said, word.text);
        if (match.option)
            offer_values(word, said, match.option);
    } else if (!said->command) {
        offer_terms(word, dashes, "COMMAND", "");
    } else {
        for (const tine_parameter *const *table = said->command->options; table && *table; table++)
            offer_table(word, dashes, *table);
        offer_table(word, dashes, tine_common_options);
    }
}

// The first operand as the help shows it: a placeholder in capitals, or words between bars.
static void offer_operands(unfinished word, const char *shown)
{
    do {
        shown += strspn(shown, "[|");
        TINE_AUTO_FREE char *name = tine_copy_bytes(shown, strcspn(shown, "[]| "));
        if (*name >= 'a' && *name <= 'z')
            offer(word, "", name, "", "");
        else
            offer_terms(word, "", name, "");
        shown += strlen(name);
    } while (*shown == '|');
}

static bool starts_program(const line *said, const char *word)
{
    return word[0] == '-' ? strcmp(word, "--") == 0 : said->operands && said->command->collects;
}

static void hear(line *said, const char *word)
{
    if (said->pending) {
        said->pending = NULL;
    } else if (starts_program(said, word)) {
        said->is_in_program = true;
    } else if (word[0] == '-' && word[1]) {
        tine_name_match match = match_option(said, word);
        const char *value = strchr(word, '=');
        if (match.command) {
            said->command = match.command;
            said->operand = value ? value + 1 : NULL;
            said->operands = value != NULL;
        } else if (match.option && match.option->kind != TINE_PARAMETER_FLAG && !value) {
            said->pending = match.option;
        }
    } else if (!said->command) {
        said->command = tine_names_command(word);
    } else if (said->operands++ == 0) {
        said->operand = word;
    }
}

void tine_complete(const tine_words *words, tine_buffer *to)
{
    line said = {0};
    for (size_t i = 0; i + 1 < words->count && !said.is_in_program; i++)
        hear(&said, words->items[i]);
    unfinished word = {.text = words->items[words->count - 1], .to = to};
    if (said.is_in_program)
        return;
    if (said.pending)
        offer_values(word, &said, said.pending);
    else if (word.text[0] == '-')
        offer_options(word, &said);
    else if (!said.command)
        offer_terms(word, "", "COMMAND", "");
    else if (!said.operands && said.command->operands)
        offer_operands(word, said.command->operands);
}
