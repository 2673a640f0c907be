// What can be run, and the command line that the body of a job stands for.
#include "analysis/analysis.h"
#include "base/os/file.h"
#include "server/state.h"

static bool is_offered(const tine_parameter *parameter)
{
    return !parameter->needless && !parameter->refusal;
}

static json_t *list_parameters(const tine_parameter *table)
{
    static const char *const kinds[] = {[TINE_PARAMETER_FLAG] = "flag",
                                        [TINE_PARAMETER_TEXT] = "text",
                                        [TINE_PARAMETER_INTEGER] = "integer",
                                        [TINE_PARAMETER_NUMBER] = "number",
                                        [TINE_PARAMETER_CHOICE] = "choice"};
    json_t *list = json_array();
    for (const tine_parameter *each = table; each->name; each++) {
        if (!is_offered(each))
            continue;
        json_t *choices = json_array();
        for (const char *const *choice = each->choices; choice && *choice; choice++)
            json_array_append_new(choices, json_string(*choice));
        json_array_append_new(list,
                              json_pack("{ssssss?ss?sosfso}", "name", each->name, "kind",
                                        kinds[each->kind], "help", each->help, "default",
                                        each->fallback, "choices", choices, "least", each->least,
                                        "most", each->most ? json_real(each->most) : json_null()));
    }
    return list;
}

tine_error *tine_route_analyses(tine_exchange *x)
{
    json_t *list = json_array();
    for (const tine_analysis *const *each = tine_analyses; *each; each++)
        json_array_append_new(list, json_pack("{ssssso}", "name", (*each)->name, "summary",
                                              (*each)->summary, "knobs",
                                              list_parameters((*each)->knobs)));
    return tine_exchange_reply(x, json_pack("{soso}", "analyses", list, "options",
                                            list_parameters(x->server->options.target_options)));
}

static void add_option(tine_job_plan *plan, const char *option, const char *value)
{
    TINE_PUSH(&plan->options, option);
    TINE_PUSH(&plan->options, value);
}

typedef struct {
    tine_exchange *x;
    tine_job_plan *plan;
    tine_analysis_setup setup;
} collection;

static tine_error *add_knob(collection *c, const char *name, const char *text)
{
    const char *assignment = tine_arena_format(&c->x->arena, "%s=%s", name, text);
    add_option(c->plan, "-knob", assignment);
    return tine_analysis_set_knob(&c->setup, assignment, NULL);
}

static tine_error *add_target_option(collection *c, const char *name, const char *text)
{
    TINE_AUTO_VEC tine_choices names = {0};
    const tine_parameter *option = c->x->server->options.target_options;
    for (; option->name && strcmp(option->name, name) != 0; option++)
        if (is_offered(option))
            TINE_PUSH(&names, option->name);
    if (!option->name)
        return tine_suggest("option", name, &names);
    tine_value value;
    tine_error *err = tine_parameter_parse(option, name, text, &value);
    if (err)
        return err;
    tine_arena *arena = &c->x->arena;
    if (option->kind != TINE_PARAMETER_FLAG)
        add_option(c->plan, tine_arena_format(arena, "-%s", name), text);
    else if (value.integer != tine_parameter_default(option).integer)
        TINE_PUSH(&c->plan->options,
                  tine_arena_format(arena, "-%s%s", value.integer ? "" : "no-", name));
    return NULL;
}

// An empty value is a field of the form that was left alone.
static tine_error *add_each(collection *c, const char *member,
                            tine_error *(*add)(collection *c, const char *name, const char *text))
{
    json_t *object = json_object_get(c->x->body, member), *value;
    if (object && !json_is_object(object))
        return tine_error_new(TINE_USAGE, "'%s' must be an object", member);
    const char *name;
    json_object_foreach(object, name, value)
    {
        const char *text = json_string_value(value);
        if (!text)
            return tine_error_new(TINE_USAGE, "'%s' must be a string", name);
        tine_error *err = *text ? add(c, name, text) : NULL;
        if (err)
            return err;
    }
    return NULL;
}

static tine_error *read_collection(tine_exchange *x, tine_job_plan *plan)
{
    const char *analysis = "hotspots", *command = "";
    collection c = {x, plan, {0}};
    tine_error *err;
    if (!(err = tine_body_check(x,
                                TINE_CHOICES("kind", "analysis", "command", "knobs", "options"))) &&
        !(err = tine_body_text(x, "analysis", &analysis)) &&
        !(err = tine_body_text(x, "command", &command)) &&
        !(err = tine_analysis_choose(analysis, &c.setup))) {
        plan->suffix = c.setup.suffix;
        TINE_PUSH(&plan->options, analysis);
        tine_bytes text = {(const uint8_t *)command, strlen(command)};
        if (!(err = add_each(&c, "knobs", add_knob)) &&
            !(err = add_each(&c, "options", add_target_option)))
            err = x->server->options.split_words(text, &x->arena, &plan->program);
    }
    tine_analysis_setup_release(&c.setup);
    return err;
}

static tine_error *read_finalization(tine_exchange *x, tine_job_plan *plan)
{
    const char *name = "", *dir = NULL;
    tine_error *err;
    if ((err = tine_body_check(x, TINE_CHOICES("kind", "result"))) ||
        (err = tine_body_text(x, "result", &name)) || (err = tine_project_find(x, name, &dir)))
        return err;
    plan->result = strrchr(dir, '/') + 1;
    return tine_folder_refuse_links(dir);
}

tine_error *tine_job_plan_read(tine_exchange *x, tine_job_plan *plan)
{
    plan->kind = "collect";
    tine_error *err = tine_body_text(x, "kind", &plan->kind);
    if (err)
        return err;
    if (strcmp(plan->kind, "self-check") == 0) {
        add_option(plan, "-format", "json");
        return tine_body_check(x, TINE_CHOICES("kind"));
    }
    if (strcmp(plan->kind, "collect") == 0)
        err = read_collection(x, plan);
    else if (strcmp(plan->kind, "finalize") == 0)
        err = read_finalization(x, plan);
    else
        err = tine_suggest(
            "kind", plan->kind,
            &(tine_choices){(const char *[]){"collect", "finalize", "self-check"}, 3, 3});
    TINE_EACH (dir, &x->search.binaries)
        add_option(plan, "-search-dir", *dir);
    TINE_EACH (dir, &x->search.sources)
        add_option(plan, "-source-search-dir", *dir);
    return err;
}

void tine_job_plan_release(tine_job_plan *plan)
{
    TINE_RELEASE(&plan->options);
    TINE_RELEASE(&plan->program);
}

char *tine_job_plan_words(const tine_job_plan *plan, tine_choices *to)
{
    TINE_PUSH(to, plan->kind);
    TINE_EACH (word, &plan->options)
        TINE_PUSH(to, *word);
    if (plan->result) {
        TINE_PUSH(to, "-r");
        TINE_PUSH(to, plan->result);
    }
    if (plan->program.count)
        TINE_PUSH(to, "--");
    TINE_EACH (word, &plan->program)
        TINE_PUSH(to, *word);
    tine_buffer line = {0};
    tine_buffer_puts(&line, "tine");
    TINE_EACH (word, to) {
        tine_buffer_puts(&line, " ");
        tine_text_quote(&line, *word);
    }
    return tine_buffer_finish(&line);
}

tine_error *tine_route_command_line(tine_exchange *x)
{
    TINE_AUTO_JOB_PLAN plan = {0};
    tine_error *err = tine_job_plan_read(x, &plan);
    if (err)
        return err;
    TINE_AUTO_VEC tine_choices words = {0};
    TINE_AUTO_FREE char *line = tine_job_plan_words(&plan, &words);
    return tine_exchange_reply(x, json_pack("{so}", "command_line", tine_json_text(line)));
}
