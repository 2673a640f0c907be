// The system calls that block, and what their first argument is.
#ifndef TINE_COLLECT_WAITS_CALLS_H
#define TINE_COLLECT_WAITS_CALLS_H

#include "collect/record/recorder.h"

enum {
    TINE_NO_CALL = -1,
    TINE_CALL_ARGUMENTS = 3
};

// What a blocked thread asked the kernel for.
typedef struct {
    enum tine_arch arch;
    int32_t number;
    uint64_t arguments[TINE_CALL_ARGUMENTS];
} tine_system_call;

typedef struct {
    const char *name;
    // With FILE the first argument is a descriptor, of whatever kind; with FUTEX, an address.
    enum tine_object_kind kind;
    int16_t x86_64, aarch64, x86;
} tine_call_facts;

// NULL for a call that is not in the table.
const tine_call_facts *tine_call_find(const tine_system_call *call);

// Takes the arguments from the registers of a thread that is inside call `number`.
tine_system_call tine_call_of_capture(const tine_capture *capture, int32_t number);

#endif
