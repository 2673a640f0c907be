#include "cli/completion.h"
#include "cli/console.h"

static const tine_parameter options[] = {
    {.name = "word",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "WORD",
     .help = "a word typed after tine, behind a colon so that it may be empty; may be repeated, "
             "and the last is the one to complete"},
    {0},
};

static tine_error *run(tine_cli *cli)
{
    TINE_AUTO_VEC tine_words words = {0};
    tine_words given = tine_cli_list(cli, "word");
    TINE_EACH (word, &given)
        TINE_PUSH(&words, *word + (**word == ':'));
    if (!words.count)
        TINE_PUSH(&words, "");
    TINE_AUTO_BUFFER offers = {0};
    tine_complete(&words, &offers);
    return tine_output_write(NULL, tine_buffer_bytes(&offers));
}

const tine_command tine_command_shell_words = {
    .name = "shell-words",
    .summary = "list what may be typed next, for a shell's completion",
    .options = TINE_OPTIONS(options),
    .run = run,
};
