#include "collect/suspend/stop.h"

#include "collect/linux/trial.h"
#include "collect/suspend/transfer.h"
#include "collect/waits/calls.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

// Nobody is our tracee, so anything but ESRCH comes from a filter.
static int probe_call(const void *unused)
{
    (void)unused;
    return ptrace(PTRACE_INTERRUPT, getpid(), 0, 0) != 0 && errno != ESRCH ? errno : 0;
}

int tine_stop_probe(uint32_t tid)
{
    int errnum = tine_trial_probe(probe_call, NULL);
    return errnum ? errnum : tine_stop_check_right(tid);
}

int tine_stop_check_right(uint32_t tid)
{
    if (tine_proc_status(tid, "TracerPid:", 0))
        return EPERM;
    // Opening this takes the same right as attaching.
    TINE_AUTO_FREE char *path = tine_format("/proc/%u/mem", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

int tine_stop_request(uint32_t tid)
{
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0)
        return errno;
    ptrace(PTRACE_INTERRUPT, tid, 0, 0); // If this fails the thread has ended, and a wait says so.
    return 0;
}

bool tine_stop_release(uint32_t tid)
{
    return ptrace(PTRACE_DETACH, tid, 0, 0) == 0;
}

// Peeks, so that the kernel keeps a signal for the thread even if we are killed before the detach.
static int peek(uint32_t tid, siginfo_t *info)
{
    *info = (siginfo_t){0};
    return waitid(P_PID, tid, info, WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD);
}

enum tine_stop_state tine_stop_check(uint32_t pid, uint32_t tid, uint32_t child)
{
    siginfo_t info;
    // A thread that calls exec takes over the id of its process.
    bool is_renamed = peek(tid, &info) != 0;
    if (is_renamed && peek(pid, &info) != 0)
        return TINE_STOP_OVER;
    if (!info.si_pid)
        return TINE_STOP_AWAITED;
    tid = (uint32_t)info.si_pid;
    if (info.si_code != CLD_TRAPPED) {
        // Until its tracer has waited for it, its real parent cannot.
        if (tid != child)
            waitid(P_PID, tid, &info, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
        return TINE_STOP_OVER;
    }
    if (info.si_status == (PTRACE_EVENT_STOP << 8 | SIGTRAP) && !is_renamed)
        return TINE_STOP_HELD;
    // Job control stays in force across a detach, and a signal has to be handed back.
    int signal = info.si_status >> 8 ? 0 : info.si_status;
    if (signal)
        tine_stop_inspect(tid, &(tine_capture){0});
    return ptrace(PTRACE_DETACH, tid, 0, signal) == 0 ? TINE_STOP_OVER : TINE_STOP_AWAITED;
}

#if defined(__x86_64__)

const bool tine_stop_restarts_calls = true;

// The kernel's private results for a call that a signal interrupted.
enum {
    ERESTARTSYS = 512,
    ERESTARTNOINTR = 513,
    ERESTARTNOHAND = 514,
    ERESTART_RESTARTBLOCK = 516
};

// Whether waiting is all that the call is for.
static bool is_wait(const struct user_regs_struct *regs, bool is_32_bit)
{
    const tine_call_facts *call = tine_call_find(&(tine_system_call){
        .arch = is_32_bit ? TINE_ARCH_X86 : TINE_ARCH_X86_64, .number = (int32_t)regs->orig_rax});
    int operation = (int)(is_32_bit ? regs->rcx : regs->rsi) & FUTEX_CMD_MASK;
    if (call && call->kind == TINE_OBJECT_FUTEX)
        return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    return call && call->kind != TINE_OBJECT_FILE && call->kind != TINE_OBJECT_CALL;
}

static enum tine_held_state settle_call(uint32_t tid, const struct user_regs_struct *regs,
                                        bool is_32_bit)
{
    enum {
        CLOSE_32 = 6
    };
    long call = (int)regs->orig_rax, result = is_32_bit ? (int)regs->rax : (long)regs->rax;
    if (call < 0)
        return TINE_HELD_WORKING;
    if (result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK)
        return TINE_HELD_SLEEPING;
    // epoll_wait and its kin fail rather than restart. With this result the kernel restarts them,
    // unless a handler runs first, in which case EINTR is right. A close has already happened.
    if (result == -EINTR && call != (is_32_bit ? CLOSE_32 : SYS_close)) {
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-ERESTARTNOHAND);
        return TINE_HELD_SLEEPING;
    }
    if (is_wait(regs, is_32_bit))
        return TINE_HELD_WOKEN;
    if (result <= 0 || is_32_bit)
        return TINE_HELD_WORKING;
    tine_call done = {call, {regs->rdi, regs->rsi, regs->rdx, regs->r10}, (uint64_t)result};
    enum tine_transfer transfer = tine_transfer_judge(tid, &done);
    if (transfer == TINE_TRANSFER_REPEATABLE) {
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-ERESTARTNOINTR);
        return TINE_HELD_REWOUND;
    }
    return transfer == TINE_TRANSFER_CUT ? TINE_HELD_CUT_SHORT : TINE_HELD_WORKING;
}

enum tine_held_state tine_stop_inspect(uint32_t tid, tine_capture *capture)
{
    enum {
        CODE_SEGMENT_32 = 0x23
    };
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0)
        return TINE_HELD_SLEEPING;
    bool is_32_bit = r.cs == CODE_SEGMENT_32;
    const uint64_t wide[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                             r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    const uint64_t narrow[] = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.rip};
    capture->isa = is_32_bit ? &tine_isa_x86 : &tine_isa_x86_64;
    for (unsigned reg = 0; reg <= capture->isa->pc; reg++)
        tine_registers_set(&capture->registers, reg, is_32_bit ? (uint32_t)narrow[reg] : wide[reg]);
    return settle_call(tid, &r, is_32_bit);
}

#else

// By the time of the stop the result has overwritten the call's first argument.
const bool tine_stop_restarts_calls = false;

enum tine_held_state tine_stop_inspect(uint32_t tid, tine_capture *capture)
{
    uint64_t values[TINE_REGISTERS + 1]; // x0 to x30, sp, pc, and the flags.
    struct iovec into = {values, sizeof values};
    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &into) != 0 || into.iov_len != sizeof values)
        return TINE_HELD_SLEEPING;
    capture->isa = &tine_isa_aarch64;
    for (unsigned reg = 0; reg < TINE_REGISTERS; reg++)
        tine_registers_set(&capture->registers, reg, values[reg]);
    // A call that will restart has been wound back to its svc.
    const uint32_t svc = 0xd4000001;
    uint32_t next = 0;
    tine_proc_read_memory(tid, values[capture->isa->pc], &next, sizeof next);
    return next == svc ? TINE_HELD_SLEEPING : TINE_HELD_WORKING;
}

#endif
