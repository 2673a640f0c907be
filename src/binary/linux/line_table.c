#include "binary/linux/line_table.h"

#include "base/os/file.h"
#include "binary/sources.h"

#include <dwarf.h>

typedef struct {
    tine_cursor c;
    size_t offset_size;
    const tine_line_texts *texts;
} header_reader;

static const char *text_in(header_reader *r, tine_bytes section)
{
    tine_cursor text = tine_cursor_over(section);
    tine_cursor_seek(&text, tine_cursor_le(&r->c, r->offset_size));
    return tine_cursor_text(&text);
}

typedef struct {
    const char *text;
    uint64_t number;
} field;

static field read_field(header_reader *r, uint64_t form)
{
    switch (form) {
    case DW_FORM_string:
        return (field){tine_cursor_text(&r->c), 0};
    case DW_FORM_line_strp:
        return (field){text_in(r, r->texts->line_strings), 0};
    case DW_FORM_strp:
        return (field){text_in(r, r->texts->strings), 0};
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return (field){text_in(r, r->texts->shared_strings), 0};
    case DW_FORM_udata:
        return (field){"", tine_cursor_varint(&r->c)};
    case DW_FORM_data1:
        return (field){"", tine_cursor_u8(&r->c)};
    case DW_FORM_data2:
        return (field){"", tine_cursor_le16(&r->c)};
    case DW_FORM_data4:
        return (field){"", tine_cursor_le32(&r->c)};
    case DW_FORM_data8:
        return (field){"", tine_cursor_le64(&r->c)};
    case DW_FORM_data16:
        tine_cursor_take(&r->c, 16);
        break;
    case DW_FORM_block:
        tine_cursor_blob(&r->c);
        break;
    default:
        r->c.failed = true;
    }
    return (field){"", 0};
}

// Version 5 describes the fields of its folders, and then those of its files, before it lists them.
static void read_described_list(header_reader *r, tine_line_table *table, bool are_files)
{
    uint64_t kinds[UINT8_MAX], forms[UINT8_MAX];
    size_t fields = tine_cursor_u8(&r->c);
    for (size_t i = 0; i < fields; i++) {
        kinds[i] = tine_cursor_varint(&r->c);
        forms[i] = tine_cursor_varint(&r->c);
    }
    for (size_t left = tine_cursor_count(&r->c); left && !r->c.failed; left--) {
        tine_line_file file = {.name = ""};
        for (size_t i = 0; i < fields; i++) {
            field value = read_field(r, forms[i]);
            file.name = kinds[i] == DW_LNCT_path ? value.text : file.name;
            file.folder = kinds[i] == DW_LNCT_directory_index ? value.number : file.folder;
        }
        if (are_files)
            TINE_PUSH(&table->files, file);
        else
            TINE_PUSH(&table->folders, file.name);
    }
}

static void read_old_file(tine_cursor *c, tine_line_table *table, const char *name)
{
    TINE_PUSH(&table->files, (tine_line_file){.name = name, .folder = tine_cursor_varint(c)});
    tine_cursor_varint(c); // Its time and size.
    tine_cursor_varint(c);
}

// Before version 5, both lists count from 1.
static void read_old_lists(tine_cursor *c, tine_line_table *table, const char *folder)
{
    TINE_PUSH(&table->folders, folder ? folder : "");
    for (const char *name; *(name = tine_cursor_text(c));)
        TINE_PUSH(&table->folders, name);
    TINE_PUSH(&table->files, (tine_line_file){.name = ""});
    for (const char *name; *(name = tine_cursor_text(c));)
        read_old_file(c, table, name);
}

void tine_line_table_read(tine_line_table *table, tine_bytes bytes, const tine_line_texts *texts,
                          const char *folder)
{
    tine_cursor all = tine_cursor_over(bytes);
    uint64_t size = tine_cursor_le32(&all);
    header_reader r = {.offset_size = size == UINT32_MAX ? 8 : 4, .texts = texts};
    tine_cursor unit = tine_cursor_slice(&all, size == UINT32_MAX ? tine_cursor_le64(&all) : size);
    unsigned version = tine_cursor_le16(&unit);
    tine_cursor_take(&unit, version >= 5 ? 2 : 0); // The sizes of an address and of a segment.
    r.c = tine_cursor_slice(&unit, tine_cursor_le(&unit, r.offset_size));
    table->instruction_size = tine_cursor_u8(&r.c);
    tine_cursor_take(&r.c, version >= 4 ? 2 : 1); // Operations in an instruction, and is_stmt.
    table->line_base = (int8_t)tine_cursor_u8(&r.c);
    table->line_range = tine_cursor_u8(&r.c);
    r.c.failed |= version < 2 || version > 5 || !table->line_range;
    tine_cursor counts = tine_cursor_slice(&r.c, (uint8_t)(tine_cursor_u8(&r.c) - 1));
    table->operand_counts = (tine_bytes){counts.data, counts.size};
    if (version >= 5) {
        read_described_list(&r, table, false);
        read_described_list(&r, table, true);
    } else {
        read_old_lists(&r.c, table, folder);
    }
    table->is_damaged = r.c.failed;
    if (!r.c.failed)
        table->program = unit;
}

void tine_line_table_release(tine_line_table *table)
{
    TINE_RELEASE(&table->folders);
    TINE_RELEASE(&table->files);
    TINE_RELEASE(&table->rows);
    TINE_RELEASE(&table->sequences);
}

typedef struct {
    tine_line_table *table;
    tine_line_row row;
    size_t first; // The sequence's first row.
    uint64_t lowest;
} machine;

// Of several rows at one address, the last describes the instruction.
static void add_row(machine *m)
{
    tine_line_table *table = m->table;
    if (table->rows.count > m->first &&
        table->rows.items[table->rows.count - 1].address == m->row.address)
        table->rows.count--;
    TINE_PUSH(&table->rows, m->row);
}

static void end_sequence(machine *m)
{
    tine_line_table *table = m->table;
    size_t count = table->rows.count - m->first;
    uint64_t start = count ? table->rows.items[m->first].address : 0;
    if (count && start >= m->lowest && table->rows.count <= UINT32_MAX)
        tine_spans_add(&table->sequences, start, m->row.address, (uint64_t)m->first << 32 | count);
    else
        table->rows.count = m->first;
    m->first = table->rows.count;
    m->row = (tine_line_row){.file = 1, .line = 1};
}

static void run_extended(machine *m, tine_cursor *c)
{
    tine_cursor operation = tine_cursor_slice(c, tine_cursor_varint(c));
    uint8_t code = tine_cursor_u8(&operation);
    if (code == DW_LNE_end_sequence)
        end_sequence(m);
    else if (code == DW_LNE_set_address)
        m->row.address = tine_cursor_le(&operation, TINE_MIN(tine_cursor_left(&operation), 8));
    else if (code == DW_LNE_define_file)
        read_old_file(&operation, m->table, tine_cursor_text(&operation));
}

static void run_standard(machine *m, tine_cursor *c, uint8_t code)
{
    const tine_line_table *table = m->table;
    switch (code) {
    case DW_LNS_copy:
        add_row(m);
        break;
    case DW_LNS_advance_pc:
        m->row.address += tine_cursor_varint(c) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        m->row.line += (uint32_t)tine_cursor_sleb(c);
        break;
    case DW_LNS_set_file:
        m->row.file = (uint32_t)tine_cursor_varint(c);
        break;
    case DW_LNS_const_add_pc:
        m->row.address +=
            (254 - table->operand_counts.size) / table->line_range * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        m->row.address += tine_cursor_le16(c);
        break;
    default:
        for (size_t left = table->operand_counts.data[code - 1]; left && !c->failed; left--)
            tine_cursor_varint(c);
    }
}

static void run_program(tine_line_table *table, uint64_t lowest)
{
    machine m = {table, {.file = 1, .line = 1}, .lowest = lowest};
    tine_cursor c = table->program;
    while (tine_cursor_left(&c)) {
        uint8_t code = tine_cursor_u8(&c);
        if (code > table->operand_counts.size) { // One byte moves both the address and the line.
            unsigned both = code - (unsigned)table->operand_counts.size - 1;
            m.row.address += both / table->line_range * table->instruction_size;
            m.row.line += (uint32_t)(table->line_base + (int)(both % table->line_range));
            add_row(&m);
        } else if (code) {
            run_standard(&m, &c, code);
        } else {
            run_extended(&m, &c);
        }
    }
    table->is_damaged |= c.failed;
    table->program = (tine_cursor){0};
    tine_spans_index(&table->sequences);
}

const tine_line_row *tine_line_table_find(tine_line_table *table, uint64_t address, uint64_t lowest)
{
    if (tine_cursor_left(&table->program))
        run_program(table, lowest);
    const tine_span *sequence = tine_spans_find(&table->sequences, address);
    if (!sequence)
        return NULL;
    size_t low = sequence->value >> 32, high = low + (uint32_t)sequence->value;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (table->rows.items[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    return &table->rows.items[low];
}

char *tine_line_table_path(const tine_line_table *table, const tine_line_file *file)
{
    if (!*file->name || file->folder >= table->folders.count)
        return tine_source_path(NULL, file->name);
    const char *folder = table->folders.items[file->folder];
    bool is_whole = !file->folder || *folder == '/';
    TINE_AUTO_FREE char *whole = tine_path_join(is_whole ? "" : table->folders.items[0], folder);
    return tine_source_path(whole, file->name);
}
