#include "cli/collection.h"
#include "cli/console.h"
#include "cli/groups.h"
#include "cli/option_file.h"
#include "server/system.h"

static const tine_parameter options[] = {
    {.name = "port",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "N",
     .most = UINT16_MAX,
     .help = "listen on this port of 127.0.0.1 (default: any that is free)"},
    {.name = "open", .help = "open a browser", .fallback = "true"},
    {0},
};

static tine_error *serve(const tine_cli *cli, tine_server *server)
{
    TINE_AUTO(tine_listener) listener = NULL;
    tine_error *err =
        tine_listener_open(server, (uint16_t)tine_cli_value(cli, "port").integer, &listener);
    if (err)
        return err;
    unsigned port = tine_listener_port(listener);
    TINE_AUTO_FREE char *url =
        tine_format("http://127.0.0.1:%u/?token=%s", port, tine_server_token(server));
    puts(url);
    if (fflush(stdout) != 0) // Nobody could learn the token. The front end says what failed.
        return NULL;
    TINE_AUTO(tine_browser) browser = NULL;
    TINE_AUTO(tine_error)
    unopened = tine_cli_flag(cli, "open") ? tine_browser_open(url, &browser) : NULL;
    if (!browser)
        tine_console_status("%s%sopen that address; from another machine, first run there: "
                            "ssh -L %u:127.0.0.1:%u THIS_MACHINE",
                            unopened ? unopened->cause : "", unopened ? "; " : "", port, port);
    tine_console_status("whoever has the address can run programs as you; Ctrl-C stops serving");
    tine_server_prepare(server);
    tine_listener_wait(listener);
    return NULL;
}

static tine_error *run(tine_cli *cli)
{
    tine_finalize_options given = tine_cli_finalize_options(cli);
    tine_search_dirs search = {
        {given.search_dirs.items, .count = given.search_dirs.count},
        {given.source_search_dirs.items, .count = given.source_search_dirs.count}};
    tine_server_options settings = {
        .path = cli->operands.count ? cli->operands.items[0] : ".",
        .search = search,
        .target_options = tine_target_options,
        .split_words = tine_option_file_parse,
    };
    TINE_AUTO(tine_server) server = NULL;
    tine_error *err = tine_server_open(&settings, &server);
    return err ? err : serve(cli, server);
}

const tine_command tine_command_gui = {
    .name = "gui",
    .summary = "collect, explore and compare in a browser",
    .operands = "[RESULT|FOLDER]",
    .most_operands = 1,
    .options = TINE_OPTIONS(options, tine_search_options),
    .run = run,
};
