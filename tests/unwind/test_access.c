// The code is as GNU as assembles it. Each sample lands at the end of the bytes that are given.
#include "support/test.h"
#include "unwind/access.h"

// clang-format off
enum { RAX, RDX, RCX, RBX, RSI, RDI };
// clang-format on
enum {
    START = 0x1000,
    BIAS = 0x7000000
};

// Register n holds (n + 1) << 20.
#define VALUE(reg) ((uint64_t)((reg) + 1) << 20)

static void check(const tine_isa *isa, const char *before, size_t size, const char *after,
                  size_t after_size, enum tine_access_kind kind, uint64_t address)
{
    uint8_t bytes[64];
    memcpy(bytes, before, size);
    memcpy(bytes + size, after, after_size);
    tine_registers registers = {0};
    for (unsigned reg = 0; reg < 16; reg++)
        tine_registers_set(&registers, reg, VALUE(reg));
    tine_registers_set(&registers, isa->pc, BIAS + START + size);
    tine_access_estimator estimator = {0};
    tine_access_code code = {isa, {START, {bytes, size + after_size}}, 1, BIAS};
    tine_access access = tine_access_estimate(&estimator, &code, &registers);
    tine_access_estimator_release(&estimator);
    assert_int_equal(access.kind, kind);
    assert_int_equal(access.address, address);
}

#define CHECK(isa, before, after, ...) \
    check(&tine_isa_##isa, before, sizeof(before) - 1, after, sizeof(after) - 1, __VA_ARGS__)
#define X86(before, ...) CHECK(x86_64, before, "\x90", __VA_ARGS__)
#define ARM(before, ...) CHECK(aarch64, before, "\x1f\x20\x03\xd5", __VA_ARGS__)

TEST(the_instruction_before_the_sample_is_charged)
{
    // mov 8(%rdi,%rcx,8),%rax
    X86("\x48\x8b\x44\xcf\x08", TINE_ACCESS_ESTIMATED, VALUE(RDI) + 8 * VALUE(RCX) + 8);
    // mov 0x100(%rip),%rax
    X86("\x48\x8b\x05\x00\x01\x00\x00", TINE_ACCESS_ESTIMATED, BIAS + START + 7 + 0x100);
    // cmp (%rsi),%rax; jne away
    X86("\x48\x3b\x06\x75\x40", TINE_ACCESS_ESTIMATED, VALUE(RSI));
    // ldr x0,[x1,x2,lsl #3]
    ARM("\x20\x78\x62\xf8", TINE_ACCESS_ESTIMATED, VALUE(1) + 8 * VALUE(2));
    // ldr x0,[x1,#16]
    ARM("\x20\x08\x40\xf9", TINE_ACCESS_ESTIMATED, VALUE(1) + 16);
}

TEST(an_overwritten_register_is_worked_out_again_or_left_unknown)
{
    // lea 16(%rdi),%rax; mov (%rax),%rax
    X86("\x48\x8d\x47\x10\x48\x8b\x00", TINE_ACCESS_ESTIMATED, VALUE(RDI) + 16);
    // mov (%rdi,%rax,8),%rax
    X86("\x48\x8b\x04\xc7", TINE_ACCESS_NEAR, VALUE(RDI));
    // mov (%rax),%rax
    X86("\x48\x8b\x00", TINE_ACCESS_UNPLACED, 0);
    // ldr x0,[x0]
    ARM("\x00\x00\x40\xf9", TINE_ACCESS_UNPLACED, 0);
}

TEST(no_address_is_made_up)
{
    // lea (%rdi),%rax, and nopl (%rax)
    X86("\x48\x8d\x07", TINE_ACCESS_NO_MEMORY, 0);
    X86("\x0f\x1f\x00", TINE_ACCESS_NO_MEMORY, 0);
    // mov (%rdi),%rax; again: jne again
    CHECK(x86_64, "\x48\x8b\x07", "\x75\xfe", TINE_ACCESS_UNPLACED, 0);
    // mov %fs:0x28,%rax
    X86("\x64\x48\x8b\x04\x25\x28\x00\x00\x00", TINE_ACCESS_UNPLACED, 0);
    X86("\x0f\x05", TINE_ACCESS_KERNEL, 0);
    // add x0,x1,x2
    ARM("\x20\x00\x02\x8b", TINE_ACCESS_NO_MEMORY, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_instruction_before_the_sample_is_charged),
        cmocka_unit_test(an_overwritten_register_is_worked_out_again_or_left_unknown),
        cmocka_unit_test(no_address_is_made_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
