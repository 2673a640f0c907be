// tine.exe has no decoder for AArch64, so nothing ever gets as far as printing.
#include "binary/code/aarch64.h"

tine_error *tine_aarch64_open(tine_aarch64 **out)
{
    (void)out;
    return tine_error_remedy(tine_error_new(TINE_UNSUPPORTED, "tine.exe cannot decode AArch64"),
                             "open this result with tine on Linux");
}

void tine_aarch64_free(tine_aarch64 *decoder)
{
    (void)decoder;
}

void tine_aarch64_print(tine_aarch64 *decoder, tine_window instruction, tine_buffer *to)
{
    (void)decoder, (void)instruction, (void)to;
}
