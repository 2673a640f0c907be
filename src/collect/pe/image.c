#include "collect/pe/image.h"

#include "base/text.h"

enum {
    PAGE = 4096,
    LONGEST_STUB = 32,
    DEBUG_ENTRY_SIZE = 28,
    MOST_DEBUG_ENTRIES = 64,
};
#define LARGEST_IMAGE (UINT32_C(1) << 31) // Windows loads none that is larger.

tine_cursor tine_image_at(const tine_pe_place *place, uint64_t rva, size_t size)
{
    tine_image *image = place->image;
    size_t all = image->pe->bytes.size;
    if (rva >= all)
        return (tine_cursor){.failed = true};
    size = TINE_MIN(size, all - rva);
    size_t end = (rva + size + PAGE - 1) / PAGE;
    for (size_t first = rva / PAGE, last; first < end; first = last + 1) {
        for (last = first; last < end && !image->has_page[last];)
            last++;
        if (last > first && !place->space->read(place->space, place->base + first * PAGE,
                                                image->bytes + first * PAGE, (last - first) * PAGE))
            return (tine_cursor){.failed = true};
        memset(image->has_page + first, true, last - first);
    }
    return tine_cursor_over((tine_bytes){image->bytes + rva, size});
}

static void fetch_debug_records(const tine_pe_place *place)
{
    tine_pe_range range = place->image->pe->directories[TINE_PE_DEBUG];
    tine_cursor entries = tine_image_at(
        place, range.rva, TINE_MIN(range.size, MOST_DEBUG_ENTRIES * DEBUG_ENTRY_SIZE));
    while (tine_cursor_left(&entries) >= DEBUG_ENTRY_SIZE) {
        tine_cursor entry = tine_cursor_slice(&entries, DEBUG_ENTRY_SIZE);
        tine_cursor_seek(&entry, 16);
        uint32_t size = tine_cursor_le32(&entry);
        tine_image_at(place, tine_cursor_le32(&entry), TINE_MIN(size, 2 * PAGE));
    }
}

// The identity is read with the headers, so they are read again once its record is there.
static bool read_headers(tine_image *image, size_t size)
{
    tine_pe_free(image->pe);
    image->pe = tine_pe_over((tine_bytes){image->bytes, size}, TINE_PE_LOADED);
    return image->pe;
}

tine_image *tine_image_read(tine_pe_space *space, uint64_t base)
{
    uint8_t first_page[PAGE];
    if (!space->read(space, base, first_page, PAGE))
        return NULL;
    TINE_AUTO(tine_pe) headers = tine_pe_over((tine_bytes){first_page, PAGE}, TINE_PE_LOADED);
    if (!headers || headers->identity.image_size < PAGE ||
        headers->identity.image_size > LARGEST_IMAGE)
        return NULL;
    size_t size = headers->identity.image_size, pages = (size + PAGE - 1) / PAGE;
    TINE_AUTO(tine_image) image = TINE_NEW(tine_image);
    image->bytes = tine_alloc(pages, PAGE);
    image->has_page = tine_alloc(pages, sizeof *image->has_page);
    memcpy(image->bytes, first_page, PAGE);
    image->has_page[0] = true;
    if (!read_headers(image, size))
        return NULL;
    fetch_debug_records(&(tine_pe_place){space, image, .base = base});
    return read_headers(image, size) ? TINE_TAKE(image) : NULL;
}

void tine_image_free(tine_image *image)
{
    if (!image)
        return;
    tine_pe_frames_free(image->frames);
    tine_pe_free(image->pe);
    TINE_RELEASE(&image->exports);
    free(image->bytes);
    free(image->has_page);
    free(image);
}

static int by_address(const void *left, const void *right)
{
    const tine_pe_symbol *a = left, *b = right;
    return a->rva != b->rva ? TINE_ORDER(a->rva, b->rva) : TINE_ORDER(b->ordinal, a->ordinal);
}

void tine_image_prepare(const tine_pe_place *place, bool has_system_calls)
{
    tine_image *image = place->image;
    const tine_pe_range *ranges = image->pe->directories;
    tine_image_at(place, ranges[TINE_PE_EXCEPTIONS].rva, ranges[TINE_PE_EXCEPTIONS].size);
    if (!has_system_calls || image->has_system_calls ||
        tine_image_at(place, ranges[TINE_PE_EXPORTS].rva, ranges[TINE_PE_EXPORTS].size).failed)
        return;
    image->has_system_calls = true;
    tine_pe_exports(image->pe, &image->exports);
    TINE_SORT(&image->exports, by_address);
}

// The last that starts at or before `rva`.
static const tine_pe_symbol *export_before(const tine_image *image, uint32_t rva)
{
    size_t low = TINE_BISECT(at, 0, image->exports.count, image->exports.items[at].rva <= rva);
    return low ? &image->exports.items[low - 1] : NULL;
}

const char *tine_image_export(const tine_pe_place *place, uint32_t rva)
{
    tine_pe_function part;
    if (!place->image || !place->image->has_system_calls ||
        !tine_pe_find_function(place->image->pe, rva, &part))
        return NULL;
    uint32_t start = tine_pe_primary_function(place->image->pe, part).start;
    const tine_pe_symbol *symbol = export_before(place->image, start);
    return symbol && symbol->rva == start ? symbol->name : NULL;
}

const char *tine_image_system_call(const tine_pe_place *place, uint32_t rva)
{
    const tine_pe_symbol *stub = place->image ? export_before(place->image, rva) : NULL;
    if (!stub || !stub->name || rva - stub->rva >= LONGEST_STUB ||
        !(tine_text_starts_with(stub->name, "Nt") || tine_text_starts_with(stub->name, "Zw")))
        return NULL;
    tine_cursor code = tine_image_at(place, rva, 1);
    uint8_t next = tine_cursor_u8(&code);
    return next == 0xc3 || next == 0xc2 ? stub->name + 2 : NULL;
}
