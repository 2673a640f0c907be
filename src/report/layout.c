#include "report/layout.h"

#include "base/suggest.h"

#include <ctype.h>

// Appends the names in a list such as "CPU Time,Module", without the spaces around them.
static void split_names(const char *list, tine_text_list *to)
{
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        size_t size = strcspn(at, ","), kept = size;
        while (kept && at[kept - 1] == ' ')
            kept--;
        TINE_PUSH(to, tine_copy_bytes(at, kept));
        if (!*(at += size))
            return;
    }
}

// Letter case does not matter, and "source-line" is "Source Line".
static char *fold(const char *text, const char *suffix)
{
    char *folded = tine_format("%s%s", text, suffix);
    for (char *at = folded; *at; at++)
        *at = *at == '-' ? ' ' : (char)tolower((unsigned char)*at);
    return folded;
}

enum match {
    NO_MATCH,
    PART,
    WHOLE
};

static enum match match(const tine_column *column, const char *name)
{
    TINE_AUTO_FREE char *typed = fold(name, "");
    TINE_AUTO_FREE char *title = fold(column->title, "");
    TINE_AUTO_FREE char *full =
        fold(column->title, column->flags & TINE_COLUMN_SELF ? ":Self" : "");
    if (strcmp(typed, title) == 0 || strcmp(typed, full) == 0)
        return WHOLE;
    return *typed && strstr(full, typed) ? PART : NO_MATCH;
}

bool tine_sheet_is_asked_for(const tine_report_request *request, const char *title)
{
    TINE_AUTO_TEXT_LIST names = {0};
    TINE_EACH (list, &request->columns)
        split_names(*list, &names);
    TINE_EACH (sort, &request->sorts)
        split_names(sort->columns, &names);
    TINE_EACH (name, &names)
        if (match(&(tine_column){title, 0}, *name) == WHOLE || strcmp(*name, "?") == 0)
            return true;
    return false;
}

static tine_error *unknown_column(const tine_sheet *sheet, const char *name)
{
    TINE_AUTO_VEC tine_choices titles = {0};
    TINE_EACH (column, &sheet->columns)
        TINE_PUSH(&titles, column->title);
    return tine_suggest("column", name, &titles);
}

static bool is_usual(const tine_column *column, const tine_report_request *request)
{
    bool is_read = request->format == TINE_FORMAT_TEXT || request->format == TINE_FORMAT_HTML;
    if (column->flags & TINE_COLUMN_UNMEASURED)
        return !is_read || request->is_vtune;
    if (request->format == TINE_FORMAT_JSON)
        return true;
    if (column->flags & TINE_COLUMN_FOR_TEXT)
        return is_read && !request->is_vtune;
    return !(column->flags & TINE_COLUMN_OPTIONAL);
}

// A part of a title brings in an unusual column only if it is part of no usual one.
static bool mark_matches(const tine_layout *layout, const char *name, bool *is_shown)
{
    const tine_sheet *sheet = layout->sheet;
    bool is_found = false;
    for (int takes_any = 0; takes_any < 2 && !is_found; takes_any++) {
        for (size_t i = 0; i < sheet->columns.count; i++) {
            const tine_column *column = &sheet->columns.items[i];
            bool is_extra = column->flags & (TINE_COLUMN_OPTIONAL | TINE_COLUMN_FOR_TEXT) ||
                            !is_usual(column, layout->request);
            if (match(column, name) >= (is_extra && !takes_any ? WHOLE : PART))
                is_shown[i] = is_found = true;
        }
    }
    return is_found;
}

static tine_error *choose_columns(tine_layout *layout, bool *is_shown)
{
    const tine_sheet *sheet = layout->sheet;
    TINE_AUTO_TEXT_LIST names = {0};
    TINE_EACH (list, &layout->request->columns)
        split_names(*list, &names);
    TINE_EACH (name, &names)
        if (!mark_matches(layout, *name, is_shown))
            return unknown_column(sheet, *name);
    for (size_t i = 0; i < sheet->columns.count; i++) {
        const tine_column *column = &sheet->columns.items[i];
        if (is_shown[i] || column->flags & TINE_COLUMN_KEY ||
            (!names.count && is_usual(column, layout->request)))
            TINE_PUSH(&layout->columns, i);
    }
    return NULL;
}

typedef struct {
    size_t column;
    bool is_descending;
} criterion;
typedef TINE_VEC(criterion) criteria;

static tine_error *read_sorts(const tine_layout *layout, criteria *to)
{
    const tine_sheet *sheet = layout->sheet;
    TINE_EACH (sort, &layout->request->sorts) {
        TINE_AUTO_TEXT_LIST names = {0};
        split_names(sort->columns, &names);
        TINE_EACH (name, &names) {
            enum match best = NO_MATCH;
            criterion found = {.is_descending = sort->is_descending};
            for (size_t i = 0; i < sheet->columns.count; i++) {
                enum match quality = match(&sheet->columns.items[i], *name);
                found.column = quality > best ? i : found.column;
                best = TINE_MAX(best, quality);
            }
            if (best == NO_MATCH)
                return unknown_column(sheet, *name);
            TINE_PUSH(to, found);
        }
    }
    return NULL;
}

typedef struct {
    const criteria *by;
    const tine_field *fields; // One for each criterion.
    uint32_t row, parent;     // `parent` is one above its row, or 0.
} sortable;

static int compare_fields(tine_field a, tine_field b)
{
    if (a.kind == TINE_FIELD_TEXT)
        return strcmp(a.text, b.text);
    if (a.kind >= TINE_FIELD_COUNT && a.kind <= TINE_FIELD_ADDRESS)
        return TINE_ORDER(a.count, b.count);
    return a.kind > TINE_FIELD_ADDRESS ? TINE_ORDER(a.number, b.number) : 0;
}

// In either direction numbers come first, then text, then what is empty.
static int compare_rows(const void *left, const void *right)
{
    const sortable *a = left, *b = right;
    if (a->parent != b->parent)
        return TINE_ORDER(a->parent, b->parent);
    for (size_t i = 0; i < a->by->count; i++) {
        if (a->fields[i].kind != b->fields[i].kind)
            return TINE_ORDER(b->fields[i].kind, a->fields[i].kind);
        int order = compare_fields(a->fields[i], b->fields[i]);
        if (order)
            return a->by->items[i].is_descending ? -order : order;
    }
    return TINE_ORDER(a->row, b->row);
}

static sortable *gather(const tine_sheet *sheet, const criteria *by, tine_arena *arena)
{
    sortable *items = tine_arena_alloc(arena, sheet->row_count, sizeof *items);
    TINE_AUTO_BUFFER scratch = {0};
    TINE_AUTO_VEC TINE_VEC(uint32_t) above = {0};
    for (uint32_t row = 0; row < sheet->row_count; row++) {
        tine_field *fields = tine_arena_alloc(arena, by->count, sizeof *fields);
        for (size_t i = 0; i < by->count; i++) {
            fields[i] = tine_sheet_field(sheet, row, by->items[i].column, &scratch);
            if (fields[i].kind == TINE_FIELD_TEXT)
                fields[i].text = tine_arena_copy(arena, fields[i].text);
        }
        size_t depth = sheet->depth ? sheet->depth(sheet, row) : 0;
        above.count = TINE_MIN(above.count, depth);
        items[row] = (sortable){by, fields, row, above.count ? above.items[above.count - 1] : 0};
        TINE_PUSH(&above, row + 1);
    }
    return items;
}

// Orders siblings, and keeps each row's descendants after it.
static void sort_rows(tine_layout *layout, const criteria *by)
{
    size_t count = layout->sheet->row_count;
    TINE_AUTO_ARENA arena = {0};
    sortable *items = gather(layout->sheet, by, &arena);
    uint32_t *below = tine_arena_alloc(&arena, count + 1, sizeof *below);
    for (size_t row = count; row-- > 0;)
        below[items[row].parent] += below[row + 1] + 1;
    qsort(items, count, sizeof *items, compare_rows);

    uint32_t *next = tine_arena_alloc(&arena, count + 1, sizeof *next); // For the next child.
    layout->rows = tine_alloc(count, sizeof *layout->rows);
    for (size_t i = 0; i < count; i++) {
        uint32_t place = next[items[i].parent];
        layout->rows[place] = items[i].row;
        next[items[i].parent] += below[items[i].row + 1] + 1;
        next[items[i].row + 1] = place + 1;
    }
}

static void limit_rows(tine_layout *layout)
{
    uint64_t limit = layout->request->limit, counted = 0;
    for (size_t row = 0; limit && row < layout->row_count; row++) {
        counted += !layout->sheet->limits_top_rows || !tine_layout_depth(layout, row);
        if (counted > limit)
            layout->row_count = row;
    }
}

tine_error *tine_layout_make(const tine_sheet *sheet, const tine_report_request *request,
                             tine_layout *layout)
{
    *layout = (tine_layout){.sheet = sheet, .request = request, .row_count = sheet->row_count};
    TINE_AUTO_VEC criteria by = {0};
    TINE_AUTO_FREE bool *is_shown = tine_alloc(sheet->columns.count, sizeof *is_shown);
    tine_error *err = read_sorts(layout, &by);
    if (err)
        return err;
    // Rows in the order of a column that nobody can see would look shuffled.
    if (request->format == TINE_FORMAT_TEXT && !request->columns.count)
        TINE_EACH (each, &by)
            is_shown[each->column] = true;
    if ((err = choose_columns(layout, is_shown)))
        return err;
    if (by.count && sheet->row_count)
        sort_rows(layout, &by);
    limit_rows(layout);
    return NULL;
}

void tine_layout_release(tine_layout *layout)
{
    TINE_RELEASE(&layout->columns);
    free(layout->rows);
}
