// The files and other code that targets map. Each is opened when it is first mapped, while the
// process can still show the way to it, and enters the trace when a sample first hits it.
#ifndef TINE_COLLECT_RECORD_MODULES_H
#define TINE_COLLECT_RECORD_MODULES_H

#include "collect/linux/proc.h"
#include "collect/record/elf_code.h"
#include "collect/record/jit.h"
#include "trace/writer.h"

typedef struct tine_modules tine_modules;

// Owned by the tine_modules.
typedef struct tine_code_module {
    uint32_t number; // Unique, from 1.
    tine_module record;
    uint32_t pid; // Of a TINE_MODULE_DYNAMIC.
    int fd;       // The very file that was mapped, or -1.
    int root;     // The root directory of a target whose mounts differ from ours, or -1.
    tine_elf_code *elf;
    tine_jit *jit; // Of a TINE_MODULE_DYNAMIC whose code may have names; else NULL.

    // Set by tine_modules_use().
    tine_module_id id;
    const tine_code *code; // NULL if the file could not be read.
} tine_code_module;

// Finds the files of another profiler's recording. What it returns is borrowed, or NULL.
typedef struct tine_locator {
    // A binary that is not at its `path`.
    const char *(*binary)(struct tine_locator *self, const char *path, tine_bytes build_id);
    // The perf map that a process wrote at `path`.
    const char *(*map)(struct tine_locator *self, const char *path);
} tine_locator;

// `locator` is NULL for live processes, and must outlive the modules. With one, a vdso is ours if
// its build id is.
tine_modules *tine_modules_create(tine_writer *writer, tine_locator *locator);
// Accepts NULL.
void tine_modules_free(tine_modules *modules);

// The module that the thread `tid` has mapped; NULL for memory that no file is behind.
// One thread at a time may call this or the next.
tine_code_module *tine_modules_find(tine_modules *modules, uint32_t tid,
                                    const tine_mapping *mapping);
// A new module for a process's generated code.
tine_code_module *tine_modules_add_dynamic(tine_modules *modules, uint32_t pid, uint32_t tid);

// Any thread may call these.
// `arch` is that of the thread that hit it, for code that has no file to say.
void tine_modules_use(tine_modules *modules, tine_code_module *module, enum tine_arch arch);
tine_module_id tine_modules_kernel(tine_modules *modules);

// Copies a name that the process `pid` gave to some of its generated code. `module` is not used.
void tine_modules_announce(tine_modules *modules, uint32_t pid, const tine_given_name *name);

// Writes the names of the generated code that samples have hit. `origin` is when the collection
// started. For one thread to call now and then, and with `is_final` once the samples are all in.
void tine_modules_name_generated(tine_modules *modules, uint64_t origin, bool is_final);

// For walking them all, when nothing else runs. NULL past the last.
const tine_code_module *tine_modules_at(const tine_modules *modules, size_t index);

#endif
