#include "base/parallel.h"
#include "report/format/formats.h"

enum {
    KEPT_LIMIT = 1 << 26, // Bytes.
    ROW_COST = 100,       // Nanoseconds.
    BATCH = 1 << 12,      // Rows for each thread.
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

size_t tine_row_parts(const tine_printer *printer, const tine_layout *layout)
{
    return printer->job->shares_sheet ? tine_parallel_parts(layout->row_count * ROW_COST) : 1;
}

// Aligned, so that no two threads write to one cache line.
typedef struct {
    _Alignas(128) tine_printer printer;
    tine_row_writer writer;
} scribe;

typedef struct {
    scribe scribes[TINE_PART_LIMIT];
    void (*put_row)(tine_row_writer *writer, size_t row);
    size_t first; // Of the present batch.
} team;

static void put_part(void *context, tine_part part)
{
    team *t = context;
    for (size_t row = t->first + part.first; row < t->first + part.end; row++)
        t->put_row(&t->scribes[part.number].writer, row);
}

void tine_row_writer_run(tine_row_writer *writer,
                         void (*put_row)(tine_row_writer *writer, size_t row))
{
    tine_printer *printer = writer->printer;
    size_t parts = tine_row_parts(printer, writer->layout), rows = writer->layout->row_count;
    if (parts == 1) {
        for (size_t row = 0; row < rows && !printer->has_failed; row++)
            put_row(writer, row);
        return;
    }
    team t = {.put_row = put_row};
    for (scribe *each = t.scribes; each < t.scribes + parts; each++) {
        *each = (scribe){{printer->job, printer->file, .holds_text = true}, *writer};
        each->writer.printer = &each->printer;
    }
    tine_printer_write(printer, &printer->text);
    for (; t.first < rows && !printer->has_failed; t.first += parts * BATCH) {
        tine_parallel_run(TINE_MIN(rows - t.first, parts * BATCH), parts, put_part, &t);
        for (size_t i = 0; i < parts; i++)
            tine_printer_write(printer, &t.scribes[i].printer.text);
    }
    for (scribe *each = t.scribes; each < t.scribes + parts; each++) {
        tine_row_writer_release(&each->writer);
        tine_printer_close(&each->printer);
    }
}

void tine_row_writer_release(tine_row_writer *writer)
{
    TINE_RELEASE(&writer->kept);
    TINE_RELEASE(&writer->kept_text);
}
