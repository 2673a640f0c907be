#include "cli/help.h"
#include "cli/console.h"
#include "cli/names.h"

// `tine help hotspots` and `tine help pprof` ask each command whether it knows the subject.
static tine_error *explain_subject(tine_buffer *to, const char *subject)
{
    for (const tine_command *const *command = tine_commands; *command; command++) {
        if (!(*command)->explain)
            continue;
        TINE_AUTO_BUFFER general = {0};
        TINE_AUTO_BUFFER special = {0};
        TINE_AUTO(tine_error) general_err = (*command)->explain(NULL, &general);
        TINE_AUTO(tine_error) special_err = (*command)->explain(subject, &special);
        if (!general_err && !special_err &&
            strcmp(tine_buffer_string(&general), tine_buffer_string(&special)) != 0)
            return tine_help_command(to, *command, subject);
    }
    return tine_names_unknown_command(subject);
}

static tine_error *explain_topic(tine_buffer *to, const tine_words *topic)
{
    if (!topic->count) {
        tine_help_overview(to);
        return NULL;
    }
    const tine_command *command = tine_names_command(topic->items[0]);
    if (!command)
        return explain_subject(to, topic->items[0]);
    return tine_help_command(to, command, topic->count > 1 ? topic->items[1] : NULL);
}

static tine_error *run(tine_cli *cli)
{
    TINE_AUTO_BUFFER text = {0};
    tine_error *err = explain_topic(&text, &cli->operands);
    return err ? err : tine_output_write(NULL, tine_buffer_bytes(&text));
}

const tine_command tine_command_help = {
    .name = "help",
    .summary = "describe a command, an analysis, a report or a format",
    .operands = "[TOPIC [SUBJECT]]",
    .most_operands = 2,
    .run = run,
};
