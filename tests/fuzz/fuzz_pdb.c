// The input is a PDB, which names the code of a binary that has gone and steps through its frames.
#include "fuzz/windows_module.h"

#include "binary/pdb/state.h"
#include "binary/pe/frames.h"

static bool read_stack(void *context, uint32_t address, uint32_t *out)
{
    (void)context;
    *out = address * 3;
    return address % 28;
}

static void step_through(tine_pdb *pdb, const tine_pe_section *section)
{
    for (uint32_t at = 0; at < section->size && at < 1024; at += 13) {
        tine_x86_frame frame = {.esp = 0x8000, .ebp = 0x8100};
        if (tine_pdb_step(pdb, section->rva + at, &frame, read_stack, NULL) && frame.esp <= 0x8000)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TINE_AUTO(tine_pdb) pdb = tine_pdb_over((tine_bytes){data, size});
    if (!pdb)
        return 0;
    if (pdb->sections.count)
        step_through(pdb, pdb->sections.items);
    TINE_AUTO_VEC tine_pdb_variables variables = {0};
    tine_pdb_list_variables(pdb, &variables);

    TINE_AUTO_ARENA arena = {0};
    tine_pe_identity identity = pdb->identity;
    identity.pdb_path = store_input("app.pdb", data, size);
    tine_module module = {.path = "app.exe", .arch = TINE_ARCH_X86};
    tine_pe_identity_store(&identity, &arena, &module);
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){0});
    TINE_AUTO(tine_binary)
    binary =
        tine_binary_open(finder, &(tine_binary_request){&module, .segments = &(tine_segments){0}});
    look_up_code(binary);
    return 0;
}
