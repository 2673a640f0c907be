// Which samples a question is about, and how their stacks are shown.
#ifndef TINE_PROFILE_SELECTION_H
#define TINE_PROFILE_SELECTION_H

#include "base/buffer.h"
#include "base/error.h"
#include "trace/records.h"

enum tine_call_stack_mode {
    TINE_CALL_STACK_ALL,
    TINE_CALL_STACK_USER_ONLY,     // System time goes to the user code that called it.
    TINE_CALL_STACK_USER_PLUS_ONE, // It goes to the system function that user code called.
};

enum tine_loop_mode {
    TINE_LOOP_FUNCTION_ONLY,
    TINE_LOOP_AND_FUNCTION,
    TINE_LOOP_ONLY
};

// A zeroed one selects everything. It borrows its text; release `filters` with TINE_RELEASE.
typedef struct {
    // Each "KEY=VALUE" or "KEY!=VALUE". A sample must match one = of each key that has any, and
    // no !=. Keys of code look at the innermost frame shown; callstack looks at them all.
    TINE_VEC(const char *) filters;
    bool allows_unknown_values; // Else an = that names nothing in the result is an error.
    uint64_t begin, end;        // From `begin` up to but not including `end`; 0 for no end.

    enum tine_call_stack_mode call_stack_mode;
    enum tine_loop_mode loop_mode;
    bool hides_inlined;
} tine_selection;

// Each reads the value of the option of its name. The errors are TINE_USAGE.
tine_error *tine_selection_time_filter(tine_selection *selection, const char *text);
tine_error *tine_selection_call_stack_mode(tine_selection *selection, const char *text);
tine_error *tine_selection_inline_mode(tine_selection *selection, const char *text);
tine_error *tine_selection_loop_mode(tine_selection *selection, const char *text);

// Appends the filters and the range of time as a command line gives them; nothing if there are
// none.
void tine_selection_describe(const tine_selection *selection, tine_buffer *to);

#endif
