// The facts that every collector and importer records. docs/result-format.md gives the bytes.
//
// Ids count up from 1 in each table, and 0 stands for "none" or "unknown". Times are nanoseconds
// since the collection started. Text is raw bytes and never NULL once read.
#ifndef TINE_TRACE_RECORDS_H
#define TINE_TRACE_RECORDS_H

#include "base/cursor.h"

// clang-format off
typedef struct { uint32_t index; } tine_module_id;
typedef struct { uint32_t index; } tine_frame_id;
typedef struct { uint32_t index; } tine_stack_id; // 0 is the empty stack.
typedef struct { uint32_t index; } tine_process_id;
typedef struct { uint32_t index; } tine_thread_id;
typedef struct { uint32_t index; } tine_event_id;
typedef struct { uint32_t index; } tine_object_id;
// clang-format on

// The values of these enumerations are stored: add to the end.

enum tine_arch {
    TINE_ARCH_UNKNOWN,
    TINE_ARCH_X86_64,
    TINE_ARCH_X86,
    TINE_ARCH_AARCH64
};

// Decides what the offset of a frame means.
enum tine_module_kind {
    TINE_MODULE_UNKNOWN, // Outside any known mapping: the address.
    TINE_MODULE_FILE,    // The offset in the file.
    TINE_MODULE_IMAGE,   // Code with no file, such as the vdso: the offset in `image`.
    TINE_MODULE_KERNEL,  // The address, valid for the boot whose id is in `build_id`.
    TINE_MODULE_DYNAMIC, // One process's anonymous executable memory: the address.
    TINE_MODULE_NAMED,   // Has only the names given in the trace: a key into those.
};

typedef struct {
    enum tine_module_kind kind;
    enum tine_arch arch;
    const char *path;    // As the target saw it.
    tine_bytes build_id; // Empty if the file has none.
    // These identify a file without a build id. Both are 0 if the collector could not open it.
    uint64_t file_size, modified;
    tine_bytes image;
} tine_module;

enum tine_frame_kind {
    TINE_FRAME_EXACT,  // The instruction that was about to run.
    TINE_FRAME_RETURN, // A return address: the call is the instruction that ends here.
    TINE_FRAME_SIGNAL, // The start of the code through which a signal handler returns.
};

typedef struct {
    uint64_t offset;
    tine_module_id module;
    enum tine_frame_kind kind;
} tine_frame;

// The offset that names the frame: inside the call, for a return address.
static inline uint64_t tine_frame_site(const tine_frame *frame)
{
    return frame->offset - (frame->kind == TINE_FRAME_RETURN && frame->offset);
}

// A stack is its innermost frame and the stack of its caller, whose id is always lower.
typedef struct {
    tine_stack_id caller;
    tine_frame_id frame;
} tine_stack_node;

// A name that no file on disk will give later: for JIT code and for imported profiles.
typedef struct {
    tine_module_id module;
    uint64_t offset, size;
    const char *name, *file;
    uint32_t line; // 0 if unknown.
    // The rest is for generated code. Of the names that cover an address, a sample has the latest
    // one up to its time, or else the earliest.
    uint64_t since;
    tine_bytes code;  // Empty if unknown.
    tine_bytes lines; // Pairs of varints: a step from `offset` or the last place, and its line.
} tine_given_name;

// One program image: exec starts a new one with the same pid.
typedef struct {
    uint32_t pid;
    tine_process_id parent;
    const char *name;
    const char *container; // Empty outside a container.
} tine_process;

typedef struct {
    uint32_t tid;
    tine_process_id process;
    const char *name;
} tine_thread;

enum tine_unit {
    TINE_UNIT_NANOSECONDS,
    TINE_UNIT_EVENTS,
    TINE_UNIT_BYTES
};

// What samples measure.
typedef struct {
    const char *name;
    enum tine_unit unit; // Of the weights.
    uint64_t period;     // The usual weight of a sample; 0 if there is none.
} tine_event;

// How far a stack can be trusted. From TINE_STACK_NO_RULE on it is truncated: its frames are
// right, and its outer ones are missing.
enum tine_stack_quality {
    TINE_STACK_EXACT,         // Reaches the entry point, from bytes copied with the sample.
    TINE_STACK_STITCHED,      // Reaches it through a later read of the live thread.
    TINE_STACK_NOT_COLLECTED, // Stacks were off: only the sampled instruction.
    TINE_STACK_NO_RULE,       // Code with neither unwind tables nor a frame pointer.
    TINE_STACK_TOO_LARGE,     // Larger than the copy, and the rest could not be read.
    TINE_STACK_UNSTABLE,      // Larger than the copy, and the rest changed too fast to trust.
    TINE_STACK_BAD_FRAME,     // A return address led outside any code.
    TINE_STACK_TOO_DEEP,      // Over the limit on frames.
    TINE_STACK_UNAVAILABLE,   // No user registers or stack came with the sample.
    TINE_STACK_DAMAGED,       // Part of it was in a damaged chunk of the trace.
    TINE_STACK_CUT,           // For a reason that an imported file or a later version withholds.
    TINE_STACK_QUALITIES,
};

static inline bool tine_stack_is_truncated(enum tine_stack_quality quality)
{
    return quality >= TINE_STACK_NO_RULE;
}

enum {
    TINE_CPU_UNKNOWN = UINT16_MAX
};

enum tine_access_kind {
    TINE_ACCESS_NONE,     // Nobody asked.
    TINE_ACCESS_MEASURED, // The processor or the kernel gave it. Its address is 0 if they did not.
    // The rest are estimates, from the instruction before a timer's sample.
    TINE_ACCESS_ESTIMATED,
    TINE_ACCESS_NEAR,      // Only the base of the address is known: the object, and not the place.
    TINE_ACCESS_UNPLACED,  // Which instruction ran, or what it touched, cannot be told.
    TINE_ACCESS_NO_MEMORY, // It touched none.
    TINE_ACCESS_KERNEL,    // The thread was in the kernel.
    TINE_ACCESS_KINDS,
};

// The data that a sample touched.
typedef struct {
    uint64_t address;
    uint64_t source;       // What served it, as perf_event's perf_mem_data_src; 0 if unknown.
    uint64_t module_base;  // `address` less the link-time address.
    tine_module_id module; // If it is in a module's own data; else 0.
    uint32_t latency;      // In cycles; 0 if unknown.
    uint8_t kind;          // enum tine_access_kind
    bool is_on_stack;      // Within the frames of the thread that touched it.
} tine_access;

typedef struct {
    uint64_t time; // Stored to the microsecond.
    uint64_t weight;
    tine_thread_id thread;
    tine_stack_id stack;
    tine_event_id event;
    uint16_t cpu;
    enum tine_stack_quality quality;
    tine_access access;
} tine_sample;

enum tine_object_kind {
    TINE_OBJECT_UNKNOWN,
    TINE_OBJECT_FUTEX, // A word of memory, in a kind of lock that is not known.
    TINE_OBJECT_MUTEX,
    TINE_OBJECT_RW_LOCK,
    TINE_OBJECT_CONDITION,
    TINE_OBJECT_SEMAPHORE,
    TINE_OBJECT_BARRIER,
    TINE_OBJECT_JOIN,
    TINE_OBJECT_SLEEP,
    TINE_OBJECT_FILE,
    TINE_OBJECT_SOCKET,
    TINE_OBJECT_PIPE,
    TINE_OBJECT_POLL,
    TINE_OBJECT_CHILD,
    TINE_OBJECT_SIGNAL,
    TINE_OBJECT_FAULT,  // No system call: a page fault, or a stop.
    TINE_OBJECT_CALL,   // Any other system call.
    TINE_OBJECT_KERNEL, // Whatever one of the kernel's own threads waits on.
    TINE_OBJECT_KINDS,
};

enum {
    TINE_OBJECTS_TOLD_APART = 1 << 20 // A collector tells further ones apart only by their kind.
};

// What a thread waited on, as far as its system call tells.
typedef struct {
    enum tine_object_kind kind;
    tine_process_id process; // 0 for what processes share: a file, or sleep.
    uint64_t address;        // Of the word waited on; 0 if there is none.
    tine_module_id module;   // If that word is in a module's own data; else 0.
    uint64_t link_address;   // Its place there.
    const char *name;        // A path, a peer or a call. May be empty.
} tine_wait_object;

enum tine_thread_state {
    TINE_STATE_UNKNOWN, // The records of its switches were lost.
    TINE_STATE_RUNNING,
    TINE_STATE_READY,   // Preempted, or new and yet to run.
    TINE_STATE_BLOCKED, // From giving up the CPU until it next runs.
    TINE_STATES,
};

enum tine_interval_flag {
    // From a look at the thread now and then: the length is a sum, and the place in time is a
    // guess.
    TINE_INTERVAL_SAMPLED = 1 << 0,
    TINE_INTERVAL_WAKER_TRUNCATED = 1 << 1, // `waker_stack` lacks its outer frames.
    TINE_INTERVAL_BY_INTERRUPT = 1 << 2,    // A timer or a device woke it.
    TINE_INTERVAL_STORED_FLAGS = (1 << 6) - 1,
    // These two are worked out when a result is opened.
    TINE_INTERVAL_BORROWED = 1 << 6, // The stack and object are those of a similar interval.
    TINE_INTERVAL_IDLE = 1 << 7,     // The thread had no work, so the wait delayed none.
};

// A stretch of one thread's life in one state.
typedef struct {
    uint64_t start, end;
    uint64_t woken; // When it could run again, from `start` to `end`; 0 if unknown.
    tine_thread_id thread;
    tine_stack_id stack; // Where it left the CPU; 0 if unknown, and while it runs.
    tine_object_id object;
    // Who woke or created it. With `woken` set, 0 is an interrupt or a thread outside the target.
    tine_thread_id waker;
    tine_stack_id waker_stack;
    // How often the thread entered this state: 1, or any number if sampled. With 0 it is the rest
    // of the interval before.
    uint32_t count;
    uint16_t cpu;  // That it ran on, or left.
    uint8_t state; // enum tine_thread_state
    uint8_t quality;
    uint8_t flags;
} tine_thread_interval;

// Time between a thread's wake-ups and its running, where only the sum is known.
typedef struct {
    uint64_t time, delay; // Since the thread's last such record.
    tine_thread_id thread;
} tine_wake_delay;

// Samples that the kernel took, or was due to take, and could not deliver. Lost records of waits
// have events of their own, with these names.
#define TINE_EVENT_SWITCHES "switch-records"
#define TINE_EVENT_WAIT_STACKS "wait-stacks"
typedef struct {
    uint64_t time, count;
    tine_event_id event;
} tine_loss;

enum tine_mark_kind {
    TINE_MARK_USER,
    TINE_MARK_PAUSE,
    TINE_MARK_RESUME
};

typedef struct {
    uint64_t time;
    enum tine_mark_kind kind;
    const char *label;
} tine_mark;

// Something about the collection that whoever reads the result should know.
typedef struct {
    const char *text;
    const char *remedy; // Empty if nothing helps.
} tine_note;

// Where a logical CPU sits.
typedef struct {
    uint32_t number, core, package;
} tine_cpu;

// The CPUs that a thread may run on, as seen at `time`.
typedef struct {
    uint64_t time;
    uint32_t tid;
    tine_bytes mask; // Bit n % 8 of byte n / 8 stands for CPU n.
} tine_affinity;

// A cgroup that rations the target's CPU time, with its counts since the collection first saw it.
typedef struct {
    uint64_t time;
    const char *group;      // Its folder.
    uint64_t quota, period; // So much CPU time in each period. Neither is 0.
    uint64_t periods, throttled_periods;
    uint64_t throttled; // Summed over CPUs.
} tine_cpu_quota;

// The OpenMP regions that one process opened at one call, as its runtime timed them.
typedef struct {
    uint32_t pid, threads;
    tine_module_id module;
    uint64_t offset; // Of the return address.
    uint64_t instances, elapsed, imbalance;
} tine_timed_region;

enum tine_ending {
    TINE_ENDING_NONE,     // Still being collected, or the collector died.
    TINE_ENDING_EXITED,   // `status` is the target's exit code.
    TINE_ENDING_SIGNALED, // `status` is the signal that killed the target.
    TINE_ENDING_STOPPED,  // The collection ended, and the target's status is not known.
};

enum tine_totals_flag {
    TINE_TOTALS_HAS_CPU = 1 << 0,        // `user_cpu` and `system_cpu` were measured.
    TINE_TOTALS_KERNEL_SAMPLED = 1 << 1, // Samples cover time in the kernel.
    TINE_TOTALS_HAS_COLLECTOR = 1 << 2,  // `collector_cpu` was measured.
};

// The run so far; each record replaces the one before. Durations are nanoseconds.
typedef struct {
    uint64_t elapsed, paused;      // `paused` is part of `elapsed`.
    uint64_t user_cpu, system_cpu; // The target's, by the system's own accounts, less pauses.
    uint64_t collector_cpu;
    uint32_t flags;
    enum tine_ending ending;
    uint32_t status;
} tine_totals;

#endif
