// The user registers in perf_event's samples, which has its own numbers for them.
#ifndef TINE_COLLECT_RECORD_PERF_REGISTERS_H
#define TINE_COLLECT_RECORD_PERF_REGISTERS_H

#include "collect/record/recorder.h"

// The sample_regs_user that unwinding needs on a machine of this architecture.
uint64_t tine_perf_register_mask(enum tine_arch machine);

// Reads the PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER parts of a sample into `capture`.
// Read the registers first. The stack is borrowed from the cursor.
void tine_perf_read_registers(tine_cursor *c, enum tine_arch machine, uint64_t mask,
                              tine_capture *capture);
void tine_perf_read_stack(tine_cursor *c, tine_capture *capture);

#endif
