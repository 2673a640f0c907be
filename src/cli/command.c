#include "cli/command.h"

#include "cli/groups.h"

// The build writes command_list.h from the names of the files in commands/.
#define COMMAND(id) extern const tine_command tine_command_##id;
#include "command_list.h"
#undef COMMAND

#define COMMAND(id) &tine_command_##id,
const tine_command *const tine_commands[] = {
#include "command_list.h" // NOLINT(readability-duplicate-include)
    NULL,
};

static const tine_parameter *find_in(const tine_parameter *table, const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

static const tine_parameter *option_named(const tine_cli *cli, const char *name)
{
    const tine_parameter *option = find_in(tine_common_options, name);
    for (const tine_parameter *const *table = cli->command->options; !option && table && *table;
         table++)
        option = find_in(*table, name);
    if (!option)
        abort(); // The command asks for an option that it did not list.
    return option;
}

static const tine_value *last_given(const tine_cli *cli, const tine_parameter *option)
{
    for (size_t i = cli->values.count; i-- > 0;)
        if (cli->values.items[i].parameter == option)
            return &cli->values.items[i];
    return NULL;
}

tine_value tine_cli_value(const tine_cli *cli, const char *name)
{
    const tine_parameter *option = option_named(cli, name);
    const tine_value *given = last_given(cli, option);
    return given ? *given : tine_parameter_default(option);
}

bool tine_cli_has(const tine_cli *cli, const char *name)
{
    return last_given(cli, option_named(cli, name)) != NULL;
}

tine_words tine_cli_list(tine_cli *cli, const char *name)
{
    const tine_parameter *option = option_named(cli, name);
    tine_words list = {.capacity = cli->values.count};
    list.items = tine_arena_alloc(&cli->arena, list.capacity + 1, sizeof *list.items);
    TINE_EACH (value, &cli->values)
        if (value->parameter == option)
            list.items[list.count++] = value->text;
    return list;
}

void tine_cli_release(tine_cli *cli)
{
    TINE_RELEASE(&cli->operands);
    TINE_RELEASE(&cli->program);
    TINE_RELEASE(&cli->values);
    tine_arena_release(&cli->arena);
}
