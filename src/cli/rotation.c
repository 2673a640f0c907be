#include "cli/rotation.h"

#include "base/os/clock.h"
#include "base/text.h"
#include "cli/remote.h"
#include "session/rotation.h"

#define SHORTEST_PERIOD 0.1
#define LONGEST_PERIOD (24 * 3600.0)
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

const tine_parameter tine_rotation_options[] = {
    {.name = "rotate",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "PERIOD",
     .help = "start a new result and write a pprof file every PERIOD, such as 60s, 5m or 1h"},
    {.name = "rotate-keep",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "COUNT",
     .least = 1,
     .most = 100000,
     .help = "keep this many finished periods, and fewer if they pass -data-limit",
     .fallback = "60"},
    {.name = "label",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME=VALUE",
     .help = "put this label on the samples in each period's pprof file; may be repeated"},
    {0},
};

tine_error *tine_cli_check_rotation(const tine_cli *cli, const tine_collect_request *request)
{
    bool rotates = tine_cli_has(cli, "rotate");
    for (const tine_parameter *option = tine_rotation_options; !rotates && option->name; option++)
        if (tine_cli_has(cli, option->name))
            return tine_error_remedy(tine_error_new(TINE_USAGE, "-%s needs -rotate", option->name),
                                     "add -rotate 60s, or leave it out");
    if (rotates && tine_cli_is_remote(cli))
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-rotate cannot go with -target-system"),
            "run tine on that machine, where it outlives any link");
    if (rotates && request->finalize.is_deferred)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-rotate finalizes each period, for its pprof file"),
            "leave out -finalization-mode and -no-auto-finalize");
    return NULL;
}

static tine_error *read_period(const char *text, uint64_t *out)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"", 1}};
    size_t unit = 0;
    while (!tine_text_ends_with(text, units[unit].suffix))
        unit++;
    TINE_AUTO_FREE char *digits = tine_copy_bytes(text, strlen(text) - strlen(units[unit].suffix));
    double number = 0;
    double seconds = tine_text_to_number(digits, &number) ? number * units[unit].seconds : 0;
    if (seconds < SHORTEST_PERIOD || seconds > LONGEST_PERIOD)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-rotate: '%s' is no period from 100ms to 24h", text),
            "write it as 60s, 5m or 1h");
    *out = (uint64_t)(seconds * TINE_SECOND);
    return NULL;
}

// Profile stores take the names that Prometheus does.
static tine_error *add_label(tine_cli *cli, const char *text, tine_settings *labels)
{
    static const char *const own[] = {"process", "pid", "thread", "tid"};
    size_t size = strspn(text, LETTERS) ? strspn(text, LETTERS "0123456789") : 0;
    if (!size || text[size] != '=' || !text[size + 1])
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-label: '%s' is not NAME=VALUE", text),
            "write it as service=checkout; a name has letters, digits and _, and no digit first");
    const char *name = tine_arena_copy_bytes(&cli->arena, text, size);
    bool is_taken = false;
    for (size_t i = 0; i < TINE_COUNT(own); i++)
        is_taken |= strcmp(own[i], name) == 0;
    TINE_EACH (label, labels)
        is_taken |= strcmp(label->name, name) == 0;
    if (is_taken)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-label: the samples have a label '%s' already", name),
            "choose another name");
    TINE_PUSH(labels, (tine_setting){name, text + size + 1});
    return NULL;
}

tine_error *tine_cli_rotate(tine_cli *cli, const tine_collect_request *request,
                            tine_collect_outcome *outcome)
{
    tine_rotation rotation = {.kept = (size_t)tine_cli_value(cli, "rotate-keep").integer};
    tine_error *err = read_period(tine_cli_text(cli, "rotate"), &rotation.period);
    tine_words labels = tine_cli_list(cli, "label");
    for (size_t i = 0; !err && i < labels.count; i++)
        err = add_label(cli, labels.items[i], &rotation.labels);
    if (!err)
        err = tine_session_rotate(request, &rotation, outcome);
    TINE_RELEASE(&rotation.labels);
    return err;
}
