// The binary interface between a collector and the part of ITT that is linked into a program.
#ifndef TINE_AGENTS_ITT_ITT_H
#define TINE_AGENTS_ITT_ITT_H

#include <pthread.h>
#include <stdint.h>

#define ITT_EXPORTED __attribute__((visibility("default")))

typedef struct itt_domain {
    volatile int flags; // The program makes no call for a domain with 0.
    const char *name;
    void *wide_name;
    int extra;
    void *more;
    struct itt_domain *next;
} itt_domain;

typedef struct {
    const char *text;
    void *wide_text;
    int extra;
    void *more, *next;
} itt_string;

enum itt_type {
    ITT_U64 = 1,
    ITT_S64,
    ITT_U32,
    ITT_S32,
    ITT_U16,
    ITT_S16,
    ITT_FLOAT,
    ITT_DOUBLE,
};

typedef struct {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type;
} itt_counter;

typedef struct {
    uint64_t parts[3];
} itt_id;

typedef struct {
    uint64_t frequency, base;
} itt_clock_info;

typedef struct {
    const char *name;
    void **pointer;
    void *initial, *fallback;
    int group;
} itt_function;

// One for each copy of ITT in a process. What follows these fields varies with its version.
typedef struct {
    char magic[8];
    unsigned long major, minor, build;
    long is_initialized, has_mutex, counter;
    pthread_mutex_t mutex;
    void *library, *error_handler, *library_paths;
    itt_function *functions; // Ends with a row that has no name.
    void *next, *threads;
    itt_domain *domains;
} itt_global;

ITT_EXPORTED void __itt_api_init(itt_global *global,
                                 int groups); // NOLINT(*-reserved-identifier,cert-dcl*)

// The JIT API.

enum itt_jit_event {
    ITT_JIT_LOAD = 13,
    ITT_JIT_LOAD_V2 = 21,
    ITT_JIT_LOAD_V3,
};

typedef struct {
    uint32_t end, line; // The line's code runs up to that offset.
} itt_jit_line;

typedef struct {
    uint32_t id;
    const char *name;
    const void *address;
    uint32_t size, line_count;
    const itt_jit_line *lines;
    union {
        struct {
            uint32_t class_id;
            const char *class_name, *file;
        } first;
        struct {
            const char *class_name, *file;
        } later;
    };
} itt_jit_method;

ITT_EXPORTED unsigned Initialize(void);
ITT_EXPORTED unsigned NotifyEvent(unsigned event, const void *data);

#endif
