#include "collect/waits/look.h"

#include "collect/linux/machine.h"

// Returns how many there were.
static size_t read_numbers(const char *text, uint64_t *numbers, size_t most)
{
    size_t count = 0;
    for (char *end; count < most; text = end) {
        numbers[count] = strtoull(text, &end, 0);
        if (end == text)
            break;
        count++;
    }
    return count;
}

bool tine_look_parse(const char *text, tine_look *out)
{
    // The call's number, its six arguments unless that is -1, sp and pc.
    uint64_t numbers[9] = {0};
    size_t count = read_numbers(text, numbers, TINE_COUNT(numbers));
    bool is_in_call = count == TINE_COUNT(numbers) && (int32_t)numbers[0] >= 0;
    if ((!is_in_call && count != 3) || !numbers[count - 1])
        return false;
    *out = (tine_look){.call.number = is_in_call ? (int32_t)numbers[0] : TINE_NO_CALL,
                       .sp = numbers[count - 2],
                       .pc = numbers[count - 1]};
    if (is_in_call)
        memcpy(out->call.arguments, numbers + 1, sizeof out->call.arguments);
    return true;
}

tine_capture tine_look_capture(tine_look *look, const tine_task_thread *thread, uint64_t time)
{
    const tine_region *region = tine_space_find(&thread->process->space, look->pc, time);
    bool is_narrow = look->sp <= UINT32_MAX && look->pc <= UINT32_MAX &&
                     !(region && region->module->elf &&
                       tine_elf_code_arch(region->module->elf) == TINE_ARCH_X86_64);
    tine_capture capture = {.isa = TINE_MACHINE_ARCH == TINE_ARCH_AARCH64 ? &tine_isa_aarch64
                                   : is_narrow                            ? &tine_isa_x86
                                                                          : &tine_isa_x86_64,
                            .stack.address = look->sp};
    tine_registers_set(&capture.registers, capture.isa->sp, look->sp);
    tine_registers_set(&capture.registers, capture.isa->pc, look->pc);
    look->call.arch = capture.isa->arch;
    return capture;
}
