#include "base/os/file.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/parser.h"
#include "cli/system.h"

static int failure_status = TINE_EXIT_FAILED;

static void on_exhaustion(void)
{
    fputs("tine: error: out of memory\n"
          "tine: free some, or raise the limit that ulimit -v shows\n",
          stderr);
    _Exit(failure_status);
}

static bool is_vtune_name(const char *path)
{
    const char *name = tine_text_base_name(path);
    return strcmp(name, "vtune") == 0 || strcmp(name, "amplxe-cl") == 0;
}

static tine_error *print_help(const tine_cli *cli)
{
    TINE_AUTO_BUFFER text = {0};
    const char *subject = cli->operands.count ? cli->operands.items[0] : NULL;
    tine_error *err = tine_help_command(&text, cli->command, subject);
    return err ? err : tine_output_write(NULL, tine_buffer_bytes(&text));
}

static tine_error *run_command(tine_cli *cli)
{
    if (tine_cli_flag(cli, "help"))
        return print_help(cli);
    TINE_EACH (value, &cli->values)
        if (value->parameter->needless)
            tine_console_status("note: -%s has no effect: %s", value->parameter->name,
                                value->parameter->needless);
    tine_error *err = cli->command->run(cli);
    tine_console_clear();
    return tine_output_close(&(tine_output){.file = stdout}, err);
}

static int status_of(const tine_error *err, bool is_collection)
{
    if (!is_collection)
        return err->code == TINE_USAGE ? TINE_EXIT_USAGE : TINE_EXIT_FAILED;
    if (err->code == TINE_NO_PROGRAM)
        return TINE_EXIT_NO_PROGRAM;
    return err->code == TINE_CANNOT_RUN ? TINE_EXIT_CANNOT_RUN : TINE_EXIT_COLLECTION_FAILED;
}

int main(int argc, char **argv)
{
    tine_system_prepare();
    tine_memory_on_exhaustion(on_exhaustion);
    tine_file_survive_truncation();

    tine_cli cli = {.is_vtune = argc > 0 && is_vtune_name(argv[0]),
                    .progress = tine_console_progress()};
    size_t count = argc > 0 ? (size_t)argc - 1 : 0;
    TINE_AUTO(tine_error) err = tine_cli_parse(&cli, count, (const char *const *)argv + 1);
    bool is_collection = cli.command && cli.command->collects;
    if (is_collection)
        failure_status = TINE_EXIT_COLLECTION_FAILED;
    tine_console_configure(cli.is_vtune ? "vtune" : "tine", !err && tine_cli_flag(&cli, "quiet"));

    if (!err && cli.command)
        err = run_command(&cli);
    if (err)
        tine_console_error(err);
    if (!is_collection)
        tine_system_pass_interrupt();
    int status = err ? status_of(err, is_collection) : cli.status;
    tine_cli_release(&cli);
    return status;
}
