#include "remote/install.h"

#include "base/arena.h"
#include "base/os/file.h"
#include "base/text.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Starts each line of ours, among whatever a login prints.
#define MARK "@tine "

enum {
    NOISE_LIMIT = 1 << 20
};

// The script is one command that never returns, so the shell has read all of it before any file
// arrives, and can never take a file's bytes for commands. It copies into a folder of its own and
// renames that, so that collections which start together never see half a collector.
static const char script_start[] =
    "{ tine_say() { echo; echo \"" MARK "$1\"; }\n"
    "tine_take() { tine_say \"send $1\"\n"
    "  head -c $3 | { cat >\"$tine_new/$2\" || { cat >/dev/null; false; }; } &&\n"
    "  [ $(wc -c <\"$tine_new/$2\") -eq $3 ]; }\n";
static const char script_end[] =
    "  tine_home=$tine_base/$tine_name; tine_new=$tine_home.$$\n"
    "  if ! mkdir -p -m 700 \"$tine_base\" || [ ! -O \"$tine_base\" ] || [ -h \"$tine_base\" ]\n"
    "  then tine_say \"closed $tine_base\"; continue; fi\n"
    "  if [ ! -x \"$tine_home/tine\" ]; then\n"
    "    if ! { mkdir -p \"$tine_new/agents\" && tine_take_all; }; then tine_fault=full\n"
    "    elif ! { chmod +x \"$tine_new/tine\" && \"$tine_new/tine\" version; } </dev/null\n"
    "    then tine_fault=unfit\n"
    "    else [ -x \"$tine_home/tine\" ] || mv \"$tine_new\" \"$tine_home\"; tine_fault=; fi\n"
    "    [ -x \"$tine_home/tine\" ] || rm -rf \"$tine_home\"\n"
    "    rm -rf \"$tine_new\"; tine_say \"${tine_fault:-copied} $tine_base\"\n"
    "  fi\n"
    "  [ -x \"$tine_home/tine\" ] && tine_say run && exec \"$tine_home/tine\" " TINE_RELAY_COMMAND
    "\n"
    "done; tine_say failed; exit 1; }\n";

typedef struct {
    const char *name; // In the collector's folder.
    tine_bytes contents;
} part;

typedef struct {
    const tine_installation *asked;
    tine_buffer *heard;
    char *line; // The last of ours, without its mark. NULL once ssh has ended.
    TINE_VEC(part) parts;
    bool is_static;
    tine_arena arena;
} installer;

static bool take_line(installer *in)
{
    tine_buffer *heard = in->heard;
    for (uint8_t *end; heard->count && (end = memchr(heard->items, '\n', heard->count));) {
        *end++ = '\0';
        if (tine_text_starts_with((char *)heard->items, MARK))
            in->line = tine_copy((char *)heard->items + strlen(MARK));
        heard->count -= (size_t)(end - heard->items);
        memmove(heard->items, end, heard->count);
        if (in->line)
            return true;
    }
    heard->count = heard->count > NOISE_LIMIT ? 0 : heard->count;
    return false;
}

// `activity` is NULL while ssh may be asking for a password, which progress would draw over.
static tine_error *await_line(installer *in, const char *activity)
{
    const tine_installation *asked = in->asked;
    free(TINE_TAKE(in->line));
    while (!take_line(in) && tine_link_receive(asked->link, in->heard)) {
        if (tine_user_signal(asked->user))
            return tine_error_new(TINE_CANCELLED, "interrupted before anything ran on %s",
                                  asked->host);
        if (activity)
            tine_error_free(tine_progress_step(asked->progress, activity, 0, 0));
    }
    return NULL;
}

static void say(const installer *in, const char *text)
{
    tine_link_send(in->asked->link, (tine_bytes){(const uint8_t *)text, strlen(text)});
}

static tine_error *add_part(installer *in, const char *name, const char *path)
{
    part added = {.name = name};
    tine_error *err = tine_file_map(path, &added.contents);
    if (!err)
        TINE_PUSH(&in->parts, added);
    return err;
}

static tine_error *add_parts(installer *in, const char *program, const char *agents)
{
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error_free(tine_folder_list(agents, &names));
    tine_error *err = add_part(in, "tine", program);
    TINE_EACH (name, &names)
        if (!err && tine_text_ends_with(*name, ".so"))
            err = add_part(in, tine_arena_format(&in->arena, "agents/%s", *name),
                           tine_arena_format(&in->arena, "%s/%s", agents, *name));
    return err;
}

static bool exists(const char *path)
{
    return tine_file_examine(path).kind != TINE_FILE_MISSING;
}

// Without a static collector, this program itself may do, if that machine has its libraries.
static tine_error *choose_parts(installer *in, const char *processor)
{
    static const char *const folders[] = {"collectors", "../lib/tine/collectors"};
    TINE_AUTO_FREE char *program = tine_own_path();
    if (!program)
        return tine_error_new(TINE_NOT_FOUND, "cannot find tine's own folder");
    tine_arena *arena = &in->arena;
    const char *home =
        tine_arena_copy_bytes(arena, program, (size_t)(tine_text_base_name(program) - program));
    const char *folder = NULL;
    for (size_t i = 0; i < TINE_COUNT(folders); i++) {
        folder = tine_arena_format(arena, "%s%s/%s", home, folders[i], processor);
        const char *collector = tine_arena_format(arena, "%s/tine", folder);
        if ((in->is_static = exists(collector)))
            return add_parts(in, collector, tine_arena_format(arena, "%s/agents", folder));
    }
    const char *agents = tine_arena_format(arena, "%sagents", home);
    if (tine_own_linux_processor && strcmp(tine_own_linux_processor, processor) == 0)
        return add_parts(in, program,
                         exists(agents) ? agents : tine_arena_format(arena, "%s../lib/tine", home));
    return tine_error_remedy(
        tine_error_new(TINE_UNSUPPORTED,
                       "wrong architecture: %s is %s, and there is no collector for that in %s",
                       in->asked->host, processor, folder),
        "install tine from a package, or build the preset %s beside this one",
        strcmp(processor, "aarch64") == 0 ? "aarch64" : "release");
}

static tine_error *identify_machine(installer *in)
{
    static const char *const processors[] = {"x86_64", "aarch64"};
    say(in, "echo; echo \"" MARK "$(uname -s) $(uname -m)\"\n");
    tine_error *err = await_line(in, NULL);
    if (err || !in->line)
        return err ? err : tine_link_explain(in->asked->link);
    for (size_t i = 0; i < TINE_COUNT(processors); i++)
        if (strcmp(in->line, tine_arena_format(&in->arena, "Linux %s", processors[i])) == 0)
            return choose_parts(in, processors[i]);
    return tine_error_remedy(
        tine_error_new(TINE_UNSUPPORTED,
                       "wrong architecture: %s is %s, and tine's collectors "
                       "are for Linux on x86_64 and aarch64",
                       in->asked->host, in->line),
        "record there with another profiler, and bring its file to tine import");
}

static void send_script(const installer *in)
{
    TINE_AUTO_BUFFER script = {0};
    uint64_t hash = 0;
    tine_buffer_printf(&script, "%stine_take_all() { true", script_start);
    TINE_EACH (each, &in->parts) {
        hash = XXH3_64bits_withSeed(each->contents.data, each->contents.size, hash);
        tine_buffer_printf(&script, " && tine_take %zu ", (size_t)(each - in->parts.items));
        tine_text_quote(&script, each->name);
        tine_buffer_printf(&script, " %zu", each->contents.size);
    }
    tine_buffer_printf(&script, "; }\ntine_name=collector-%016" PRIx64 "\nfor tine_base in ", hash);
    if (in->asked->folder)
        tine_text_quote(&script, in->asked->folder);
    else
        tine_buffer_puts(&script, "\"${XDG_CACHE_HOME:-$HOME/.cache}/tine\" \"${TMPDIR:-/tmp}\"");
    tine_buffer_printf(&script, "/tine-\"$(id -u)\"; do\n%s", script_end);
    say(in, tine_buffer_string(&script));
}

// NULL unless the line starts with `word`.
static const char *after(const installer *in, const char *word)
{
    return tine_text_starts_with(in->line, word) ? in->line + strlen(word) : NULL;
}

// Why the folder that the line names would not do; NULL if it tells of no such thing.
static tine_error *explain_folder(const installer *in)
{
    const char *host = in->asked->host, *folder;
    const char *remedy = "name another folder there with -target-install-dir DIR";
    size_t size = 0;
    TINE_EACH (each, &in->parts)
        size += each->contents.size;
    if ((folder = after(in, "full ")))
        return tine_error_remedy(
            tine_error_new(TINE_LIMIT, "no room: the collector's %.1f MB do not fit in %s on %s",
                           (double)size / (1 << 20), folder, host),
            "free some, or %s", remedy);
    if ((folder = after(in, "closed ")))
        return tine_error_remedy(
            tine_error_new(TINE_DENIED, "no room: %s on %s cannot be made, or is another user's",
                           folder, host),
            "%s", remedy);
    if (!(folder = after(in, "unfit ")))
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_UNSUPPORTED, "start: the collector does not run in %s on %s", folder,
                       host),
        "if that is mounted noexec, %s%s", remedy,
        in->is_static ? "" : "; if it lacks a library, build the preset release for a static one");
}

static tine_error *follow_script(installer *in)
{
    TINE_AUTO(tine_error) fault = NULL;
    const char *activity = NULL, *text;
    tine_error *err;
    while (!(err = await_line(in, activity)) && in->line && !after(in, "failed")) {
        uint64_t number;
        if (after(in, "run"))
            return NULL;
        if ((text = after(in, "send ")) && tine_text_to_integer(text, &number) &&
            number < in->parts.count) {
            activity = "Copying the collector";
            tine_link_send(in->asked->link, in->parts.items[number].contents);
        } else if ((text = after(in, "copied "))) {
            tine_progress_notice(in->asked->progress, "copied the collector to %s on %s", text,
                                 in->asked->host);
        } else {
            tine_error_free(fault);
            fault = explain_folder(in);
        }
    }
    if (err || (in->line && fault))
        return err ? err : TINE_TAKE(fault);
    return tine_error_remedy(tine_error_new(TINE_FAILED,
                                            "the link to %s dropped before the collector started",
                                            in->asked->host),
                             "try again");
}

tine_error *tine_install(const tine_installation *installation, tine_buffer *rest)
{
    installer in = {.asked = installation, .heard = rest};
    tine_error *err = identify_machine(&in);
    if (!err) {
        send_script(&in);
        err = follow_script(&in);
    }
    TINE_EACH (each, &in.parts)
        tine_file_unmap(&each->contents);
    TINE_RELEASE(&in.parts);
    tine_arena_release(&in.arena);
    free(in.line);
    return err;
}
