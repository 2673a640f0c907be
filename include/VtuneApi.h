/* The legacy sampling API of VTune, served by tine. Link with -lVtuneApi or -ltine.
 * New programs should use <tine.h>. */
#ifndef TINE_VTUNE_API_H
#define TINE_VTUNE_API_H

#include <stddef.h>

#ifndef TINE_API
#define TINE_API
#endif

typedef unsigned int U32;
typedef unsigned long long U64;
typedef size_t UIOP;

/* What the functions return. The reason for a failure is written to standard error. */
#define VTAPI_SUCCESS 0
#define VTAPI_MULTIPLE_RUNS 1 /* Never returned: events that do not fit take turns instead. */
#define VTAPI_BAD_PARAMETER 2
#define VTAPI_FAILED 3

/* Callers fill in both structures by position. */

typedef struct {
    U64 sampleAfter; /* Events for each sample; 0 lets tine choose. */
    U64 parameter;   /* Ignored. */
    U32 options;     /* Ignored. */
    U32 status;      /* VTStartSampling sets it to 1 if the event is sampled, and else to 0. */
    const char *name;
} VTUNE_EVENT;

typedef struct {
    U32 sizeVtuneSamplingParams;
    U32 sizeVtuneEvent;
    U64 globalOptions;   /* Ignored. */
    U32 globalParameter; /* Ignored. */
    U32 startInPauseMode;
    U32 maxSamples;          /* 0 for no limit. */
    U32 samplesPerBuffer;    /* Ignored. */
    float fSamplingInterval; /* In milliseconds; 0 lets tine choose. */
    U32 samplingType;        /* 0 for the timer alone, and else the events too. */
    U32 nEvents;
    VTUNE_EVENT *pEvents;
    const char *tb5Filename;
    UIOP reservedField;
    U32 count;            /* Other than 0, totals also go to a .txt file named after the result. */
    const char *cpu_mask; /* Such as "0-3,8"; empty or NULL for all. */
} VTUNE_SAMPLING_PARAMS;

#ifdef __cplusplus
extern "C" {
#endif

TINE_API U32 VTStartSampling(VTUNE_SAMPLING_PARAMS *params);
/* Returns once the result is complete. It has its symbols whatever `bind` is. */
TINE_API U32 VTStopSampling(U32 bind);
/* Has nothing left to do, and says whether the result is there. */
TINE_API U32 VTBindSamplingResults(const char *file);

/* Both pairs steer whichever collection listens, and do nothing without one. */
TINE_API void VTPauseSampling(void);
TINE_API void VTResumeSampling(void);
TINE_API void VTPause(void);
TINE_API void VTResume(void);

TINE_API void VTNameThread(const char *name);

#ifdef __cplusplus
}
#endif

#endif
