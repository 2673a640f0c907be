// Call frame information: the tables in .eh_frame and .debug_frame. They are untrusted.
#ifndef TINE_UNWIND_CFI_H
#define TINE_UNWIND_CFI_H

#include "base/vec.h"
#include "unwind/rule.h"

// Fill in the first four fields and call tine_cfi_index(). It borrows the bytes, and threads may
// then share it. A zeroed one is an empty table.
typedef struct {
    tine_window section;
    tine_window header; // .eh_frame_hdr; empty if there is none.
    uint8_t address_size;
    bool is_debug_frame;

    tine_bytes sorted; // The header's search table, if it is usable.
    TINE_VEC(struct tine_cfi_entry) index;
} tine_cfi;

void tine_cfi_index(tine_cfi *cfi);
// In its place, where nothing may be allocated. False unless the header has a search table.
bool tine_cfi_use_header(tine_cfi *cfi);
void tine_cfi_release(tine_cfi *cfi);

// The description of one function, or of one piece of it. Addresses are link-time.
typedef struct {
    uint64_t start, end;

    tine_cursor initial_program, program; // Both count positions from the section's start.
    uint64_t code_alignment, return_column;
    int64_t data_alignment;
    uint8_t address_encoding;
    bool is_signal_frame;
} tine_fde;

bool tine_cfi_find(const tine_cfi *cfi, uint64_t address, tine_fde *out);

// Runs the description up to `address`. The rule borrows from the section.
bool tine_cfi_rule(const tine_cfi *cfi, const tine_fde *fde, uint64_t address, tine_rule *out);

// Room to run a description in: 5 KB, which need not be zeroed.
typedef struct {
    struct tine_cfi_row {
        uint8_t cfa_register;
        int32_t cfa_offset;
        // One more than there are: instructions about vector registers write to the last.
        tine_recovery of[TINE_REGISTERS + 1];
    } now, initial, remembered[16];
    const tine_cfi *cfi;
    const tine_fde *fde;
    uint64_t location;
    size_t depth;
} tine_cfi_machine;

// As tine_cfi_rule(), for a caller that has little stack.
bool tine_cfi_rule_in(tine_cfi_machine *m, const tine_cfi *cfi, const tine_fde *fde,
                      uint64_t address, tine_rule *out);

// Reads a pointer in one of the DW_EH_PE encodings, from a cursor over `section`.
uint64_t tine_cfi_pointer(const tine_cfi *cfi, tine_cursor *c, uint8_t encoding);

#endif
