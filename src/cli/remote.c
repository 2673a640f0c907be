#include "cli/remote.h"

#include "cli/collection.h"
#include "remote/client.h"

bool tine_cli_is_remote(const tine_cli *cli)
{
    return strcmp(tine_cli_text(cli, "target-system"), "local") != 0;
}

// The options that shape the result stay on this machine.
static bool travels(const tine_parameter *option)
{
    static const char *const of_link[] = {"target-system", "target-install-dir", "target-tmp-dir",
                                          "target-timeout"};
    for (size_t i = 0; i < TINE_COUNT(of_link); i++)
        if (strcmp(option->name, of_link[i]) == 0)
            return false;
    for (const tine_parameter *each = tine_target_options; each->name; each++)
        if (each == option)
            return true;
    return strcmp(option->name, "knob") == 0;
}

static void list_words(tine_cli *cli, tine_choices *to)
{
    TINE_PUSH(to, cli->command->name);
    TINE_PUSH(to, cli->operands.count ? cli->operands.items[0] : "hotspots");
    TINE_EACH (value, &cli->values) {
        const tine_parameter *option = value->parameter;
        if (travels(option) && option->kind == TINE_PARAMETER_FLAG)
            TINE_PUSH(to, tine_arena_format(&cli->arena, "-%s%s", value->integer ? "" : "no-",
                                            option->name));
        else if (travels(option))
            TINE_PUSH(to, tine_arena_format(&cli->arena, "-%s=%s", option->name, value->text));
    }
    if (cli->program.count)
        TINE_PUSH(to, "--");
    TINE_EACH (word, &cli->program)
        TINE_PUSH(to, *word);
}

tine_error *tine_cli_collect_remotely(tine_cli *cli, const tine_collect_request *request,
                                      tine_collect_outcome *outcome)
{
    tine_remote_request remote = {
        .install_dir = tine_cli_text(cli, "target-install-dir"),
        .temporary_dir = tine_cli_text(cli, "target-tmp-dir"),
        .timeout = (unsigned)tine_cli_value(cli, "target-timeout").integer,
        .is_vtune = cli->is_vtune,
        .launches = cli->program.count,
        .result_pattern = request->result_pattern,
        .suffix = request->suffix,
        .finalize = request->finalize,
        .output = stdout,
        .errors = stderr,
    };
    tine_error *err = tine_address_parse(tine_cli_text(cli, "target-system"), &remote.address);
    if (err)
        return err;
    list_words(cli, &remote.words);
    err = tine_remote_collect(&remote, outcome);
    TINE_RELEASE(&remote.words);
    return err;
}
