#include "report/format/formats.h"

enum {
    KEPT_LIMIT = 1 << 28 // Bytes.
};

// Text is kept from the second row that has it, since most rows of a flat table are the only one.
struct tine_kept_cells {
    uint32_t start, size;
    enum {
        UNSEEN,
        SEEN,
        KEPT
    } state;
};

static bool is_shared(const tine_row_writer *writer, tine_likeness likeness, size_t cell)
{
    size_t column = writer->columns ? writer->columns[cell] : cell;
    return likeness.id && writer->layout->columns.items[column] >= likeness.first_column;
}

void tine_row_writer_put(tine_row_writer *writer, size_t row)
{
    tine_likeness likeness = tine_layout_likeness(writer->layout, row);
    tine_buffer *text = &writer->printer->text;
    size_t cell = 0;
    for (; cell < writer->count && !is_shared(writer, likeness, cell); cell++)
        writer->put_cell(writer, row, cell);
    if (cell == writer->count)
        return;
    TINE_EXTEND(&writer->kept, (size_t)likeness.id + 1);
    struct tine_kept_cells *kept = &writer->kept.items[likeness.id];
    if (kept->state == KEPT) {
        tine_buffer_append(text, writer->kept_text.items + kept->start, kept->size);
        return;
    }
    size_t start = text->count;
    for (; cell < writer->count; cell++)
        writer->put_cell(writer, row, cell);
    size_t size = text->count - start;
    if (kept->state == UNSEEN || writer->kept_text.count + size > KEPT_LIMIT) {
        kept->state = SEEN;
        return;
    }
    *kept = (struct tine_kept_cells){(uint32_t)writer->kept_text.count, (uint32_t)size, KEPT};
    tine_buffer_append(&writer->kept_text, text->items + start, size);
}

void tine_row_writer_release(tine_row_writer *writer)
{
    TINE_RELEASE(&writer->kept);
    TINE_RELEASE(&writer->kept_text);
}
