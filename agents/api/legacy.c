// <VtuneApi.h>, as options of a collection.
#include "api/exported.h"
#include "api/session.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".tb5"
#define LONGEST_PERIOD ((U64)1 << 47)
enum {
    MOST_EVENTS = 64,
    LONGEST_NAME = 128,
    LONGEST_PATH = 4096,
    MOST_WORDS = 2 * MOST_EVENTS + 16,
};

typedef struct {
    const char *words[MOST_WORDS + 1];
    size_t count, used;
    char text[MOST_EVENTS * (LONGEST_NAME + 32) + 4 * LONGEST_PATH];
    U32 events[MOST_EVENTS]; // The place among the caller's of each that is passed on.
    size_t event_count;
} command;

static U32 complain(const char *function, const char *text, U32 status)
{
    fprintf(stderr, "tine: %s: %s\n", function, text);
    return status;
}

// The caller has checked that it fits.
TINE_PRINTF(2, 3) static char *store(command *c, const char *format, ...)
{
    char *text = c->text + c->used;
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof c->text - c->used, format, args);
    va_end(args);
    c->used += strlen(text) + 1;
    return text;
}

static void add(command *c, const char *option, const char *value)
{
    c->words[c->count++] = option;
    if (value)
        c->words[c->count++] = value;
}

// A name with anything else in it is no event, and could be read as a list of them.
static void add_event(command *c, U32 place, const VTUNE_EVENT *event)
{
    size_t size = event->name ? strlen(event->name) : 0;
    for (size_t i = 0; i < size; i++)
        if (!isalnum((unsigned char)event->name[i]) && !strchr("_.- ", event->name[i]))
            return;
    if (!size || size > LONGEST_NAME || event->sampleAfter > LONGEST_PERIOD)
        return;
    char *text = event->sampleAfter ? store(c, "-event=%s:sa=%llu", event->name, event->sampleAfter)
                                    : store(c, "-event=%s", event->name);
    for (char *space; (space = strchr(text, ' '));)
        *space = '_';
    add(c, text, NULL);
    c->events[c->event_count++] = place;
}

static const char *check(const VTUNE_SAMPLING_PARAMS *params)
{
    if (!params || params->sizeVtuneSamplingParams != sizeof *params)
        return "sizeVtuneSamplingParams is not the size of VTUNE_SAMPLING_PARAMS";
    if (params->samplingType && params->nEvents &&
        (params->sizeVtuneEvent != sizeof(VTUNE_EVENT) || !params->pEvents))
        return "pEvents is NULL, or sizeVtuneEvent is not the size of VTUNE_EVENT";
    if (params->samplingType && params->nEvents > MOST_EVENTS)
        return "there may be 64 events at most";
    if (!(params->fSamplingInterval >= 0 && params->fSamplingInterval <= 1000))
        return "fSamplingInterval must be from 0 to 1000 milliseconds";
    if (params->tb5Filename && strlen(params->tb5Filename) > LONGEST_PATH)
        return "tb5Filename is too long";
    return NULL;
}

// Gives the name of the result.
static const char *translate(const VTUNE_SAMPLING_PARAMS *params, command *c)
{
    const char *name =
        params->tb5Filename && *params->tb5Filename ? params->tb5Filename : "results";
    size_t stem = strlen(name);
    if (stem > strlen(SUFFIX) && strcmp(name + stem - strlen(SUFFIX), SUFFIX) == 0)
        stem -= strlen(SUFFIX);
    if (params->startInPauseMode)
        add(c, "-start-paused", NULL);
    if (params->maxSamples)
        add(c, "-sample-limit", store(c, "%u", params->maxSamples));
    // Whole microseconds, since %f would follow the program's locale.
    unsigned interval = (unsigned)(params->fSamplingInterval * 1000 + 0.5f);
    interval = interval < 10 ? 10 : interval;
    if (params->fSamplingInterval > 0)
        add(c, "-knob", store(c, "sampling-interval=%u.%03u", interval / 1000, interval % 1000));
    if (params->cpu_mask && *params->cpu_mask)
        add(c, "-cpu-mask", params->cpu_mask);
    if (params->count)
        add(c, "-count-file", store(c, "%.*s.txt", (int)stem, name));
    for (U32 i = 0; params->samplingType && i < params->nEvents; i++) {
        params->pEvents[i].status = 0;
        add_event(c, i, &params->pEvents[i]);
    }
    return store(c, "%.*s" SUFFIX, (int)stem, name);
}

U32 VTStartSampling(VTUNE_SAMPLING_PARAMS *params)
{
    const char *fault = check(params);
    if (fault)
        return complain(__func__, fault, VTAPI_BAD_PARAMETER);
    command *c = calloc(1, sizeof *c);
    if (!c)
        return complain(__func__, "there is no memory", VTAPI_FAILED);
    bool is_sampled[MOST_EVENTS] = {0};
    const char *result = translate(params, c);
    int status = tine_session_start(NULL, result, c->words, is_sampled, c->event_count);
    for (size_t i = 0; status == 0 && i < c->event_count; i++)
        params->pEvents[c->events[i]].status = is_sampled[i];
    free(c);
    return status ? complain(__func__, tine_last_error(), VTAPI_FAILED) : VTAPI_SUCCESS;
}

U32 VTStopSampling(U32 bind)
{
    (void)bind;
    return tine_stop() ? complain(__func__, tine_last_error(), VTAPI_FAILED) : VTAPI_SUCCESS;
}

U32 VTBindSamplingResults(const char *file)
{
    char suffixed[LONGEST_PATH + sizeof SUFFIX];
    file = file && *file ? file : tine_last_result();
    snprintf(suffixed, sizeof suffixed, "%s" SUFFIX, file);
    FILE *result = fopen(file, "rb");
    if (!result && !(result = fopen(suffixed, "rb")))
        return complain(__func__, "there is no such result", VTAPI_FAILED);
    fclose(result);
    return VTAPI_SUCCESS;
}

void VTPauseSampling(void)
{
    tine_pause();
}

void VTResumeSampling(void)
{
    tine_resume();
}

void VTPause(void)
{
    tine_pause();
}

void VTResume(void)
{
    tine_resume();
}

void VTNameThread(const char *name)
{
    tine_name_thread(name);
}
