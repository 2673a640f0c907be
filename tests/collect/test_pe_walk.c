// Runs Windows code in a child, one instruction at a time, and walks its stack at each. The truth
// is the list of calls that were seen to happen and have not returned.
#include "support/test.h"

#include "base/os/file.h"
#include "collect/pe/walk.h"

#ifdef __x86_64__
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BASE = 0x10000000,
    STACK_TOP = 0x10200000, // The image and the stack share one mapping.
    USER_CODE_32 = 0x23,
    USER_DATA = 0x2b,
};

typedef struct {
    tine_pe_space space;
    tine_pe_place place;
    pid_t child;
} program;

static bool read_memory(tine_pe_space *self, uint64_t address, void *to, size_t size)
{
    (void)self;
    memcpy(to, (void *)address, size);
    return true;
}

static bool find(tine_pe_space *self, uint64_t address, tine_pe_place *out)
{
    *out = ((program *)self)->place;
    return address - BASE < out->image->pe->bytes.size;
}

static void run_tool(const char *folder, const char *command)
{
    TINE_AUTO_FREE char *line = tine_format(
        "cd '%s' && source='" TINE_TESTS_DIR "/workloads/prologues.c' && %s", folder, command);
    assert_int_equal(system(line), 0);
}

static void load(const char *path, program *p)
{
    TINE_AUTO_BUFFER file = {0};
    assert_ok(tine_file_read(path, SIZE_MAX, &file));
    TINE_AUTO(tine_pe) pe = tine_pe_over(tine_buffer_bytes(&file), TINE_PE_ON_DISK);
    uint8_t *memory = mmap((void *)BASE, STACK_TOP - BASE, PROT_READ | PROT_WRITE | PROT_EXEC,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    assert_ptr_equal(memory, BASE);
    memcpy(memory, file.items, pe->header_size);
    TINE_EACH (section, &pe->sections)
        memcpy(memory + section->rva, file.items + section->file_offset, section->file_size);

    *p = (program){.space = {read_memory, find}};
    p->place = (tine_pe_place){&p->space, tine_image_read(&p->space, BASE), .base = BASE};
    tine_image_prepare(&p->place, false);
    TINE_AUTO_ARENA arena = {0};
    tine_module module = {.arch = pe->arch, .path = path};
    tine_pe_identity_store(&p->place.image->pe->identity, &arena, &module);
    p->place.image->frames = tine_pe_frames_open(&module);
}

static struct user_regs_struct start_child(program *p, bool is_x86)
{
    if (!(p->child = fork())) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raise(SIGSTOP);
        _exit(1);
    }
    struct user_regs_struct r;
    waitpid(p->child, NULL, 0);
    assert_int_equal(ptrace(PTRACE_GETREGS, p->child, NULL, &r), 0);
    r.rip = BASE + p->place.image->pe->entry;
    r.rsp = STACK_TOP - 64 - (is_x86 ? 4 : 8);
    r.rbp = 0;
    r.orig_rax = UINT64_MAX;
    if (is_x86) {
        r.cs = USER_CODE_32;
        r.ds = r.es = USER_DATA;
    }
    assert_int_equal(ptrace(PTRACE_SETREGS, p->child, NULL, &r), 0);
    return r;
}

typedef struct {
    uint64_t address, slot;
} call;
typedef TINE_VEC(call) calls;

typedef struct {
    size_t steps, right;
    size_t invented; // Walks with a caller that is none.
} score;

static void judge(program *p, const struct user_regs_struct *r, bool is_x86, const calls *truth,
                  score *to)
{
    tine_pe_capture capture = {is_x86,
                               r->rip,
                               {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
                                r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15},
                               .stack = {(const uint8_t *)r->rsp, STACK_TOP - r->rsp}};
    TINE_AUTO_VEC tine_pe_sites sites = {0};
    tine_pe_walk(&p->space, &capture, &sites);
    size_t matched = 1;
    for (size_t i = truth->count; i-- > 0;)
        matched += matched < sites.count && sites.items[matched].address == truth->items[i].address;
    to->steps++;
    to->right += matched == sites.count && matched == truth->count + 1;
    to->invented += matched < sites.count;
}

static score step_through(const char *command)
{
    const char *folder = test_folder();
    TINE_AUTO_FREE char *path = tine_path_join(folder, "a.dll");
    program p;
    run_tool(folder, command);
    load(path, &p);
    bool is_x86 = p.place.image->pe->arch == TINE_ARCH_X86;
    size_t word = p.place.image->pe->pointer_size;
    TINE_AUTO_VEC calls truth = {0};
    score total = {0};
    for (struct user_regs_struct r = start_child(&p, is_x86); r.rip;) {
        judge(&p, &r, is_x86, &truth, &total);
        struct user_regs_struct before = r;
        int status = 0;
        ptrace(PTRACE_SINGLESTEP, p.child, NULL, NULL);
        waitpid(p.child, &status, 0);
        assert_int_equal(WSTOPSIG(status), SIGTRAP);
        ptrace(PTRACE_GETREGS, p.child, NULL, &r);
        uint64_t top = 0;
        memcpy(&top, (void *)r.rsp, word);
        if (r.rsp == before.rsp - word && top - before.rip - 2 < 6 && r.rip != top)
            TINE_PUSH(&truth, (call){top, r.rsp});
        else if (truth.count && r.rip == truth.items[truth.count - 1].address &&
                 r.rsp > truth.items[truth.count - 1].slot)
            truth.count--;
    }
    kill(p.child, SIGKILL);
    waitpid(p.child, NULL, 0);
    munmap((void *)BASE, STACK_TOP - BASE);
    tine_image_free(p.place.image);
    print_message("%zu of %zu right, %zu invented\n", total.right, total.steps, total.invented);
    assert_true(total.steps > 500);
    return total;
}

#define CLANG(target, flags, link)                                                               \
    "clang --target=" target "-pc-windows-msvc " flags " -g -gcodeview -mno-stack-arg-probe -c " \
    "\"$source\" -o a.obj && lld-link /nodefaultlib /entry:start /subsystem:console "            \
    "/base:0x10000000 /out:a.dll a.obj " link
#define GCC(flags)                                                              \
    "x86_64-w64-mingw32-gcc " flags " -nostdlib \"$source\" -lgcc -o a.dll -e " \
    "start -Wl,--image-base=0x10000000"

TEST(x64_stacks_are_right_at_every_instruction)
{
    static const char *const builds[] = {CLANG("x86_64", "-O2", ""), CLANG("x86_64", "-O0", ""),
                                         GCC("-O2 -freorder-blocks-and-partition"), GCC("-O0")};
    for (size_t i = 0; i < TINE_COUNT(builds); i++) {
        score result = step_through(builds[i]);
        assert_int_equal(result.right, result.steps);
    }
}

TEST(x86_stacks_come_from_frame_data)
{
    score result = step_through(CLANG("i686", "-O2 -fomit-frame-pointer", "/debug"));
    assert_true(result.right >= result.steps * 99 / 100);
    assert_int_equal(result.invented, 0);
}

TEST(x86_stacks_come_from_frame_pointers_without_a_pdb)
{
    score result = step_through(CLANG("i686", "-O2 -fno-omit-frame-pointer", ""));
    assert_true(result.right >= result.steps * 99 / 100);
    assert_int_equal(result.invented, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x64_stacks_are_right_at_every_instruction),
        cmocka_unit_test(x86_stacks_come_from_frame_data),
        cmocka_unit_test(x86_stacks_come_from_frame_pointers_without_a_pdb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
    puts("skipped: only an x86-64 processor can run the code");
    return 0;
}
#endif
