#include "session/self_check.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/console.h"
#include "session/workload.h"

static const tine_parameter options[] = {
    {.name = "format",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("text", "json"),
     .help = "how to write the findings",
     .fallback = "text"},
    {.name = "workload",
     .kind = TINE_PARAMETER_FLAG,
     .help = "only run the built-in workload, without profiling it"},
    {0},
};

static const char *const readiness_names[] = {"ready", "limited", "unavailable", "broken"};

static void describe(tine_buffer *to, const char *title, const tine_offers *offers)
{
    tine_buffer_printf(to, "%s\n", title);
    TINE_EACH (offer, offers) {
        tine_buffer_printf(to, "    %s: %s\n        ", offer->name,
                           readiness_names[offer->readiness]);
        tine_text_escape(to, offer->detail);
        if (offer->remedy) {
            tine_buffer_puts(to, "\n        | ");
            tine_text_escape(to, offer->remedy);
        }
        TINE_PUSH(to, '\n');
    }
    TINE_PUSH(to, '\n');
}

static json_t *names_with(const tine_self_check *check, size_t readiness)
{
    json_t *names = json_array();
    const tine_offers *const lists[] = {&check->analyses, &check->machine};
    for (size_t i = 0; i < TINE_COUNT(lists); i++)
        TINE_EACH (offer, lists[i])
            if (offer->readiness == readiness)
                json_array_append_new(names, json_string(offer->name));
    return names;
}

static void write_text(const tine_self_check *check, tine_buffer *to)
{
    static const char *const titles[] = {"Ready", "Limited", "Unavailable", "Broken"};
    describe(to, "This machine", &check->machine);
    describe(to, "Analyses", &check->analyses);
    for (size_t readiness = 0; readiness < TINE_COUNT(titles); readiness++) {
        json_auto_t *names = names_with(check, readiness);
        if (readiness == TINE_BROKEN && !json_array_size(names))
            continue;
        tine_buffer_printf(to, "%s:%s", titles[readiness],
                           json_array_size(names) ? "" : " nothing");
        for (size_t i = 0; i < json_array_size(names); i++)
            tine_buffer_printf(to, "%s %s", i ? "," : "",
                               json_string_value(json_array_get(names, i)));
        TINE_PUSH(to, '\n');
    }
    tine_buffer_puts(to, "Log: ");
    tine_text_escape(to, check->log);
    TINE_PUSH(to, '\n');
}

static json_t *offers_as_json(const tine_offers *offers)
{
    json_t *list = json_array();
    TINE_EACH (offer, offers)
        json_array_append_new(list, json_pack("{sssssoso}", "name", offer->name, "status",
                                              readiness_names[offer->readiness], "detail",
                                              tine_json_text(offer->detail), "remedy",
                                              tine_json_text(offer->remedy)));
    return list;
}

static void write_json(const tine_self_check *check, tine_buffer *to)
{
    json_auto_t *root =
        json_pack("{sbsoso}", "passed", check->has_passed, "machine",
                  offers_as_json(&check->machine), "analyses", offers_as_json(&check->analyses));
    for (size_t readiness = 0; readiness < TINE_COUNT(readiness_names); readiness++)
        json_object_set_new(root, readiness_names[readiness], names_with(check, readiness));
    json_object_set_new(root, "log", tine_json_text(check->log));
    TINE_AUTO_FREE char *text = json_dumps(root, JSON_INDENT(2));
    if (!text)
        tine_memory_exhausted();
    tine_buffer_printf(to, "%s\n", text);
}

static tine_error *run(tine_cli *cli)
{
    if (tine_cli_flag(cli, "workload")) {
        tine_workload_run();
        return NULL;
    }
    __attribute__((cleanup(tine_self_check_release))) tine_self_check check = {0};
    tine_error *err = tine_self_check_run((char *const[]){"self-check", "-workload", NULL},
                                          cli->progress, &check);
    if (err)
        return err;
    TINE_AUTO_BUFFER text = {0};
    (strcmp(tine_cli_text(cli, "format"), "json") == 0 ? write_json : write_text)(&check, &text);
    cli->status = check.has_passed ? 0 : TINE_EXIT_FAILED;
    return tine_output_write(NULL, tine_buffer_bytes(&text));
}

const tine_command tine_command_self_check = {
    .name = "self-check",
    .summary = "try every analysis here, and say what is missing and how to get it",
    .options = TINE_OPTIONS(options),
    .run = run,
};
