// Just enough of the types to qualify a function's name and list its parameters.
#include "binary/pdb/state.h"

enum {
    TYPES_STREAM = 2,
    IDS_STREAM = 4,
    FIRST_RECORD = 0x1000, // Lower numbers are built in.
    STEP_LIMIT = 512,      // Types in one list of parameters.
    TEXT_LIMIT = 4096,
    ALIAS_LIMIT = 4, // Types that stand for another, in a row.
    POINTER_64 = 6,  // The upper byte of a built-in type.
};

enum {
    LF_MODIFIER = 0x1001,
    LF_POINTER = 0x1002,
    LF_PROCEDURE = 0x1008,
    LF_MFUNCTION = 0x1009,
    LF_ARGLIST = 0x1201,
    LF_ARRAY = 0x1503,
    LF_CLASS = 0x1504,
    LF_STRUCTURE = 0x1505,
    LF_UNION = 0x1506,
    LF_ENUM = 0x1507,
    LF_INTERFACE = 0x1519,
    LF_FUNC_ID = 0x1601,
    LF_MFUNC_ID = 0x1602,
    LF_STRING_ID = 0x1605,
    LF_CLASS2 = 0x1608,
    LF_STRUCTURE2 = 0x1609,
};

static tine_pdb_record find_record(tine_pdb *pdb, uint32_t stream, uint32_t number)
{
    tine_pdb_types *table = stream == IDS_STREAM ? &pdb->ids : &pdb->types;
    tine_pdb_record record;
    if (!table->is_read) {
        table->is_read = true;
        tine_cursor header = tine_pdb_cursor_at(tine_msf_read(&pdb->msf, stream), 4);
        uint32_t header_size = tine_cursor_le32(&header);
        table->first = tine_cursor_le32(&header);
        tine_cursor_seek(&header, header_size);
        table->records = tine_pdb_take(&header, tine_cursor_left(&header));
        tine_cursor c = tine_cursor_over(table->records);
        for (size_t at = 0; tine_pdb_next_record(&c, &record); at = c.pos)
            TINE_PUSH(&table->offsets, (uint32_t)at);
    }
    if (number - table->first >= table->offsets.count)
        return (tine_pdb_record){.body = {.failed = true}};
    tine_cursor c = tine_pdb_cursor_at(table->records, table->offsets.items[number - table->first]);
    return tine_pdb_next_record(&c, &record) ? record : (tine_pdb_record){.body = {.failed = true}};
}

static uint64_t read_number(tine_cursor *c)
{
    static const uint8_t sizes[] = {1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8};
    uint16_t leaf = tine_cursor_le16(c);
    if (leaf < 0x8000 || leaf - 0x8000u >= TINE_COUNT(sizes))
        return leaf;
    tine_cursor bytes = tine_cursor_slice(c, sizes[leaf - 0x8000]);
    return tine_cursor_le(&bytes, TINE_MIN(bytes.size, 8));
}

// Moves to the size, which the name follows. False unless it is a class or a union.
static bool skip_to_size(tine_pdb_record *record)
{
    switch (record->kind) {
    case LF_CLASS:
    case LF_STRUCTURE:
    case LF_INTERFACE:
    case LF_UNION:
        return tine_cursor_take(&record->body, record->kind == LF_UNION ? 8 : 16);
    case LF_CLASS2:
    case LF_STRUCTURE2:
        tine_cursor_take(&record->body, 16);
        read_number(&record->body);
        return true;
    default:
        return false;
    }
}

// Empty unless it is a class, a union or an enumeration.
static const char *tag_of(tine_pdb_record record)
{
    if (record.kind == LF_ENUM)
        tine_cursor_take(&record.body, 12);
    else if (skip_to_size(&record))
        read_number(&record.body);
    else
        return "";
    return tine_cursor_text(&record.body);
}

static uint32_t built_in_size(uint32_t type)
{
    // clang-format off
    static const uint8_t sizes[0x80] = {
        [0x08] = 4, [0x10] = 1, 2, 4, 8, 16, [0x20] = 1, 2, 4, 8, 16, [0x30] = 1, 2, 4, 8,
        [0x40] = 4, 8, [0x68] = 1, 1, [0x70] = 1, 2, 2, 2, 4, 4, 8, 8, 16, 16, 2, 4, 1};
    // clang-format on
    if (type >> 8)
        return type >> 8 == POINTER_64 ? 8 : 4;
    return type < TINE_COUNT(sizes) ? sizes[type] : 0;
}

uint32_t tine_pdb_type_size(tine_pdb *pdb, uint32_t type)
{
    for (size_t i = 0; type >= FIRST_RECORD && i < ALIAS_LIMIT; i++) {
        tine_pdb_record record = find_record(pdb, TYPES_STREAM, type);
        tine_cursor *c = &record.body;
        if (record.kind == LF_POINTER)
            return (uint32_t)(tine_cursor_le64(c) >> 45 & 0x3f);
        if (record.kind == LF_ARRAY ? tine_cursor_take(c, 8) != NULL : skip_to_size(&record))
            return (uint32_t)read_number(c);
        if (record.kind != LF_MODIFIER && record.kind != LF_ENUM)
            return 0;
        tine_cursor_take(c, record.kind == LF_ENUM ? 4 : 0);
        type = tine_cursor_le32(c);
    }
    return type < FIRST_RECORD ? built_in_size(type) : 0;
}

static const char *built_in(uint32_t type)
{
    static const char *const names[0x80] = {
        [0x03] = "void",
        [0x08] = "HRESULT",
        [0x10] = "signed char",
        [0x11] = "short",
        [0x12] = "long",
        [0x13] = "__int64",
        [0x14] = "__int128",
        [0x20] = "unsigned char",
        [0x21] = "unsigned short",
        [0x22] = "unsigned long",
        [0x23] = "unsigned __int64",
        [0x24] = "unsigned __int128",
        [0x30] = "bool",
        [0x40] = "float",
        [0x41] = "double",
        [0x42] = "long double",
        [0x68] = "__int8",
        [0x69] = "unsigned __int8",
        [0x70] = "char",
        [0x71] = "wchar_t",
        [0x72] = "short",
        [0x73] = "unsigned short",
        [0x74] = "int",
        [0x75] = "unsigned int",
        [0x76] = "__int64",
        [0x77] = "unsigned __int64",
        [0x78] = "__int128",
        [0x79] = "unsigned __int128",
        [0x7a] = "char16_t",
        [0x7b] = "char32_t",
        [0x7c] = "char8_t",
    };
    const char *name = (type & 0xff) < TINE_COUNT(names) ? names[type & 0xff] : NULL;
    return name ? name : "?";
}

typedef struct {
    tine_pdb *pdb;
    tine_buffer *to;
    size_t steps;
} printer;

// Types refer to each other, so their text can double with each record.
static bool may_go_on(printer *p)
{
    return p->steps++ < STEP_LIMIT && p->to->count < TEXT_LIMIT;
}

static void put_type(printer *p, uint32_t type);

// `function` has been read up to its return type.
static void put_parameters(printer *p, tine_pdb_record function)
{
    uint32_t self = 0;
    if (function.kind == LF_MFUNCTION)
        self = (uint32_t)(tine_cursor_le64(&function.body) >> 32);
    tine_cursor_le32(&function.body);
    tine_pdb_record list = find_record(p->pdb, TYPES_STREAM, tine_cursor_le32(&function.body));
    uint32_t count = list.kind == LF_ARGLIST ? tine_cursor_le32(&list.body) : 0;
    tine_buffer_puts(p->to, "(");
    for (uint32_t i = 0; i < count && may_go_on(p); i++) {
        tine_buffer_puts(p->to, i ? ", " : "");
        put_type(p, tine_cursor_le32(&list.body));
    }
    tine_buffer_puts(p->to, ")");
    tine_pdb_record pointer = find_record(p->pdb, TYPES_STREAM, self);
    tine_pdb_record object = find_record(p->pdb, TYPES_STREAM, tine_cursor_le32(&pointer.body));
    if (object.kind == LF_MODIFIER && (tine_cursor_le(&object.body, 6) >> 32 & 1))
        tine_buffer_puts(p->to, " const");
}

static bool is_function(tine_pdb_record record)
{
    return record.kind == LF_PROCEDURE || record.kind == LF_MFUNCTION;
}

static void put_pointer(printer *p, uint32_t target, tine_cursor *c)
{
    static const char *const signs[8] = {"*", "&", "::*", "::*", "&&", "*", "*", "*"};
    uint32_t attributes = tine_cursor_le32(c);
    const char *sign = signs[attributes >> 5 & 7];
    const char *owner =
        *sign == ':' ? tag_of(find_record(p->pdb, TYPES_STREAM, tine_cursor_le32(c))) : "";
    tine_pdb_record record = find_record(p->pdb, TYPES_STREAM, target);
    bool needs_brackets = is_function(record) || record.kind == LF_ARRAY;
    put_type(p, needs_brackets ? tine_cursor_le32(&record.body) : target);
    tine_buffer_printf(p->to, needs_brackets ? " (%s%s%s)" : " %s%s%s", owner, sign,
                       attributes & 0x400 ? " const" : "");
    if (is_function(record))
        put_parameters(p, record);
    else if (needs_brackets)
        tine_buffer_puts(p->to, "[]");
}

static void put_type(printer *p, uint32_t type)
{
    if (!type || !may_go_on(p)) {
        tine_buffer_puts(p->to, "...");
        return;
    }
    if (type < FIRST_RECORD) {
        tine_buffer_printf(p->to, "%s%s", type == 0x103 ? "std::nullptr_t" : built_in(type),
                           type >> 8 && type != 0x103 ? " *" : "");
        return;
    }
    tine_pdb_record record = find_record(p->pdb, TYPES_STREAM, type);
    const char *tag = tag_of(record);
    uint32_t inner = tine_cursor_le32(&record.body);
    if (record.kind == LF_POINTER) {
        put_pointer(p, inner, &record.body);
    } else if (record.kind == LF_MODIFIER) {
        uint16_t flags = tine_cursor_le16(&record.body);
        put_type(p, inner);
        tine_buffer_printf(p->to, "%s%s", flags & 1 ? " const" : "", flags & 2 ? " volatile" : "");
    } else if (record.kind == LF_ARRAY) {
        put_type(p, inner);
        tine_buffer_puts(p->to, "[]");
    } else {
        tine_buffer_puts(p->to, *tag ? tag : "?");
    }
}

uint32_t tine_pdb_put_id(tine_pdb *pdb, uint32_t id, tine_buffer *to)
{
    tine_pdb_record record = find_record(pdb, IDS_STREAM, id);
    if (record.kind != LF_FUNC_ID && record.kind != LF_MFUNC_ID)
        return 0;
    uint32_t scope = tine_cursor_le32(&record.body), type = tine_cursor_le32(&record.body);
    const char *outer = "";
    if (record.kind == LF_MFUNC_ID) {
        outer = tag_of(find_record(pdb, TYPES_STREAM, scope));
    } else {
        tine_pdb_record text = find_record(pdb, IDS_STREAM, scope);
        tine_cursor_le32(&text.body);
        outer = text.kind == LF_STRING_ID ? tine_cursor_text(&text.body) : "";
    }
    tine_buffer_printf(to, "%s%s%s", outer, *outer ? "::" : "", tine_cursor_text(&record.body));
    return type;
}

tine_pdb_function *tine_pdb_new_function(tine_pdb *pdb, const char *name, uint32_t type,
                                         const char *file, uint32_t line)
{
    tine_pdb_function *function = tine_arena_alloc(&pdb->arena, 1, sizeof *function);
    name = tine_pdb_keep(pdb, name);
    *function = (tine_pdb_function){name, name, file, .line = line};
    tine_pdb_record record = type ? find_record(pdb, TYPES_STREAM, type) : (tine_pdb_record){0};
    if (*name && is_function(record)) {
        TINE_AUTO_BUFFER full = {0};
        tine_buffer_puts(&full, name);
        tine_cursor_le32(&record.body);
        put_parameters(&(printer){pdb, .to = &full}, record);
        function->full_name = tine_pdb_keep(pdb, tine_buffer_string(&full));
    }
    return function;
}
