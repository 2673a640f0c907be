// The input is a process's memory from a DLL's address on. Its last bytes are registers and a
// stack.
#include "fuzz/fuzz.h"

#include "collect/pe/walk.h"

enum {
    BASE = 0x10000,
    STACK_SIZE = 512,
    LARGEST_IMAGE = 1 << 20,
    MOST_STARTS = 64
};

typedef struct {
    tine_pe_space space;
    tine_bytes memory;
    tine_pe_place place;
} process;

static bool read_memory(tine_pe_space *self, uint64_t address, void *to, size_t size)
{
    tine_cursor c = tine_cursor_over(((process *)self)->memory);
    tine_cursor_seek(&c, address - BASE);
    const uint8_t *bytes = tine_cursor_take(&c, size);
    return bytes && memcpy(to, bytes, size);
}

static bool find(tine_pe_space *self, uint64_t address, tine_pe_place *out)
{
    *out = ((process *)self)->place;
    return address - BASE < out->image->pe->bytes.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    process p = {{read_memory, find}, .memory = {data, size}};
    TINE_AUTO(tine_pe) headers = tine_pe_over(p.memory, TINE_PE_LOADED);
    if (!headers || headers->identity.image_size > LARGEST_IMAGE) // ASan would touch all of it.
        return 0;
    TINE_AUTO(tine_image) image = tine_image_read(&p.space, BASE);
    if (!image)
        return 0;
    p.place = (tine_pe_place){&p.space, image, .base = BASE};
    tine_image_prepare(&p.place, true);
    tine_pe_capture capture = {image->pe->arch == TINE_ARCH_X86,
                               .stack = {data + size - STACK_SIZE, STACK_SIZE}};
    memcpy(capture.registers, capture.stack.data - sizeof capture.registers,
           sizeof capture.registers);
    TINE_AUTO_VEC tine_pe_sites sites = {0};
    for (uint32_t i = 0, rva = image->pe->entry; i < MOST_STARTS; i++, rva -= 3) {
        capture.pc = BASE + (uint64_t)rva;
        tine_pe_walk(&p.space, &capture, &sites);
        tine_image_system_call(&p.place, rva);
    }
    return 0;
}
