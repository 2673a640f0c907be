// Tables and paragraphs as text, fitted to a width if there is one.
#include "base/parallel.h"
#include "report/format/formats.h"
#include "report/format/shorten.h"

#include <inttypes.h>

enum {
    GAP = 2,
    // Where nothing may be cut, a wider value pushes its own row along, and not every row.
    WIDEST_PADDED = 160,
    NARROWEST_KEY = 16,
    NARROWEST_TEXT = 10,
    // A deeper row gives its depth as a number, to leave this much for its name.
    ROOM_FOR_NAME = 28,
};

typedef struct {
    size_t index, width;
    const tine_column *column;
    const char *title;
    size_t data_width;
    bool is_number;
    tine_field largest; // Of the fields that have been measured.
} shown;
typedef TINE_VEC(shown) shown_list;

// Leaves the text in `printer->escaped`, and returns its width.
static size_t render(tine_printer *printer, tine_field field, const shown *column)
{
    printer->escaped.count = 0;
    tine_field_for_people(&printer->escaped, field, column->column->flags);
    return field.kind == TINE_FIELD_TEXT ? tine_shorten_width(tine_buffer_bytes(&printer->escaped))
                                         : printer->escaped.count;
}

// Whether `field` is a number that cannot be wider than `other`.
static bool is_within(tine_field field, tine_field other)
{
    if (field.kind != other.kind || field.kind == TINE_FIELD_TEXT)
        return false;
    if (field.kind < TINE_FIELD_SECONDS)
        return field.kind < TINE_FIELD_TEXT || field.count <= other.count;
    // From 1,000 on a plain number drops its final zeros.
    return field.number >= 0 && field.number <= other.number &&
           other.number < (field.kind == TINE_FIELD_NUMBER ? 1e3 : 1e15);
}

static void measure_cell(tine_printer *printer, const tine_layout *layout, size_t row,
                         shown *column)
{
    tine_field field = tine_layout_field(layout, row, column->index, &printer->scratch);
    uint32_t indent = tine_layout_indent(layout, row, column->index);
    if (!indent && (field.kind == TINE_FIELD_EMPTY || is_within(field, column->largest)))
        return;
    size_t width = render(printer, field, column) + indent;
    column->largest = field;
    column->data_width = TINE_MAX(column->data_width, width);
    column->is_number |= field.kind > TINE_FIELD_TEXT || field.kind == TINE_FIELD_UNMEASURED;
}

typedef struct {
    const tine_layout *layout;
    shown_list columns[TINE_PART_LIMIT];
} survey;

static void measure_part(void *context, tine_part part)
{
    survey *all = context;
    const tine_layout *layout = all->layout;
    shown_list columns = {0};
    for (size_t i = 0; i < layout->columns.count; i++) {
        const tine_column *column = tine_layout_column(layout, i);
        TINE_PUSH(&columns, (shown){.index = i, .column = column, .title = column->title});
    }
    tine_printer printer = {0};                 // Only for its scratch.
    TINE_AUTO_VEC TINE_VEC(bool) is_seen = {0}; // By likeness.
    for (size_t row = part.first; row < part.end; row++) {
        tine_likeness likeness = tine_layout_likeness(layout, row);
        TINE_EXTEND(&is_seen, (size_t)likeness.id + 1);
        size_t end = is_seen.items[likeness.id] ? likeness.first_column : SIZE_MAX;
        is_seen.items[likeness.id] = likeness.id;
        for (size_t i = 0; i < columns.count && layout->columns.items[i] < end; i++)
            measure_cell(&printer, layout, row, &columns.items[i]);
    }
    TINE_RELEASE(&printer.scratch);
    TINE_RELEASE(&printer.escaped);
    all->columns[part.number] = columns;
}

static void measure(tine_printer *printer, const tine_layout *layout, shown_list *out)
{
    survey all = {.layout = layout};
    size_t parts = tine_row_parts(printer, layout);
    tine_parallel_run(layout->row_count, parts, measure_part, &all);
    *out = all.columns[0];
    for (shown_list *more = all.columns + 1; more < all.columns + parts; more++) {
        TINE_EACH (column, more) {
            shown *to = &out->items[column->index];
            to->data_width = TINE_MAX(to->data_width, column->data_width);
            to->is_number |= column->is_number;
        }
        TINE_RELEASE(more);
    }
    TINE_EACH (column, out) {
        size_t width = render(printer, TINE_TEXT(column->title), column);
        column->width = TINE_MAX(column->data_width, width);
    }
}

static size_t total_width(const shown_list *columns)
{
    size_t total = 0;
    TINE_EACH (column, columns)
        total += column->width + (total ? GAP : 0);
    return total;
}

// With all text as narrow as it can be and still be read.
static size_t least_width(const shown_list *columns)
{
    size_t total = total_width(columns);
    TINE_EACH (column, columns) {
        size_t least = column->column->flags & TINE_COLUMN_KEY ? NARROWEST_KEY : NARROWEST_TEXT;
        total -= column->is_number ? 0 : column->width - TINE_MIN(column->width, least);
    }
    return total;
}

static void drop(shown_list *columns, size_t index)
{
    columns->count--;
    memmove(columns->items + index, columns->items + index + 1,
            (columns->count - index) * sizeof *columns->items);
}

static void drop_expendable(shown_list *columns, unsigned flags, size_t width)
{
    for (size_t i = columns->count; i-- > 0 && total_width(columns) > width;)
        if ((columns->items[i].column->flags & flags) == flags)
            drop(columns, i);
}

static void shorten_titles(shown_list *columns)
{
    TINE_EACH (column, columns) {
        const char *colon = strrchr(column->title, ':');
        if (colon && column->column->flags & TINE_COLUMN_BRIEF) {
            column->title = colon + 1;
            column->width = TINE_MAX(column->data_width, strlen(column->title));
        }
    }
}

// Takes from the widest text each time, counting a key as half as wide as it is.
static void narrow(shown_list *columns, size_t width, size_t least_key, size_t least_text)
{
    for (size_t total = total_width(columns); total > width; total--) {
        shown *widest = NULL;
        size_t most = 0;
        TINE_EACH (column, columns) {
            bool is_key = column->column->flags & TINE_COLUMN_KEY;
            size_t weighed = column->width * (is_key ? 1 : 2);
            if (!column->is_number && column->width > (is_key ? least_key : least_text) &&
                weighed > most) {
                widest = column;
                most = weighed;
            }
        }
        if (!widest)
            return;
        widest->width--;
    }
}

static void fit(shown_list *columns, const tine_report_request *request)
{
    size_t width = request->width;
    TINE_EACH (column, columns)
        column->width = TINE_MIN(column->width, width ? width : WIDEST_PADDED);
    if (!width)
        return;
    if (total_width(columns) > width)
        shorten_titles(columns);
    if (!request->columns.count) {
        drop_expendable(columns, TINE_COLUMN_EXPENDABLE | TINE_COLUMN_SYMBOL, width);
        drop_expendable(columns, TINE_COLUMN_UNMEASURED, width);
        drop_expendable(columns, TINE_COLUMN_EXPENDABLE, width);
    }
    size_t before = columns->count, keys = 0;
    TINE_EACH (column, columns)
        keys += (column->column->flags & TINE_COLUMN_KEY) != 0;
    for (size_t i = before; i-- > 0 && least_width(columns) > width && columns->count > keys + 1;)
        if (!(columns->items[i].column->flags & TINE_COLUMN_KEY))
            drop(columns, i);
    narrow(columns, width, NARROWEST_KEY, NARROWEST_TEXT);
    narrow(columns, width, 1, 1);
    if (columns->count < before)
        tine_progress_notice(
            request->progress, "%zu more %s not fit: choose with -column, or add -report-width 0",
            before - columns->count, before - columns->count == 1 ? "column does" : "columns do");
}

// Returns the cells used.
static size_t put_indent(tine_printer *printer, uint32_t depth, size_t width, bool is_fitted)
{
    size_t most = width - TINE_MIN(width * 2 / 3, (size_t)ROOM_FOR_NAME);
    if (!is_fitted || depth <= most) {
        tine_printer_repeat(printer, ' ', depth);
        return depth;
    }
    char label[16];
    size_t size = (size_t)snprintf(label, sizeof label, "[%" PRIu32 "] ", depth);
    size = size <= most ? size : 0;
    tine_printer_repeat(printer, ' ', most - size);
    tine_buffer_append(&printer->text, label, size);
    return most;
}

static void put_field(tine_printer *printer, tine_field field, uint32_t depth, const shown *column,
                      bool is_fitted)
{
    tine_buffer *text = &printer->escaped;
    size_t used = depth ? put_indent(printer, depth, column->width, is_fitted) : 0;
    size_t width = render(printer, field, column);
    if (is_fitted && field.kind == TINE_FIELD_TEXT && used + width > column->width) {
        (column->column->flags & TINE_COLUMN_SYMBOL ? tine_shorten_symbol : tine_shorten_text)(
            text, column->width - used);
        width = tine_shorten_width(tine_buffer_bytes(text));
    }
    size_t padding = column->width - TINE_MIN(used + width, column->width);
    size_t start = printer->text.count + (column->is_number ? padding : 0);
    tine_printer_repeat(printer, ' ', text->count + padding + GAP);
    if (text->count)
        memcpy(printer->text.items + start, text->items, text->count);
}

static void put_cell(const tine_row_writer *writer, size_t row, size_t cell)
{
    const shown *column = (const shown *)writer->context + cell;
    const tine_layout *layout = writer->layout;
    put_field(writer->printer,
              tine_layout_field(layout, row, column->index, &writer->printer->scratch),
              tine_layout_indent(layout, row, column->index), column, layout->request->width);
}

// An empty row keeps one space: to gprof2dot that ends an entry, and an empty line does not.
static void end_row(tine_printer *printer, size_t start)
{
    while (printer->text.count > start + 1 && printer->text.items[printer->text.count - 1] == ' ')
        printer->text.count--;
    tine_printer_end_line(printer);
}

static void put_row(tine_row_writer *writer, size_t row)
{
    size_t start = writer->printer->text.count;
    tine_row_writer_put(writer, row);
    end_row(writer->printer, start);
}

void tine_plain_table(tine_printer *printer, const tine_layout *layout)
{
    TINE_AUTO_VEC shown_list columns = {0};
    measure(printer, layout, &columns);
    fit(&columns, layout->request);
    TINE_AUTO_FREE size_t *indexes = tine_alloc(columns.count, sizeof *indexes);
    size_t start = printer->text.count;
    TINE_EACH (column, &columns) {
        indexes[column - columns.items] = column->index;
        put_field(printer, TINE_TEXT(column->title), 0, column, layout->request->width);
    }
    end_row(printer, start);
    start = printer->text.count;
    TINE_EACH (column, &columns) {
        tine_printer_repeat(printer, '-', column->width);
        tine_printer_repeat(printer, ' ', GAP);
    }
    end_row(printer, start);
    TINE_AUTO_ROW_WRITER writer = {printer, layout,   columns.count,
                                   indexes, put_cell, .context = columns.items};
    tine_row_writer_run(&writer, put_row);
}

// How many bytes of `text` go on a line of `room` cells.
static size_t line_size(tine_bytes text, size_t room)
{
    size_t size = tine_shorten_prefix(text, room);
    for (size_t space = size; size < text.size && space > 0; space--)
        if (text.data[space] == ' ')
            return space;
    return size;
}

void tine_plain_paragraph(tine_printer *printer, const char *lead, const char *text)
{
    enum {
        HANGING = 4,
        LEAST_ROOM = 8
    };
    TINE_AUTO_FREE char *escaped = tine_text_escaped(text);
    size_t width = printer->job->request->width, hanging = 0;
    tine_bytes left = {(const uint8_t *)escaped, strlen(escaped)};
    do {
        size_t taken = strlen(lead) + hanging;
        size_t size =
            width ? line_size(left, TINE_MAX(width, taken + LEAST_ROOM) - taken) : left.size;
        tine_buffer_puts(&printer->text, lead);
        tine_printer_repeat(printer, ' ', hanging);
        tine_buffer_append(&printer->text, left.data, size);
        tine_printer_end_line(printer);
        size += size < left.size && left.data[size] == ' ';
        left = (tine_bytes){left.data + size, left.size - size};
        hanging = lead[strspn(lead, " ")] ? 0 : HANGING;
    } while (left.size);
}
