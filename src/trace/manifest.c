#include "trace/manifest.h"

#include "base/json.h"
#include "base/os/file.h"
#include "trace/result_dir.h"

enum {
    SIZE_LIMIT = 64 << 20
};

static const struct {
    const char *key;
    size_t offset;
    bool is_of_machine;
} text_fields[] = {
    {"tine_version", offsetof(tine_manifest, tine_version), false},
    {"analysis", offsetof(tine_manifest, analysis), false},
    {"started", offsetof(tine_manifest, started), false},
    {"target", offsetof(tine_manifest, target), false},
    {"working_dir", offsetof(tine_manifest, working_dir), false},
    {"collector", offsetof(tine_manifest, collector), false},
    {"collector_reason", offsetof(tine_manifest, collector_reason), false},
    {"host", offsetof(tine_manifest, host), true},
    {"os", offsetof(tine_manifest, os), true},
    {"arch", offsetof(tine_manifest, arch), true},
    {"cpu", offsetof(tine_manifest, cpu_name), true},
};

tine_error *tine_manifest_write(const char *dir, const tine_manifest *manifest)
{
    json_t *command = json_array(), *knobs = json_object(), *machine = json_object();
    json_auto_t *root = json_pack("{si}", "format_version", TINE_FORMAT_VERSION);
    for (size_t i = 0; i < TINE_COUNT(text_fields); i++) {
        const char *text = *(const char *const *)((const char *)manifest + text_fields[i].offset);
        if (text && *text)
            json_object_set_new(text_fields[i].is_of_machine ? machine : root, text_fields[i].key,
                                tine_json_text(text));
    }
    TINE_EACH (word, &manifest->command)
        json_array_append_new(command, tine_json_text(*word));
    TINE_EACH (knob, &manifest->knobs)
        json_object_set_new(knobs, knob->name, tine_json_text(knob->value));
    json_object_set_new(root, "command", command);
    json_object_set_new(root, "knobs", knobs);
    json_object_set_new(root, "machine", machine);

    TINE_AUTO_FREE char *json = json_dumps(root, JSON_INDENT(1));
    if (!json)
        tine_memory_exhausted();
    TINE_AUTO_FREE char *text = tine_format("%s\n", json);
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_MANIFEST_FILE);
    return tine_file_replace(path, (tine_bytes){(const uint8_t *)text, strlen(text)});
}

static const char *keep_text(tine_manifest *manifest, const json_t *value)
{
    return json_is_string(value) ? tine_arena_copy(&manifest->arena, json_string_value(value)) : "";
}

static tine_error *check_version(const json_t *root)
{
    json_int_t version = json_integer_value(json_object_get(root, "format_version"));
    if (version < 1)
        return tine_error_new(TINE_CORRUPT, "it states no format_version");
    if (version <= TINE_FORMAT_VERSION)
        return NULL;
    tine_error *err =
        tine_error_new(TINE_UNSUPPORTED, "its format version is %lld, and this tine reads up to %d",
                       (long long)version, TINE_FORMAT_VERSION);
    return tine_error_remedy(err, "open it with a newer tine");
}

tine_error *tine_manifest_parse(tine_bytes json, tine_manifest **out)
{
    tine_cursor text = tine_cursor_over(json);
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0) // Left by a Windows editor.
        tine_cursor_take(&text, 3);
    json_error_t problem;
    json_auto_t *root =
        json_loadb((const char *)text.data + text.pos, tine_cursor_left(&text), 0, &problem);
    if (!root)
        return tine_error_new(TINE_CORRUPT, "line %d is not valid JSON: %s", problem.line,
                              problem.text);
    tine_error *err = check_version(root);
    if (err)
        return err;

    tine_manifest *manifest = TINE_NEW(tine_manifest);
    const json_t *machine = json_object_get(root, "machine");
    for (size_t i = 0; i < TINE_COUNT(text_fields); i++) {
        const json_t *value =
            json_object_get(text_fields[i].is_of_machine ? machine : root, text_fields[i].key);
        *(const char **)((char *)manifest + text_fields[i].offset) = keep_text(manifest, value);
    }
    const json_t *command = json_object_get(root, "command");
    for (size_t i = 0; i < json_array_size(command); i++)
        TINE_PUSH(&manifest->command, keep_text(manifest, json_array_get(command, i)));
    json_t *knobs = json_object_get(root, "knobs");
    for (void *knob = json_object_iter(knobs); knob; knob = json_object_iter_next(knobs, knob)) {
        const char *name = tine_arena_copy(&manifest->arena, json_object_iter_key(knob));
        TINE_PUSH(&manifest->knobs,
                  (tine_setting){name, keep_text(manifest, json_object_iter_value(knob))});
    }
    *out = manifest;
    return NULL;
}

tine_error *tine_manifest_read(const char *dir, tine_manifest **out)
{
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_MANIFEST_FILE);
    TINE_AUTO_BUFFER json = {0};
    tine_error *err = tine_file_read(path, SIZE_LIMIT, &json);
    if (err)
        return err;
    err = tine_manifest_parse(tine_buffer_bytes(&json), out);
    return err ? tine_error_context(err, "cannot read %s", path) : NULL;
}

void tine_manifest_free(tine_manifest *manifest)
{
    if (!manifest)
        return;
    TINE_RELEASE(&manifest->command);
    TINE_RELEASE(&manifest->knobs);
    tine_arena_release(&manifest->arena);
    free(manifest);
}
