#include "binary/demangle_msvc.h"

#include "base/buffer.h"

#include <inttypes.h>

// Back references let the text double with every few bytes of a symbol.
enum {
    TEXT_LIMIT = 1 << 20, // Of all the pieces made on the way.
    DEPTH_LIMIT = 128,
    REFERENCES = 10,
};

// A declarator goes between the two: "void (" and ")(int)".
typedef struct {
    const char *left, *right;
    bool needs_brackets; // It is a function or an array.
} type;

// What the digits 0 to 9 refer back to. Each template starts afresh.
typedef struct {
    const char *names[REFERENCES], *parameters[REFERENCES];
    size_t name_count, parameter_count;
} references;

typedef struct {
    const char *at;
    bool failed;
    size_t depth, spent;
    references known;
    tine_arena arena;
} parser;

typedef struct {
    const char *name, *full_name;
} names;

// They are named for their class, or for what they return, which are read later.
static const char constructor[] = "", destructor[] = "~", conversion[] = "operator";

static const char *fail(parser *p)
{
    p->failed = true;
    p->at = "";
    return "";
}

TINE_PRINTF(2, 3) static const char *text(parser *p, const char *format, ...)
{
    if (p->failed)
        return "";
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *made = tine_vformat(format, args);
    va_end(args);
    p->spent += strlen(made) + 1;
    return p->spent > TEXT_LIMIT ? fail(p) : tine_arena_copy(&p->arena, made);
}

static char next(parser *p)
{
    return *(*p->at ? p->at++ : fail(p));
}

static bool take(parser *p, const char *prefix)
{
    size_t size = strlen(prefix);
    bool is_there = strncmp(p->at, prefix, size) == 0;
    p->at += is_there ? size : 0;
    return is_there;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool enter(parser *p)
{
    if (++p->depth > DEPTH_LIMIT)
        fail(p);
    return !p->failed;
}

// A digit is 1 to 10. Otherwise the letters A to P are hexadecimal digits, up to an @.
static const char *read_number(parser *p)
{
    const char *sign = take(p, "?") ? "-" : "";
    uint64_t value = 0;
    if (is_digit(*p->at))
        return text(p, "%s%d", sign, next(p) - '0' + 1);
    while (*p->at >= 'A' && *p->at <= 'P')
        value = value << 4 | (uint64_t)(next(p) - 'A');
    return take(p, "@") ? text(p, "%s%" PRIu64, sign, value) : fail(p);
}

static const char *remember(parser *p, const char *name)
{
    for (size_t i = 0; i < p->known.name_count; i++)
        if (strcmp(p->known.names[i], name) == 0)
            return name;
    if (p->known.name_count < REFERENCES)
        p->known.names[p->known.name_count++] = name;
    return name;
}

static const char *read_word(parser *p)
{
    size_t size = strcspn(p->at, "@");
    if (!size || !p->at[size])
        return fail(p);
    p->at += size + 1;
    return text(p, "%.*s", (int)size, p->at - size - 1);
}

static type read_type(parser *p);
static names read_symbol(parser *p);
static const char *read_qualified(parser *p, const char *inner);

static const char *whole(parser *p, type t)
{
    return text(p, "%s%s", t.left, t.right);
}

static const char *read_operator(parser *p)
{
    // clang-format off
    static const char *const plain[36] = {
        constructor, destructor, " new", " delete", "=", ">>", "<<", "!", "==", "!=", "[]",
        conversion, "->", "*", "++", "--", "-", "+", "&", "->*", "/", "%", "<", "<=", ">", ">=",
        ",", "()", "~", "^", "|", "&&", "||", "*=", "+=", "-="};
    static const char *const second[36] = {
        "/=", "%=", ">>=", "<<=", "&=", "|=", "^=", "`vftable'", "`vbtable'", "`vcall'", "`typeof'",
        "`local static guard'", NULL, "`vbase destructor'", "`vector deleting destructor'",
        "`default constructor closure'", "`scalar deleting destructor'",
        "`vector constructor iterator'", "`vector destructor iterator'",
        "`vector vbase constructor iterator'", "`virtual displacement map'",
        "`eh vector constructor iterator'", "`eh vector destructor iterator'",
        "`eh vector vbase constructor iterator'", "`copy constructor closure'", NULL, NULL, NULL,
        "`local vftable'", "`local vftable constructor closure'", " new[]", " delete[]"};
    static const char *const third[36] = {
        [16] = "`vector copy constructor iterator'", [21] = " co_await", [22] = "<=>"};
    // clang-format on
    if (take(p, "__K"))
        return text(p, "operator \"\"%s", read_word(p));
    const char *const *table = take(p, "__") ? third : take(p, "_") ? second : plain;
    char code = next(p);
    const char *name = is_digit(code)               ? table[code - '0']
                       : code >= 'A' && code <= 'Z' ? table[code - 'A' + 10]
                                                    : NULL;
    if (!name)
        return fail(p);
    bool is_special = name == constructor || name == destructor || name == conversion;
    return is_special || *name == '`' ? name : text(p, "operator%s", name);
}

static const char *read_argument(parser *p)
{
    if (take(p, "$$V") || take(p, "$$Z") || take(p, "$$$V") || take(p, "$S"))
        return "";
    bool is_value = take(p, "$M");
    if (is_value) // The type of an `auto` parameter, and then its value without the $.
        read_type(p);
    else if (*p->at == '$' && p->at[1] != '$')
        is_value = take(p, "$");
    if (!is_value)
        return whole(p, read_type(p));
    char kind = next(p);
    if (kind == '0')
        return read_number(p);
    if (!kind || !strchr("1EHIJ", kind))
        return fail(p);
    const char *name = read_symbol(p).name;
    for (int offsets = kind >= 'H' ? kind - 'G' : 0; offsets; offsets--)
        read_number(p);
    return text(p, "%s%s", kind == 'E' ? "" : "&", name);
}

// Gives the arguments in their brackets, and sets *name.
static const char *read_template(parser *p, const char **name)
{
    references outer = p->known;
    p->known = (references){0};
    *name = take(p, "?") ? read_operator(p) : remember(p, read_word(p));
    TINE_AUTO_BUFFER list = {0};
    enter(p);
    while (!p->failed && !take(p, "@")) {
        const char *argument = read_argument(p);
        tine_buffer_printf(&list, "%s%s", list.count && *argument ? "," : "", argument);
    }
    p->depth--;
    p->known = outer;
    bool is_nested = list.count && list.items[list.count - 1] == '>';
    return text(p, "<%s%s>", tine_buffer_string(&list), is_nested ? " " : "");
}

static const char *read_scope(parser *p)
{
    if (is_digit(*p->at)) {
        size_t index = (size_t)(next(p) - '0');
        const char *name = index < p->known.name_count ? p->known.names[index] : fail(p);
        return *name == '?' ? "`anonymous namespace'" : name;
    }
    if (take(p, "?$")) {
        const char *name, *arguments = read_template(p, &name);
        return remember(p, text(p, "%s%s", name, arguments));
    }
    if (strncmp(p->at, "?A0x", 4) == 0 || strncmp(p->at, "?A@", 3) == 0) {
        remember(p, read_word(p));
        return "`anonymous namespace'";
    }
    if (take(p, "?")) { // A block in a function.
        const char *number = read_number(p);
        const char *function = take(p, "?") ? read_symbol(p).name : fail(p);
        return text(p, "`%s'::`%s'", function, number);
    }
    return remember(p, read_word(p));
}

// Scopes follow a name from the innermost out.
static const char *read_qualified(parser *p, const char *inner)
{
    while (!p->failed && !take(p, "@"))
        inner = text(p, "%s::%s", read_scope(p), inner);
    return inner;
}

static const char *read_class(parser *p)
{
    return read_qualified(p, read_scope(p));
}

static const char *qualifiers(unsigned bits)
{
    static const char *const words[] = {"", " const", " volatile", " const volatile"};
    return words[bits & 3];
}

// __ptr64, __unaligned and __restrict are left out.
static void skip_pointer_marks(parser *p)
{
    p->at += strspn(p->at, "EFI");
}

static const char *read_parameters(parser *p)
{
    if (take(p, "X"))
        return "";
    TINE_AUTO_BUFFER list = {0};
    while (!p->failed && !take(p, "@")) {
        const char *start = p->at, *parameter = "...";
        bool is_last = take(p, "Z");
        if (!is_last && is_digit(*p->at)) {
            size_t index = (size_t)(next(p) - '0');
            parameter = text(
                p, "%s", index < p->known.parameter_count ? p->known.parameters[index] : fail(p));
        } else if (!is_last) {
            parameter = whole(p, read_type(p));
            if (!p->failed && p->at - start > 1 && p->known.parameter_count < REFERENCES)
                p->known.parameters[p->known.parameter_count++] = parameter;
        }
        tine_buffer_printf(&list, "%s%s", list.count ? ", " : "", parameter);
        if (is_last)
            break;
    }
    return text(p, "%s", tine_buffer_string(&list));
}

// Its left is what it returns.
static type read_function(parser *p, bool has_this, const char **parameters)
{
    const char *after = "";
    if (has_this) {
        skip_pointer_marks(p);
        const char *reference = take(p, "G") ? " &" : take(p, "H") ? " &&" : "";
        after = text(p, "%s%s", qualifiers((unsigned)(next(p) - 'A')), reference);
    }
    next(p); // The calling convention.
    type result = take(p, "@") ? (type){"", "", false} : read_type(p);
    *parameters = text(p, "(%s)%s", read_parameters(p), after);
    if (!take(p, "Z") && !take(p, "_E"))
        fail(p);
    return (type){result.left, text(p, "%s%s", *parameters, result.right), true};
}

static type read_pointer(parser *p, const char *sign, const char *own)
{
    const char *owner = "", *unused;
    type target;
    if (take(p, "6")) {
        target = read_function(p, false, &unused);
    } else if (take(p, "8")) {
        owner = text(p, "%s::", read_class(p));
        target = read_function(p, true, &unused);
    } else {
        skip_pointer_marks(p);
        char code = next(p);
        if (code >= 'Q')
            owner = text(p, "%s::", read_class(p));
        // A pointer that is pointed to states its qualifiers again.
        bool is_pointer = *p->at >= 'P' && *p->at <= 'S';
        target = read_type(p);
        if (!is_pointer)
            target.left = text(p, "%s%s", target.left, qualifiers((unsigned)(code - 'A')));
    }
    const char *open = target.needs_brackets ? "(" : "", *close = *open ? ")" : "";
    return (type){text(p, "%s %s%s%s%s", target.left, open, owner, sign, own),
                  text(p, "%s%s", close, target.right), false};
}

static type read_array(parser *p)
{
    const char *sizes = "";
    for (long long rank = strtoll(read_number(p), NULL, 10); rank > 0 && !p->failed; rank--) {
        const char *size = read_number(p);
        sizes = text(p, "%s[%s]", sizes, strcmp(size, "0") == 0 ? "" : size);
    }
    type item = read_type(p);
    return (type){item.left, text(p, "%s%s", sizes, item.right), true};
}

static const char *built_in(parser *p, char code)
{
    // clang-format off
    static const char *const plain[26] = {
        [2] = "signed char", "char", "unsigned char", "short", "unsigned short", "int",
        "unsigned int", "long", "unsigned long", NULL, "float", "double", "long double",
        [23] = "void"};
    static const char *const second[26] = {
        [9] = "__int64", "unsigned __int64", "__int128", "unsigned __int128", "bool", NULL, "auto",
        "char8_t", NULL, "char16_t", "decltype(auto)", "char32_t", NULL, "wchar_t"};
    // clang-format on
    const char *const *table = code == '_' ? second : plain;
    code = (char)(code == '_' ? next(p) : code);
    return code >= 'A' && code <= 'Z' && table[code - 'A'] ? table[code - 'A'] : fail(p);
}

static type read_any_type(parser *p)
{
    const char *unused;
    if (take(p, "$$C") || (*p->at == '?' && p->at[1] >= 'A' && p->at[1] <= 'D' && take(p, "?"))) {
        const char *words = qualifiers((unsigned)(next(p) - 'A'));
        type inner = read_type(p);
        inner.left = text(p, "%s%s", inner.left, words);
        return inner;
    }
    if (take(p, "$$Q") || take(p, "$$R"))
        return read_pointer(p, "&&", "");
    if (take(p, "$$A6"))
        return read_function(p, false, &unused);
    if (take(p, "$$A8@@"))
        return read_function(p, true, &unused);
    if (take(p, "$$B"))
        return read_type(p);
    if (take(p, "$$T"))
        return (type){"std::nullptr_t", "", false};
    if (take(p, "$$Y") || take(p, "W4") || take(p, "?"))
        return (type){read_class(p), "", false};
    char code = next(p);
    if (code == 'T' || code == 'U' || code == 'V')
        return (type){read_class(p), "", false};
    if (code >= 'P' && code <= 'S')
        return read_pointer(p, "*", qualifiers((unsigned)(code - 'P')));
    if (code == 'A' || code == 'B')
        return read_pointer(p, "&", "");
    return code == 'Y' ? read_array(p) : (type){built_in(p, code), "", false};
}

static type read_type(parser *p)
{
    type t = enter(p) ? read_any_type(p) : (type){"", "", false};
    p->depth--;
    return t;
}

// What follows the name. Gives a function's parameters, and sets *result to what it returns.
static const char *read_signature(parser *p, const char **result)
{
    take(p, "$$J0");
    char code = next(p);
    if (code == '9') // A function with C linkage, around something local to it.
        return "";
    if (is_digit(code)) {
        if (code <= '4')
            read_type(p);
        skip_pointer_marks(p);
        if (next(p) >= 'Q')
            read_class(p);
        return "";
    }
    // Each access has a pair of codes for plain, static, virtual and thunk, in that order.
    int kind = (code - 'A') / 2 % 4, offsets = code < 'Y' && kind == 3;
    if (code == '$') {
        offsets = take(p, "R") ? 4 : 2;
        next(p);
    }
    const char *parameters, *mark = offsets ? "@thunk" : "";
    for (; offsets; offsets--)
        read_number(p);
    type function = read_function(p, code == '$' || (code < 'Y' && kind != 1), &parameters);
    *result = function.left;
    return text(p, "%s%s", parameters, mark);
}

// The function that constructs or destroys a variable, which a name or a whole symbol gives.
static const char *read_lifetime_function(parser *p, const char *role)
{
    const char *variable;
    if (*p->at == '?' && p->at[1] != '$') {
        variable = read_symbol(p).name;
        p->at += strspn(p->at, "@");
    } else {
        variable = read_class(p);
    }
    return text(p, "`dynamic %s for '%s''", role, variable);
}

static const char *read_own_name(parser *p, bool *is_conversion)
{
    if (take(p, "?__E"))
        return read_lifetime_function(p, "initializer");
    if (take(p, "?__F"))
        return read_lifetime_function(p, "atexit destructor");
    const char *name, *arguments = "";
    if (take(p, "?$"))
        arguments = read_template(p, &name);
    else
        name = take(p, "?") ? read_operator(p) : read_scope(p);
    *is_conversion = name == conversion;
    if (name != constructor && name != destructor)
        return read_qualified(p, text(p, "%s%s", name, arguments));
    const char *owner = read_scope(p);
    return read_qualified(p, text(p, "%s::%s%s%s", owner, name, owner, arguments));
}

// The name stands even if what follows it cannot be read.
static names read_symbol(parser *p)
{
    bool is_conversion = false;
    names result = {"", ""};
    result.name = enter(p) && take(p, "?") ? read_own_name(p, &is_conversion) : fail(p);
    result.name = p->failed ? "" : result.name;
    const char *returned = "", *parameters = read_signature(p, &returned);
    if (is_conversion && !p->failed)
        result.name = text(p, "%s %s", result.name, returned);
    result.full_name = text(p, "%s%s", result.name, parameters);
    p->depth--;
    return result;
}

bool tine_demangle_msvc(const char *symbol, tine_arena *arena, const char **name,
                        const char **full_name)
{
    parser p = {.at = symbol};
    // After ??@ comes only a hash of a name that was too long.
    names found = strncmp(symbol, "??@", 3) == 0 ? (names){"", ""} : read_symbol(&p);
    bool is_read = *found.name;
    if (is_read) {
        *name = tine_arena_copy(arena, found.name);
        *full_name = p.failed ? *name : tine_arena_copy(arena, found.full_name);
    }
    tine_arena_release(&p.arena);
    return is_read;
}
