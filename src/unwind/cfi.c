#include "unwind/cfi.h"

#include <dwarf.h>

struct tine_cfi_entry {
    uint64_t start;
    size_t position;
};

static uint64_t read_encoded(tine_cursor *c, uint8_t encoding, uint8_t address_size, uint64_t base)
{
    uint64_t place = base + c->pos, value = 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
        value = tine_cursor_le(c, address_size);
        break;
    case DW_EH_PE_uleb128:
        value = tine_cursor_varint(c);
        break;
    case DW_EH_PE_udata2:
        value = tine_cursor_le16(c);
        break;
    case DW_EH_PE_udata4:
        value = tine_cursor_le32(c);
        break;
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        value = tine_cursor_le64(c);
        break;
    case DW_EH_PE_sleb128:
        value = (uint64_t)tine_cursor_sleb(c);
        break;
    case DW_EH_PE_sdata2:
        value = (uint64_t)(int16_t)tine_cursor_le16(c);
        break;
    case DW_EH_PE_sdata4:
        value = (uint64_t)(int32_t)tine_cursor_le32(c);
        break;
    default:
        c->failed = true;
    }
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        value += place;
    else if (encoding & 0x70)
        c->failed = true;
    return address_size == 4 ? (uint32_t)value : value;
}

uint64_t tine_cfi_pointer(const tine_cfi *cfi, tine_cursor *c, uint8_t encoding)
{
    return read_encoded(c, encoding, cfi->address_size, cfi->section.address);
}

typedef struct {
    tine_cursor body; // Ends where the entry does.
    bool is_cie;
    uint64_t cie_position;
} entry;

// False at the end of the table.
static bool open_entry(const tine_cfi *cfi, uint64_t position, entry *out)
{
    tine_cursor c = tine_cursor_over(cfi->section.bytes);
    tine_cursor_seek(&c, position);
    uint64_t size = tine_cursor_le32(&c);
    bool is_wide = size == UINT32_MAX;
    if (is_wide)
        size = tine_cursor_le64(&c);
    if (!size || size > tine_cursor_left(&c))
        return false;
    size_t id_position = c.pos;
    c.size = c.pos + (size_t)size;
    is_wide &= cfi->is_debug_frame;
    uint64_t id = tine_cursor_le(&c, is_wide ? 8 : 4);
    uint64_t cie_id = !cfi->is_debug_frame ? 0 : is_wide ? UINT64_MAX : UINT32_MAX;
    *out = (entry){c, id == cie_id, cfi->is_debug_frame ? id : id_position - id};
    return !c.failed;
}

static bool read_augmentation(const tine_cfi *cfi, const char *letters, tine_cursor *c,
                              tine_fde *fde)
{
    tine_cursor data = tine_cursor_over(tine_cursor_blob(c));
    for (; *letters; letters++) {
        if (*letters == 'R')
            fde->address_encoding = tine_cursor_u8(&data);
        else if (*letters == 'S')
            fde->is_signal_frame = true;
        else if (*letters == 'L')
            tine_cursor_u8(&data);
        else if (*letters == 'P')
            tine_cfi_pointer(cfi, &data, tine_cursor_u8(&data) & 0x0f);
        else if (*letters != 'B' && *letters != 'G') // AArch64's marks carry no data.
            return false;
    }
    return !data.failed;
}

static bool read_fde(const tine_cfi *cfi, uint64_t position, tine_fde *out)
{
    enum {
        LONGEST_CIE = 1024
    }; // Every FDE reads its CIE again; real ones have about 30 bytes.
    entry own, common;
    if (!open_entry(cfi, position, &own) || own.is_cie ||
        !open_entry(cfi, own.cie_position, &common) || !common.is_cie ||
        tine_cursor_left(&common.body) > LONGEST_CIE)
        return false;

    tine_fde fde = {.address_encoding = DW_EH_PE_absptr};
    tine_cursor *c = &common.body;
    uint8_t version = tine_cursor_u8(c);
    const char *augmentation = tine_cursor_text(c);
    if (version >= 4)
        tine_cursor_take(c, 2); // The sizes of an address and of a segment selector.
    fde.code_alignment = tine_cursor_varint(c);
    fde.data_alignment = tine_cursor_sleb(c);
    fde.return_column = version == 1 ? tine_cursor_u8(c) : tine_cursor_varint(c);
    bool has_data = *augmentation == 'z';
    if (has_data ? !read_augmentation(cfi, augmentation + 1, c, &fde) : *augmentation != '\0')
        return false;
    fde.initial_program = *c;

    fde.start = tine_cfi_pointer(cfi, &own.body, fde.address_encoding);
    fde.end = fde.start + tine_cfi_pointer(cfi, &own.body, fde.address_encoding & 0x0f);
    if (has_data)
        tine_cursor_blob(&own.body);
    fde.program = own.body;
    *out = fde;
    return !c->failed && !own.body.failed;
}

// Linkers write one layout: pairs of 32-bit offsets from the header.
enum {
    PAIR_SIZE = 8
};

static tine_bytes find_sorted_table(const tine_cfi *cfi)
{
    tine_cursor c = tine_cursor_over(cfi->header.bytes);
    uint8_t version = tine_cursor_u8(&c), section_encoding = tine_cursor_u8(&c);
    uint8_t count_encoding = tine_cursor_u8(&c), table_encoding = tine_cursor_u8(&c);
    read_encoded(&c, section_encoding, cfi->address_size, 0);
    uint64_t count = read_encoded(&c, count_encoding, cfi->address_size, 0);
    if (version != 1 || table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        count > tine_cursor_left(&c) / PAIR_SIZE)
        return (tine_bytes){0};
    return (tine_bytes){c.data + c.pos, (size_t)count * PAIR_SIZE};
}

static int by_start(const void *left, const void *right)
{
    const struct tine_cfi_entry *a = left, *b = right;
    return TINE_ORDER(a->start, b->start);
}

bool tine_cfi_use_header(tine_cfi *cfi)
{
    cfi->sorted = find_sorted_table(cfi);
    return cfi->sorted.size;
}

void tine_cfi_index(tine_cfi *cfi)
{
    tine_cfi_use_header(cfi);
    entry next;
    for (size_t position = 0; !cfi->sorted.size && open_entry(cfi, position, &next);
         position = next.body.size) {
        tine_fde fde;
        // A linker leaves address 0 in the description of a function that it dropped.
        if (!next.is_cie && read_fde(cfi, position, &fde) && fde.start && fde.start < fde.end)
            TINE_PUSH(&cfi->index, (struct tine_cfi_entry){fde.start, position});
    }
    TINE_SORT(&cfi->index, by_start);
}

void tine_cfi_release(tine_cfi *cfi)
{
    TINE_RELEASE(&cfi->index);
}

static struct tine_cfi_entry entry_at(const tine_cfi *cfi, size_t i)
{
    if (!cfi->sorted.size)
        return cfi->index.items[i];
    int32_t pair[2];
    memcpy(pair, cfi->sorted.data + i * PAIR_SIZE, sizeof pair);
    uint64_t base = cfi->header.address;
    return (struct tine_cfi_entry){base + (uint64_t)pair[0],
                                   (size_t)(base + (uint64_t)pair[1] - cfi->section.address)};
}

bool tine_cfi_find(const tine_cfi *cfi, uint64_t address, tine_fde *out)
{
    size_t low =
        TINE_BISECT(at, 0, cfi->sorted.size ? cfi->sorted.size / PAIR_SIZE : cfi->index.count,
                    entry_at(cfi, at).start <= address);
    return low && read_fde(cfi, entry_at(cfi, low - 1).position, out) && address >= out->start &&
           address < out->end;
}
