// A run of tine that this program starts, and that is no child for it to wait for.
#ifndef TINE_AGENTS_API_PROCESS_H
#define TINE_AGENTS_API_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t pid;
    intptr_t output;   // Both of its streams.
    uint64_t identity; // Of that, where the program could close it and reuse the number.
} tine_own_collector;

uint32_t tine_process_self(void);

// `arguments` end with NULL, and the first is tine's name. Gives 0 or the system's error number.
int tine_process_launch(const char *const *arguments, tine_own_collector *out);
// Waits for a byte of its output. False at the end.
bool tine_process_read(const tine_own_collector *collector, char *out);
// For when no order can reach it.
void tine_process_stop(const tine_own_collector *collector);
void tine_process_release(const tine_own_collector *collector);

#endif
