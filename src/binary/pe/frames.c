#include "binary/pe/frames.h"

#include "binary/pe/search.h"

enum {
    VARIABLE_LIMIT = 32,
    DEPTH_LIMIT = 16,
};

struct tine_pe_frames {
    tine_pe_files files;
};

tine_pe_frames *tine_pe_frames_open(const tine_module *module)
{
    if (!tine_module_is_pe(module))
        return NULL;
    tine_pe_frames *frames = TINE_NEW(tine_pe_frames);
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){0});
    tine_binary_request request = {.module = module};
    tine_pe_files_find_binary(&frames->files, finder, &request);
    tine_pe_files_find_pdb(&frames->files, finder, &request);
    if (!frames->files.pdb) {
        tine_pe_frames_free(frames);
        return NULL;
    }
    // Index the records now, and not in the first step.
    tine_pdb_frame_data unused;
    tine_pdb_find_frame_data(frames->files.pdb, 0, &unused);
    return frames;
}

void tine_pe_frames_free(tine_pe_frames *frames)
{
    if (frames)
        tine_pe_files_release(&frames->files);
    free(frames);
}

typedef struct {
    const char *name; // Without a NUL.
    size_t size;
    uint32_t value;
    bool is_known;
} variable;

// Runs a record's program, which is in postfix: "$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + =".
typedef struct {
    variable variables[VARIABLE_LIMIT];
    size_t count;
    struct {
        variable *named; // NULL for a number.
        variable value;
    } stack[DEPTH_LIMIT];
    size_t depth;
    tine_x86_read *read;
    void *context;
} machine;

// NULL if there are too many.
static variable *find_variable(machine *m, const char *name, size_t size)
{
    // Some of Microsoft's compilers give a register's number.
    if (size == 3 && (memcmp(name, "$20", size) == 0 || memcmp(name, "$22", size) == 0))
        return find_variable(m, name[2] == '0' ? "$ebx" : "$ebp", 4);
    for (size_t i = 0; i < m->count; i++)
        if (m->variables[i].size == size && memcmp(m->variables[i].name, name, size) == 0)
            return &m->variables[i];
    if (m->count == VARIABLE_LIMIT)
        return NULL;
    m->variables[m->count] = (variable){name, .size = size};
    return &m->variables[m->count++];
}

// What cannot be worked out spoils only the registers that depend on it.
static variable calculate(char sign, variable a, variable b)
{
    uint32_t x = a.value, y = b.value;
    uint32_t value = sign == '+'   ? x + y
                     : sign == '-' ? x - y
                     : sign == '*' ? x * y
                     : sign == '@' ? x & (0 - y)
                     : !y          ? 0
                     : sign == '/' ? x / y
                                   : x % y;
    return (variable){.value = value, .is_known = a.is_known && b.is_known};
}

static bool run_word(machine *m, const char *word, size_t size)
{
    if (size == 1 && *word == '^' && m->depth) {
        variable *top = &m->stack[m->depth - 1].value;
        top->is_known = top->is_known && m->read(m->context, top->value, &top->value);
        m->stack[m->depth - 1].named = NULL;
    } else if (size == 1 && strchr("+-*/%@=", *word)) {
        if (m->depth < 2)
            return false;
        variable right = m->stack[--m->depth].value, *named = m->stack[m->depth - 1].named;
        if (*word == '=') {
            if (!named)
                return false;
            *named = (variable){named->name, named->size, right.value, right.is_known};
            m->depth--;
        } else {
            m->stack[m->depth - 1].value = calculate(*word, m->stack[m->depth - 1].value, right);
            m->stack[m->depth - 1].named = NULL;
        }
    } else {
        bool is_name = *word == '$' || *word == '.';
        variable *named = is_name ? find_variable(m, word, size) : NULL;
        char *end = NULL;
        uint32_t number = is_name ? 0 : (uint32_t)strtoll(word, &end, 10);
        if (m->depth == DEPTH_LIMIT || (is_name ? !named : end != word + size))
            return false;
        m->stack[m->depth].named = named;
        m->stack[m->depth++].value = named ? *named : (variable){.value = number, .is_known = true};
    }
    return true;
}

static const char *program_of(const tine_pdb_frame_data *data, uint32_t linked)
{
    if (*data->program)
        return data->program;
    // An old record describes the body. Of its prologue only the first instruction is certain.
    if (linked == data->start)
        return "$eip $esp ^ = $esp $esp 4 + =";
    if (data->has_frame_pointer)
        return "$eip $ebp 4 + ^ = $esp $ebp 8 + = $ebp $ebp ^ =";
    // A function that computes in ebp saves it second, after ebx.
    if (data->uses_ebp)
        return "$ebp .raSearch .cbLocals - 8 - ^ = $eip .raSearch ^ = $esp .raSearch 4 + =";
    return "$eip .raSearch ^ = $esp .raSearch 4 + =";
}

bool tine_pdb_step(tine_pdb *pdb, uint32_t rva, tine_x86_frame *frame, tine_x86_read *read,
                   void *context)
{
    uint32_t linked = tine_pdb_to_linked(pdb, rva);
    tine_pdb_frame_data data;
    if (!linked || !tine_pdb_find_frame_data(pdb, linked, &data))
        return false;
    uint32_t search = frame->esp + frame->callee_params + data.locals + data.saved_registers;
#define KNOWN(name, value) {name, sizeof(name) - 1, value, true}
    machine m = {{{"$eip", .size = 4},
                  KNOWN("$esp", frame->esp),
                  KNOWN("$ebp", frame->ebp),
                  KNOWN("$ebx", frame->ebx),
                  KNOWN(".raSearch", search),
                  KNOWN(".raSearchStart", search),
                  KNOWN(".cbLocals", data.locals),
                  KNOWN(".cbSavedRegs", data.saved_registers),
                  KNOWN(".cbParams", data.parameters),
                  KNOWN(".cbCalleeParams", frame->callee_params)},
                 .count = 10,
                 .read = read,
                 .context = context};
    for (const char *word = program_of(&data, linked); *(word += strspn(word, " "));) {
        size_t size = strcspn(word, " ");
        if (!run_word(&m, word, size))
            return false;
        word += size;
    }
    const variable *v = m.variables;
    if (!v[0].is_known || !v[1].is_known || v[1].value <= frame->esp)
        return false;
    *frame = (tine_x86_frame){v[0].value, v[1].value, v[2].is_known ? v[2].value : 0,
                              v[3].is_known ? v[3].value : 0, data.parameters};
    return true;
}

bool tine_pe_frames_step(tine_pe_frames *frames, uint32_t rva, tine_x86_frame *frame,
                         tine_x86_read *read, void *context)
{
    return tine_pdb_step(frames->files.pdb, rva, frame, read, context);
}
