// How x86 functions use the stack: frame data, and the FPO records that came before it.
#include "binary/pdb/state.h"

enum {
    FRAME_DATA_SIZE = 32,
    FPO_SIZE = 16,
    STARTS_FUNCTION = 4,
    FPO_USES_EBP = 1 << 12,
    FPO_STANDARD_FRAME = 3,
};

// In a span's value, beside the record's place. Of equal ranges the lower value stays.
#define IS_OLD ((uint64_t)1 << 32)

static void index_records(tine_pdb *pdb, uint32_t stream, size_t size, uint64_t tag)
{
    tine_bytes records = tine_msf_read(&pdb->msf, stream);
    // Some linkers keep the four bytes that come before the records in an object file.
    for (size_t at = records.size % size; at < records.size; at += size) {
        tine_cursor c = tine_pdb_cursor_at(records, at);
        uint64_t start = tine_cursor_le32(&c), end = start + tine_cursor_le32(&c);
        end = TINE_MIN(end, UINT32_MAX);
        tine_spans_add(&pdb->frames, start, end, tag | at);
        tine_cursor_seek(&c, at + size - 4);
        if (tag == IS_OLD || (tine_cursor_le32(&c) & STARTS_FUNCTION))
            tine_spans_add(&pdb->framed_functions, start, end, 0);
    }
}

static void index_once(tine_pdb *pdb)
{
    if (pdb->has_frames)
        return;
    pdb->has_frames = true;
    index_records(pdb, pdb->frame_data_stream, FRAME_DATA_SIZE, 0);
    index_records(pdb, pdb->fpo_stream, FPO_SIZE, IS_OLD);
    tine_spans_index(&pdb->frames);
    tine_spans_index(&pdb->framed_functions);
}

bool tine_pdb_find_frame_data(tine_pdb *pdb, uint32_t rva, tine_pdb_frame_data *out)
{
    index_once(pdb);
    const tine_span *span = tine_spans_find(&pdb->frames, rva);
    if (!span)
        return false;
    bool is_old = span->value & IS_OLD;
    tine_cursor c = tine_pdb_cursor_at(
        tine_msf_read(&pdb->msf, is_old ? pdb->fpo_stream : pdb->frame_data_stream),
        (uint32_t)span->value + 8);
    *out = (tine_pdb_frame_data){(uint32_t)span->start, tine_cursor_le32(&c), .program = ""};
    if (is_old) {
        out->locals *= 4;
        out->parameters = 4u * tine_cursor_le16(&c);
        uint16_t bits = tine_cursor_le16(&c);
        out->prologue = bits & 0xff;
        out->saved_registers = 4u * (bits >> 8 & 7);
        out->uses_ebp = bits & FPO_USES_EBP;
        out->has_frame_pointer = bits >> 14 == FPO_STANDARD_FRAME;
        return true;
    }
    out->parameters = (uint32_t)tine_cursor_le64(&c);
    out->program = tine_pdb_name(pdb, tine_cursor_le32(&c));
    out->prologue = tine_cursor_le16(&c);
    out->saved_registers = tine_cursor_le16(&c);
    return true;
}

bool tine_pdb_frame_bounds(tine_pdb *pdb, uint32_t rva, tine_pe_range *out)
{
    index_once(pdb);
    const tine_span *span = tine_spans_find(&pdb->framed_functions, rva);
    if (span)
        *out = (tine_pe_range){(uint32_t)span->start, (uint32_t)(span->end - span->start)};
    return span;
}
