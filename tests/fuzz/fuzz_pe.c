// The input is a PE file, whose code and data are looked up with no PDB to help.
#include "fuzz/windows_module.h"

#include "binary/pe/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TINE_AUTO(tine_pe) loaded = tine_pe_over((tine_bytes){data, size}, TINE_PE_LOADED);
    if (!loaded)
        return 0;
    TINE_AUTO_VEC tine_pe_symbols symbols = {0};
    tine_pe_exports(loaded, &symbols);
    tine_pe_imports(loaded, &symbols);

    TINE_AUTO_ARENA arena = {0};
    tine_module module = {.path = store_input("app.exe", data, size)};
    TINE_AUTO(tine_error) err = tine_binary_identify(module.path, &arena, &module);
    if (err)
        abort();
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){0});
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = &module});
    look_up_code(binary);
    tine_extent extent;
    TINE_EACH (section, &loaded->sections)
        tine_binary_variable(binary, loaded->image_base + section->rva + 8, &extent);
    tine_slots_free(tine_slots_read(binary));
    return 0;
}
