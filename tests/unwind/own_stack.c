// Unwinds its own stack, from wherever a timer interrupts it, on whatever machine it runs on: under
// qemu that is AArch64. The answers come from the functions, which note their return addresses.
// It has no test library, as a cross build has none to link.
#include "base/arena.h"
#include "unwind/code.h"
#include "unwind/walk.h"

#include <link.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

#if defined(__aarch64__)
#define ISA tine_isa_aarch64
#else
#define ISA tine_isa_x86_64
#endif
#define OWN_FRAME __attribute__((noinline))

enum {
    DEPTH = 5,
    SAMPLES = 150,
    MOST_MODULES = 16,
    COPY_SIZE = 1 << 16
};

static struct {
    tine_code code;
    uint64_t bias;
} modules[MOST_MODULES];
static size_t module_count;
static tine_arena arena;

static volatile uint64_t callers[DEPTH + 1], stack_end;
static volatile sig_atomic_t is_armed, is_caught;
static tine_registers caught;
static uint8_t copy[COPY_SIZE];
static size_t copy_size;

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    tine_code *code = &modules[module_count].code;
    *code = (tine_code){.isa = &ISA, .eh_frame.address_size = 8};
    modules[module_count++].bias = info->dlpi_addr;
    // .eh_frame is in the same segment as its header, which linkers list after the segments.
    tine_window loaded[MOST_MODULES];
    size_t load_count = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        tine_window window = {
            segment->p_vaddr,
            {(const uint8_t *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz}};
        if (segment->p_type == PT_LOAD)
            loaded[load_count++] = window;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            TINE_PUSH(&code->segments, window);
        for (size_t j = 0; segment->p_type == PT_GNU_EH_FRAME && j < load_count; j++) {
            code->eh_frame.header = window;
            if (tine_window_at(&loaded[j], window.address, 1))
                code->eh_frame.section = loaded[j];
        }
    }
    if (code->eh_frame.header.bytes.size)
        tine_cfi_index(&code->eh_frame);
    return module_count == MOST_MODULES;
}

typedef struct {
    tine_site site;
    tine_code_facts facts;
    uint64_t address;
} found_site;

static const tine_site *find(tine_site_source *source, uint64_t address, bool is_return)
{
    (void)source;
    found_site *found = tine_arena_alloc(&arena, 1, sizeof *found);
    bool is_in_a_module = false;
    for (size_t i = 0; i < module_count; i++) {
        TINE_EACH (segment, &modules[i].code.segments) {
            if (tine_window_at(segment, address - is_return - modules[i].bias, 1)) {
                tine_code_describe(&modules[i].code, address - modules[i].bias, is_return,
                                   &found->facts);
                is_in_a_module = true;
            }
        }
    }
    // qemu keeps its signal trampoline in a page of its own.
    if (!is_in_a_module)
        tine_code_describe_generated(&ISA, &(tine_window){address, {(const uint8_t *)address, 16}},
                                     address, &found->facts);
    found->site = (tine_site){.is_credible = found->facts.is_credible, .rule = &found->facts.rule};
    found->address = address;
    return &found->site;
}

static void catch_stack(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (!is_armed || is_caught)
        return;
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#if defined(__aarch64__)
    for (unsigned reg = 0; reg < ISA.sp; reg++)
        tine_registers_set(&caught, reg, machine->regs[reg]);
    tine_registers_set(&caught, ISA.sp, machine->sp);
    tine_registers_set(&caught, ISA.pc, machine->pc);
#else
    tine_registers_set(&caught, ISA.fp, (uint64_t)machine->gregs[REG_RBP]);
    tine_registers_set(&caught, ISA.sp, (uint64_t)machine->gregs[REG_RSP]);
    tine_registers_set(&caught, ISA.pc, (uint64_t)machine->gregs[REG_RIP]);
#endif
    copy_size = TINE_MIN(stack_end - caught.value[ISA.sp], sizeof copy);
    for (size_t i = 0; i < copy_size; i++)
        copy[i] = ((const volatile uint8_t *)caught.value[ISA.sp])[i];
    is_caught = true;
}

#define NOTE_CALLER(level) \
    (callers[level] = (uint64_t)__builtin_return_address(0) & ISA.address_mask)

OWN_FRAME static int leaf(int x)
{
    __asm__ volatile("" : "+r"(x));
    return x * 3;
}

OWN_FRAME static int brief(int x)
{
    return leaf(x) + leaf(x + 1);
}

OWN_FRAME static void run_until_caught(void)
{
    NOTE_CALLER(0);
    is_armed = true;
    for (int i = 0; !is_caught; i = (i + brief(i)) & 0xff)
        continue;
    is_armed = false;
}

OWN_FRAME static void handle(int number)
{
    (void)number;
    NOTE_CALLER(1); // NOLINT(bugprone-signal-handler): it only reads a register or the stack.
    run_until_caught();
    __asm__ volatile("");
}

OWN_FRAME static void descend(int level, size_t room)
{
    NOTE_CALLER(level);
    volatile char *dynamic = __builtin_alloca(room);
    dynamic[0] = 1;
    if (level > 2)
        descend(level - 1, room + 100);
    else
        raise(SIGUSR1);
    dynamic[0] = 2;
}

static bool is_stack_right(void)
{
    TINE_AUTO_VEC tine_site_list sites = {0};
    tine_site_source source = {find};
    tine_walk walk;
    tine_window stack = {caught.value[ISA.sp], {copy, copy_size}};
    tine_walk_begin(&ISA, &caught, &source, &sites, &walk);
    enum tine_walk_status status = tine_walk_run(&walk, &stack, &source, &sites);
    size_t level = 0, first = 0;
    for (size_t i = 0; i < sites.count && level <= DEPTH; i++) {
        if (((const found_site *)sites.items[i])->address == callers[level])
            first = level++ ? first : i;
    }
    // Between the interrupted function and the first noted address come one to three frames.
    bool is_right = status == TINE_WALK_AT_ENTRY && level == DEPTH + 1 && first >= 1 && first <= 3;
    if (!is_right)
        printf("from %llx: %zu frames, %zu of the noted callers, status %d\n",
               (unsigned long long)caught.value[ISA.pc], sites.count, level, status);
    tine_arena_release(&arena);
    return is_right;
}

int main(int argc, char **argv)
{
    stack_end = (uint64_t)argv;
    dl_iterate_phdr(add_module, NULL);
    signal(SIGUSR1, handle);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_sigaction = catch_stack, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    int wrong = 0;
    for (int i = 0; i < SAMPLES; i++) {
        is_caught = false;
        descend(DEPTH, (size_t)argc * 16);
        wrong += !is_stack_right();
    }
    for (size_t i = 0; i < module_count; i++)
        tine_code_release(&modules[i].code);
    printf("%d passed, %d failed\n", SAMPLES - wrong, wrong);
    return wrong != 0;
}
