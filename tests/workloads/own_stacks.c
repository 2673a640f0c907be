// Allocates on stacks of its own between guard pages, and reports as "STACK BYTES" how much of each
// malloc and free used. The blocks have 1001, 1002, ... bytes.
#include "work.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    GUARD = 1 << 16,
    STACK = 1 << 17,
    PAINT = 0xa5,
};

static unsigned char *stack;
static size_t size = 1000, used;

OWN_FRAME static void allocate(void)
{
    unsigned char *here = __builtin_frame_address(0), *deepest = stack;
    errno = EDOM;
    void *volatile block = malloc(++size);
    if (errno != EDOM)
        abort();
    free(block);
    while (*deepest == PAINT)
        deepest++;
    used = (size_t)(here - deepest);
}

// Its caller's frame is on another page.
OWN_FRAME static void far_above(void)
{
    char room[10000];
    __asm__ volatile("" : : "r"(room) : "memory");
    allocate();
}

// As a hand-written scheduler does, with tables that describe a frame beyond the new stack's end.
void switch_to(void (*function)(void), void *top);
__asm__(".text; .type switch_to, %function; switch_to: .cfi_startproc;"
#ifdef __x86_64__
        "push %rbx; .cfi_def_cfa_offset 16; mov %rsp, %rbx; mov %rsi, %rsp; call *%rdi;"
        "mov %rbx, %rsp; pop %rbx; ret;"
#else
        "stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 30, -8; mov x19, sp;"
        "mov sp, x1; blr x0; mov sp, x19; ldp x19, x30, [sp], 16; ret;"
#endif
        ".cfi_endproc; .size switch_to, . - switch_to");

OWN_FRAME static void on_signal(int number)
{
    (void)number;
    far_above();
}

OWN_FRAME static void *in_thread(void *unused)
{
    far_above();
    return unused;
}

static void tell(const char *name)
{
    printf("%s %zu\n", name, used);
    memset(stack, PAINT, STACK);
}

int main(void)
{
    stack = mmap(NULL, STACK + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack += GUARD;
    mprotect(stack, STACK, PROT_READ | PROT_WRITE);
    memset(stack, PAINT, STACK);
    void *volatile first = malloc(1); // The allocator sets itself up.
    free(first);

    switch_to(far_above, stack + STACK);
    tell("switched");

    static ucontext_t home, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    fiber.uc_link = &home;
    makecontext(&fiber, far_above, 0);
    swapcontext(&home, &fiber);
    tell("context");

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    tell("signal");

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK);
    pthread_create(&thread, &attributes, in_thread, NULL);
    pthread_join(thread, NULL);
    tell("thread");
    return 0;
}
