#include "collect/linux/engines.h"

#include "base/os/file.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    MOST_LINES = 256
};

typedef struct {
    const char *key, *value;
} line;

typedef struct {
    line lines[MOST_LINES];
    size_t count;
} usage;

static void split(char *text, usage *out)
{
    for (char *key; out->count < MOST_LINES && (key = strsep(&text, "\n"));) {
        char *value = strchr(key, ':');
        if (!value)
            continue;
        *value++ = '\0';
        out->lines[out->count++] = (line){key, value + strspn(value, " \t")};
    }
}

// NULL if there is none.
static const char *value_of(const usage *client, const char *prefix, const char *name)
{
    for (const line *each = client->lines; each < client->lines + client->count; each++)
        if (tine_text_starts_with(each->key, prefix) &&
            strcmp(each->key + strlen(prefix), name) == 0)
            return each->value;
    return NULL;
}

static uint64_t number(const char *value)
{
    return value ? strtoull(value, NULL, 10) : 0;
}

// NULL past the limit.
static tine_engine_use *find_engine(tine_engines *engines, const char *device, const char *name)
{
    tine_engine_use wanted = {.device = tine_strings_intern(&engines->gpu.texts, device),
                              .name = tine_strings_intern(&engines->gpu.texts, name)};
    TINE_EACH (engine, &engines->engines)
        if (engine->device.index == wanted.device.index && engine->name.index == wanted.name.index)
            return engine;
    if (engines->engines.count == TINE_MOST_GPU_ENGINES)
        return NULL;
    TINE_PUSH(&engines->engines, wanted);
    return &engines->engines.items[engines->engines.count - 1];
}

// A counter may dip for a while, and then the highest value stands until it is passed.
static uint64_t growth(tine_engines *engines, const tine_engine_use *engine, uint64_t client,
                       uint64_t value)
{
    uint32_t fresh = (uint32_t)engines->counters.count + 1;
    uint32_t place = tine_map_intern(&engines->places, client,
                                     (uint32_t)(engine - engines->engines.items), fresh);
    if (place == fresh)
        TINE_PUSH(&engines->counters, engines->has_looked || engines->counts_from_zero ? 0 : value);
    uint64_t *highest = &engines->counters.items[place - 1], before = *highest;
    *highest = TINE_MAX(before, value);
    return *highest - before;
}

void tine_engines_take(tine_engines *engines, char *fdinfo)
{
    usage client = {0};
    split(fdinfo, &client);
    const char *driver = value_of(&client, "drm-driver", ""),
               *slot = value_of(&client, "drm-pdev", ""),
               *id = value_of(&client, "drm-client-id", "");
    // Without an id, a descriptor cannot be told from a copy of it.
    if (!driver || !id)
        return;
    TINE_AUTO_FREE char *device = tine_format("%s%s%s", driver, slot ? " " : "", slot ? slot : "");
    for (const line *each = client.lines; each < client.lines + client.count; each++) {
        bool is_time = tine_text_starts_with(each->key, "drm-engine-") &&
                       !tine_text_starts_with(each->key, "drm-engine-capacity-");
        if (!is_time && !tine_text_starts_with(each->key, "drm-cycles-"))
            continue;
        const char *name = each->key + strlen("drm-engine-"); // Both are as long.
        uint64_t clock = number(value_of(&client, "drm-total-cycles-", name));
        if (!is_time && (!clock || value_of(&client, "drm-engine-", name)))
            continue;
        tine_engine_use *engine = find_engine(engines, device, name);
        if (!engine)
            return;
        uint64_t capacity = number(value_of(&client, "drm-engine-capacity-", name));
        engine->capacity = TINE_MAX(capacity, 1);
        engine->clock = is_time ? 0 : TINE_MAX(engine->clock, clock);
        *(is_time ? &engine->fresh : &engine->fresh_cycles) +=
            growth(engines, engine, number(id), number(each->value));
    }
}

// Cycles wait for the second reading of their clock, which gives its rate.
static double take_fresh_time(tine_engine_use *engine, uint64_t span)
{
    double time = (double)engine->fresh;
    if (engine->then && engine->clock > engine->then) {
        time +=
            (double)engine->fresh_cycles * (double)span / (double)(engine->clock - engine->then);
        engine->fresh_cycles = 0;
    }
    engine->then = engine->clock;
    engine->fresh = engine->clock = 0;
    return time / (double)engine->capacity;
}

static void add_to_timeline(tine_engines *engines, const tine_engine_use *engine, double percent)
{
    TINE_AUTO_FREE char *title =
        tine_format("%s %s, %% busy", tine_gpu_text(&engines->gpu, engine->device),
                    tine_gpu_text(&engines->gpu, engine->name));
    tine_slice_track track = {TINE_TRACK_COUNTER,
                              .name = tine_strings_intern(&engines->tracks.texts, title)};
    TINE_PUSH(&engines->tracks.slices,
              (tine_slice){engines->looked_at, engines->looked_at, TINE_MIN(percent, 100),
                           tine_tracks_find(&engines->tracks, track), .name = track.name});
}

void tine_engines_settle(tine_engines *engines, uint64_t time, bool was_paused, tine_writer *writer)
{
    uint64_t span = time - engines->looked_at;
    bool counts = span && !was_paused && (engines->has_looked || engines->counts_from_zero);
    engines->watched += counts ? span : 0;
    TINE_EACH (engine, &engines->engines) {
        double busy = take_fresh_time(engine, span);
        if (!counts || engine->fresh_cycles)
            continue;
        engine->busy = TINE_MIN(engine->busy + busy, 0x1p62);
        TINE_PUSH(&engines->gpu.engines,
                  (tine_gpu_engine){engine->device, engine->name, (uint64_t)engine->busy,
                                    engines->watched});
        add_to_timeline(engines, engine, 100 * busy / (double)span);
    }
    engines->has_looked = true;
    engines->looked_at = time;
    tine_gpu_write(&engines->gpu, writer);
    tine_tracks_write(&engines->tracks, writer);
}

void tine_engines_look(tine_engines *engines, const tine_id_list *pids)
{
    TINE_EACH (pid, pids) {
        TINE_AUTO_FREE char *folder = tine_format("/proc/%" PRIu32 "/fd", *pid);
        TINE_AUTO_TEXT_LIST descriptors = {0};
        tine_error_free(tine_folder_list(folder, &descriptors));
        TINE_EACH (descriptor, &descriptors) {
            TINE_AUTO_FREE char *path = tine_proc_link("%s/%s", folder, *descriptor);
            bool is_gpu = path && (tine_text_starts_with(path, "/dev/dri/") ||
                                   tine_text_starts_with(path, "/dev/accel/"));
            TINE_AUTO_FREE char *text =
                is_gpu ? tine_proc_text("%sinfo/%s", folder, *descriptor) : NULL;
            if (text)
                tine_engines_take(engines, text);
        }
    }
}

void tine_engines_release(tine_engines *engines)
{
    TINE_RELEASE(&engines->engines);
    TINE_RELEASE(&engines->counters);
    tine_map_release(&engines->places);
    tine_gpu_release(&engines->gpu);
    tine_tracks_release(&engines->tracks);
}
