#include "cli/groups.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/finder.h"
#include "cli/console.h"
#include "trace/result_dir.h"

const tine_parameter tine_common_options[] = {
    {.name = "option-file",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "FILE",
     .help = "read more of the command line from FILE"},
    {.name = "quiet", .letter = 'q', .help = "print no status lines and no progress"},
    {.name = "help", .letter = 'h', .help = "print this help"},
    {.name = "verbose", .letter = 'v', .needless = "a result's log.txt always has the details"},
    {0},
};

const tine_parameter tine_result_options[] = {
    {.name = "result-dir",
     .letter = 'r',
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "the result; @@@ is a counter, which reads the newest and writes the next, and {at} "
             "is the analysis's suffix",
     .fallback = TINE_RESULT_PATTERN},
    {.name = "user-data-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "the folder that holds results, in place of the current one"},
    {0},
};

static bool is_absolute(const char *path)
{
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

static const char *in_data_dir(tine_cli *cli, const char *name)
{
    const char *folder = tine_cli_text(cli, "user-data-dir");
    if (!folder || is_absolute(name))
        return name;
    TINE_AUTO_FREE char *path = tine_path_join(folder, name);
    return tine_arena_copy(&cli->arena, path);
}

const char *tine_cli_result_pattern(tine_cli *cli)
{
    return in_data_dir(cli, tine_cli_text(cli, "result-dir"));
}

void tine_cli_announce_result(const char *dir)
{
    TINE_AUTO_FREE char *absolute = tine_path_absolute(dir);
    tine_console_status("Using result path `%s'", absolute ? absolute : dir);
}

tine_error *tine_cli_find_result(tine_cli *cli, const char *name, const char **out)
{
    const char *pattern = in_data_dir(cli, name ? name : TINE_RESULT_PATTERN);
    TINE_AUTO_FREE char *dir = NULL;
    tine_error *err = tine_result_dir_find(pattern, &dir);
    if (err)
        return err;
    if (cli->is_vtune)
        tine_cli_announce_result(dir);
    *out = tine_arena_copy(&cli->arena, dir);
    return NULL;
}

tine_error *tine_cli_result(tine_cli *cli, const char **out)
{
    tine_words names = tine_cli_list(cli, "result-dir");
    if (names.count > 1)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "%s takes one result, and got %zu",
                                                cli->command->name, names.count),
                                 "give -r once");
    return tine_cli_find_result(cli, names.count ? names.items[0] : NULL, out);
}

const tine_parameter tine_search_options[] = {
    {.name = "search-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "look in DIR, or in srv*CACHE*URL, for binaries and debug files; may be repeated"},
    {.name = "microsoft-symbols", .help = "ask Microsoft's symbol server for Windows' own files"},
    {.name = "source-search-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "look in DIR for source files; may be repeated"},
    {0},
};

// amplxe-cl wrote KIND[:rp]=DIR, for recursive and priority. Here all folders are searched so.
static const char *after_kind(const char *word)
{
    static const char *const kinds[] = {"all", "bin", "sym", "src"};
    for (size_t i = 0; i < TINE_COUNT(kinds); i++) {
        if (!tine_text_starts_with(word, kinds[i]))
            continue;
        const char *rest = word + strlen(kinds[i]);
        rest += *rest == ':' ? 1 + strspn(rest + 1, "rp") : 0;
        if (*rest == '=' && tine_file_examine(word).kind == TINE_FILE_MISSING)
            return rest + 1;
    }
    return NULL;
}

static void add_word(tine_words *to, const char *word)
{
    to->items[to->count++] = word;
}

tine_finalize_options tine_cli_finalize_options(tine_cli *cli)
{
    tine_words given = tine_cli_list(cli, "search-dir");
    tine_words for_sources = tine_cli_list(cli, "source-search-dir");
    size_t most = given.count + for_sources.count + 1;
    tine_words binaries = {.items = tine_arena_alloc(&cli->arena, most, sizeof(char *))};
    tine_words sources = {.items = tine_arena_alloc(&cli->arena, most, sizeof(char *))};
    TINE_EACH (word, &for_sources)
        add_word(&sources, *word);
    TINE_EACH (word, &given) {
        const char *dir = after_kind(*word);
        bool is_source = dir && tine_text_starts_with(*word, "src");
        if (!is_source)
            add_word(&binaries, dir ? dir : *word);
        if (is_source || (dir && tine_text_starts_with(*word, "all")))
            add_word(&sources, dir);
    }
    if (tine_cli_flag(cli, "microsoft-symbols"))
        add_word(&binaries, TINE_MICROSOFT_SYMBOLS);
    return (tine_finalize_options){
        .search_dirs = {binaries.items, binaries.count, binaries.count},
        .source_search_dirs = {sources.items, sources.count, sources.count},
        .progress = cli->progress,
    };
}
