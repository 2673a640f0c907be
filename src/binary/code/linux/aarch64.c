// Capstone is loaded on first use: relocating its tables would slow the start of every command.
#include "binary/code/aarch64.h"

#include <capstone/capstone.h>
#include <dlfcn.h>

struct tine_aarch64 {
    csh handle;
    __typeof__(cs_open) *open;
    __typeof__(cs_close) *close;
    __typeof__(cs_disasm) *disasm;
    __typeof__(cs_free) *free;
};

tine_error *tine_aarch64_open(tine_aarch64 **out)
{
    TINE_AUTO_FREE char *name = tine_format("libcapstone.so.%d", CS_API_MAJOR);
    TINE_AUTO_FREE tine_aarch64 *decoder = TINE_NEW(tine_aarch64);
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
#define LOAD(function) \
    (decoder->function = (__typeof__(decoder->function))dlsym(library, "cs_" #function))
    if (!library || !LOAD(open) || !LOAD(close) || !LOAD(disasm) || !LOAD(free) ||
        decoder->open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &decoder->handle) != CS_ERR_OK)
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "cannot load %s, which decodes AArch64", name),
            "install it; on Debian and Ubuntu: sudo apt install libcapstone%d", CS_API_MAJOR);
    *out = TINE_TAKE(decoder);
    return NULL;
}

void tine_aarch64_free(tine_aarch64 *decoder)
{
    if (decoder)
        decoder->close(&decoder->handle);
    free(decoder);
}

void tine_aarch64_print(tine_aarch64 *decoder, tine_window instruction, tine_buffer *to)
{
    cs_insn *found;
    if (!decoder->disasm(decoder->handle, instruction.bytes.data, instruction.bytes.size,
                         instruction.address, 1, &found))
        return;
    tine_buffer_printf(to, "%s%s%s", found->mnemonic, *found->op_str ? " " : "", found->op_str);
    decoder->free(found, 1);
}
