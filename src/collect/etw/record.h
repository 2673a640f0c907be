// One event of Event Tracing for Windows, from a file or from a live session.
#ifndef TINE_COLLECT_ETW_RECORD_H
#define TINE_COLLECT_ETW_RECORD_H

#include "base/buffer.h"

// The kernel numbers its events as a group times 256, plus an opcode. Groups from 0xf0 on are ours,
// for providers that have only a GUID.
enum tine_etw_type {
    TINE_ETW_LOG_HEADER = 0x0000,
    TINE_ETW_PROCESS_START = 0x0301,
    TINE_ETW_PROCESS_END = 0x0302,
    TINE_ETW_PROCESS_AT_START = 0x0303, // "At": listed as the session starts or ends.
    TINE_ETW_PROCESS_AT_END = 0x0304,
    TINE_ETW_PROCESS_IMAGE_LOAD = 0x030a,
    TINE_ETW_THREAD_START = 0x0501,
    TINE_ETW_THREAD_END = 0x0502,
    TINE_ETW_THREAD_AT_START = 0x0503,
    TINE_ETW_THREAD_AT_END = 0x0504,
    TINE_ETW_SWITCH = 0x0524,
    TINE_ETW_COMPACT_SWITCHES = 0x0525,
    TINE_ETW_READY = 0x0532,
    TINE_ETW_THREAD_NAME = 0x0548,
    TINE_ETW_COMPUTER = 0x0b0a,
    TINE_ETW_SAMPLE = 0x0f2e,
    TINE_ETW_COUNTER_SAMPLE = 0x0f2f,
    TINE_ETW_INTERVAL_SET = 0x0f48,
    TINE_ETW_SAMPLING_START = 0x0f49,
    TINE_ETW_SAMPLING_END = 0x0f4a,
    TINE_ETW_IMAGE_UNLOAD = 0x1402,
    TINE_ETW_IMAGE_AT_START = 0x1403,
    TINE_ETW_IMAGE_AT_END = 0x1404,
    TINE_ETW_IMAGE_LOAD = 0x140a,
    TINE_ETW_STACK = 0x1820,
    TINE_ETW_KEY_DELETED = 0x1823, // A key's frames are told only when it goes out of use.
    TINE_ETW_KEY_AT_END = 0x1824,
    TINE_ETW_KERNEL_KEY = 0x1825,
    TINE_ETW_USER_KEY = 0x1826,
    // Merging a trace adds these three.
    TINE_ETW_IMAGE_ID = 0xf000,
    TINE_ETW_PDB_ID = 0xf024,
    TINE_ETW_VOLUME = 0xf123,
    // .NET's events go by their ids.
    TINE_ETW_METHOD = 0xf28f,
    TINE_ETW_METHOD_AT_START = 0xf38f,
    TINE_ETW_METHOD_AT_END = 0xf390,
    TINE_ETW_OTHER = 0xffff,
};

#define TINE_ETW_NO_ID UINT32_MAX

typedef struct {
    uint64_t time; // In the session's ticks.
    uint16_t type, cpu;
    uint8_t version, pointer_size;
    uint32_t pid, tid; // Of who logged it; TINE_ETW_NO_ID if its header does not say.
    tine_bytes payload;
} tine_etw_record;

// `guid` is the provider's 16 bytes. A classic event has an `id` of 0.
enum tine_etw_type tine_etw_type_of(const uint8_t *guid, uint8_t opcode, uint16_t id);
// The GUID of a type that the above can give.
const void *tine_etw_provider_of(enum tine_etw_type type);

// What tine calls the event of a profile source: "cycles" for "TotalCycles", or else the same.
const char *tine_etw_event_name(const char *source);

// Reads UTF-16 up to a NUL or the end, and gives it as UTF-8 for the caller to free.
char *tine_etw_read_text(tine_cursor *c);

#endif
