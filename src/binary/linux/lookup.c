// Names an address, from debug information, symbols, the PLT and unwind tables together.
#include "binary/linux/module.h"

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/linux/plt.h"

#include <inttypes.h>

// A run of code as the linker sees it.
typedef struct {
    tine_extent extent;
    tine_bytes name; // Without a NUL. Empty if it has none.
    bool is_exported, is_stub;
} piece;

static tine_bytes bytes_of(const char *text)
{
    return (tine_bytes){(const uint8_t *)text, strlen(text)};
}

static piece piece_of(const tine_elf_symbol *symbol, bool is_stub)
{
    return (piece){
        {symbol->start, symbol->end}, bytes_of(symbol->name), symbol->is_exported, is_stub};
}

static tine_window window_of(tine_elf *elf, const char *name)
{
    tine_elf_section *section = elf ? tine_elf_find(elf, name) : NULL;
    return section ? (tine_window){section->header.sh_addr, tine_elf_read(elf, section)}
                   : (tine_window){0};
}

// With the section headers stripped too, the segment for .eh_frame_hdr still leads to the table.
static void find_table_by_segment(tine_elf *elf, tine_cfi *cfi)
{
    tine_window header = {elf->eh_frame_header, tine_elf_bytes_at(elf, elf->eh_frame_header)};
    tine_cfi reader = {.section = header, .header = header, .address_size = cfi->address_size};
    tine_cursor c = tine_cursor_over(header.bytes);
    uint8_t encoding = (uint8_t)(tine_cursor_le32(&c) >> 8);
    uint64_t table = tine_cfi_pointer(&reader, &c, encoding);
    if (elf->eh_frame_header && !c.failed) {
        cfi->header = header;
        cfi->section = (tine_window){table, tine_elf_bytes_at(elf, table)};
    }
}

static void read_cfi(tine_elf_module *binary)
{
    tine_elf *elf = binary->elf;
    binary->has_cfi = true;
    if (!elf)
        return;
    uint8_t size = elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    binary->eh_frame = (tine_cfi){window_of(elf, ".eh_frame"), window_of(elf, ".eh_frame_hdr"),
                                  .address_size = size};
    if (!binary->eh_frame.section.bytes.size)
        find_table_by_segment(elf, &binary->eh_frame);
    binary->debug_frame =
        (tine_cfi){window_of(elf, ".debug_frame"), .address_size = size, .is_debug_frame = true};
    tine_cfi_index(&binary->eh_frame);
    tine_cfi_index(&binary->debug_frame);
}

// In many kernels the vdso's entry points only jump to functions that have no symbol. Elsewhere
// such a jump would prove nothing, since the target could have many other callers.
static const char *name_of_entry_to(const tine_elf_module *binary, uint64_t target)
{
    if (binary->search.module->kind != TINE_MODULE_IMAGE || !binary->elf ||
        binary->elf->header.e_machine == EM_AARCH64)
        return "";
    TINE_EACH (span, &binary->symbols.sized) {
        // An endbr64 may come first.
        uint64_t size = span->end - span->start;
        tine_cursor c = tine_cursor_over(tine_elf_bytes_at(binary->elf, span->end - 5));
        if ((size == 5 || size == 9) && tine_cursor_u8(&c) == 0xe9 &&
            span->end + (uint64_t)(int32_t)tine_cursor_le32(&c) == target)
            return tine_elf_symbols_find(&binary->symbols, span->start)->name;
    }
    return "";
}

// An unwind table knows bounds, and an assembler's label knows a name. A label that lies before
// the bounds is another function's.
static bool find_unsized_piece(tine_elf_module *binary, uint64_t address, piece *out)
{
    if (!binary->has_cfi)
        read_cfi(binary);
    tine_fde fde;
    tine_elf_symbol label;
    bool has_label = tine_elf_symbols_find_label(&binary->symbols, address, &label);
    if (tine_cfi_find(&binary->eh_frame, address, &fde) ||
        tine_cfi_find(&binary->debug_frame, address, &fde)) {
        *out = (piece){{fde.start, fde.end}, .name = bytes_of(name_of_entry_to(binary, fde.start))};
        if (has_label && label.start >= fde.start) {
            label.end = TINE_MIN(label.end, fde.end);
            *out = piece_of(&label, false);
        }
        return true;
    }
    // Among exported names alone, nothing says where a label's code ends.
    if (has_label && binary->status != TINE_NAMES_STRIPPED)
        *out = piece_of(&label, false);
    return out->extent.end != 0;
}

static bool find_piece(tine_elf_module *binary, uint64_t address, piece *out)
{
    *out = (piece){0};
    if (binary->search.module->kind == TINE_MODULE_KERNEL)
        return tine_kallsyms_find(&binary->kernel, address, &out->name, &out->extent);
    const tine_elf_symbol *symbol = NULL;
    if (binary->elf && tine_plt_holds(binary->elf, address)) {
        if (!binary->has_stubs)
            tine_plt_name(binary->elf, &binary->symbols, &binary->stubs);
        binary->has_stubs = true;
        symbol = tine_elf_symbols_find(&binary->stubs, address);
    }
    bool is_stub = symbol;
    if (!symbol && !(symbol = tine_elf_symbols_find(&binary->symbols, address)))
        return find_unsized_piece(binary, address, out);
    *out = piece_of(symbol, is_stub);
    return true;
}

static const tine_debug_answer *ask_debug_info(tine_elf_module *binary, uint64_t address,
                                               const piece *code)
{
    static const tine_debug_answer nothing;
    return binary->info && !code->is_stub ? tine_debug_info_lookup(binary->info, address)
                                          : &nothing;
}

bool tine_elf_module_bounds(tine_binary *base, uint64_t address, tine_extent *out)
{
    tine_elf_module *binary = (tine_elf_module *)base;
    piece code;
    if (!find_piece(binary, address, &code))
        code.extent = ask_debug_info(binary, address, &code)->extent;
    if (code.extent.end)
        *out = code.extent;
    return code.extent.end != 0;
}

// Gives the function that `map` has for the key. A new one has no name yet.
static tine_binary_function *intern(tine_elf_module *binary, tine_map *map, uint64_t key,
                                    uint32_t subkey)
{
    uint32_t fresh = (uint32_t)binary->functions.count + 1;
    uint32_t number = tine_map_intern(map, key, subkey, fresh);
    if (number == fresh) {
        tine_binary_function *function = tine_arena_alloc(&binary->arena, 1, sizeof *function);
        *function = (tine_binary_function){.file = "", .index = fresh - 1, .is_named = true};
        TINE_PUSH(&binary->functions, function);
    }
    return binary->functions.items[number - 1];
}

static const char *symbol_of(tine_elf_module *binary, const piece *code)
{
    return tine_arena_copy_bytes(
        &binary->arena, code->name.size ? (const char *)code->name.data : "", code->name.size);
}

static void set_names(tine_elf_module *binary, tine_binary_function *function, const char *name,
                      const char *suffix, const char *full_name, const char *full_suffix)
{
    function->name = tine_arena_format(&binary->arena, "%s%s", name, suffix);
    function->full_name = tine_arena_format(&binary->arena, "%s%s", full_name, full_suffix);
}

// A function that only the linker's view describes.
static tine_binary_function *piece_function(tine_elf_module *binary, const piece *code)
{
    tine_binary_function *function = intern(binary, &binary->by_start, code->extent.start, 0);
    if (function->name)
        return function;
    function->start = code->extent.start;
    const char *symbol = symbol_of(binary, code);
    tine_demangled names = tine_demangle(symbol, &binary->arena);
    if (code->is_stub && !*symbol) {
        function->name = function->full_name = "[PLT]";
    } else if (code->is_stub) {
        set_names(binary, function, names.name, "@plt", names.full_name, "@plt");
    } else if (*symbol) {
        set_names(binary, function, names.name, tine_symbol_is_cold(symbol) ? ".cold" : "",
                  names.full_name, names.suffix);
    } else {
        function->name = function->full_name =
            tine_arena_format(&binary->arena, "func@0x%" PRIx64, code->extent.start);
        function->is_named = false;
    }
    return function;
}

static uint32_t text_id(tine_elf_module *binary, const char *text)
{
    return tine_strings_intern(&binary->search.strings, text).index;
}

// Each unit declares a function anew, so its identity is its name and place.
static tine_binary_function *declared_function(tine_elf_module *binary, tine_declaration *declared)
{
    if (declared->user_data)
        return binary->functions.items[declared->user_data - 1];
    TINE_AUTO_ARENA scratch = {0};
    tine_demangled names = {0};
    if (declared->linkage_name)
        names = tine_demangle(declared->linkage_name, &scratch);
    if (!names.was_mangled)
        names.name = names.full_name = *declared->name || !names.name ? declared->name : names.name;
    // Only their lines tell apart gcc's lambdas, and Rust's closures once the hash is gone.
    if (names.was_mangled ? tine_text_ends_with(names.name, "{{closure}}") : declared->is_lambda)
        names.full_name = tine_arena_format(&scratch, "%s at line %u", names.name, declared->line);
    // A mangled name tells overloads apart. Otherwise the line has to.
    uint64_t key =
        (uint64_t)text_id(binary, names.full_name) << 32 | text_id(binary, declared->file);
    bool needs_line = !names.was_mangled && !declared->has_plain_symbol;
    tine_binary_function *function =
        intern(binary, &binary->by_name, key, needs_line ? declared->line : 0);
    if (!function->name) {
        function->is_named = *names.name;
        if (!function->is_named)
            names.name = names.full_name = "[Unknown inlined function]";
        set_names(binary, function, names.name, "", names.full_name, "");
        function->file = declared->file;
        function->line = declared->line;
    }
    declared->user_data = function->index + 1;
    return function;
}

// A symbol adds the parameters that a compiler left out for a static function, and in C it is the
// name that callers know: malloc, where the source says __libc_malloc.
static void improve_names(tine_elf_module *binary, tine_binary_function *function,
                          const tine_declaration *declared, const piece *code)
{
    if (!code->name.size)
        return;
    tine_demangled names = tine_demangle(symbol_of(binary, code), &binary->arena);
    bool is_better_alias = declared->has_plain_symbol && strcmp(names.name, function->name) != 0 &&
                           strspn(names.name, "_") < strspn(function->name, "_") &&
                           code->is_exported;
    if (is_better_alias)
        function->name = function->full_name = names.name;
    // Identical functions may have been folded into one, so the symbol could be another's.
    else if (names.was_mangled && !declared->linkage_name &&
             strcmp(names.name, function->name) == 0)
        function->full_name = names.full_name;
}

static tine_binary_function *cold_part(tine_elf_module *binary, const tine_binary_function *whole,
                                       uint64_t start)
{
    tine_binary_function *part = intern(binary, &binary->cold_parts, whole->index, 0);
    if (!part->name) {
        set_names(binary, part, whole->name, ".cold", whole->full_name, ".cold");
        part->file = whole->file;
        part->line = whole->line;
        part->start = start;
    }
    return part;
}

static const tine_binary_function *real_function(tine_elf_module *binary,
                                                 tine_declaration *declared,
                                                 const tine_debug_answer *answer, const piece *code)
{
    if (!declared || (!*declared->name && !declared->linkage_name)) {
        piece bounds = code->extent.end ? *code : (piece){.extent = answer->extent};
        tine_binary_function *function = bounds.extent.end ? piece_function(binary, &bounds) : NULL;
        if (function && !*function->file && answer->frames.count == 1)
            function->file = answer->frames.items[0].file;
        return function;
    }
    uint64_t start = answer->extent.start;
    uint32_t known = tine_map_get(&binary->by_start, start, declared->user_data + 1);
    if (known && declared->user_data)
        return binary->functions.items[known - 1];
    tine_binary_function *function = declared_function(binary, declared);
    if (!function->start)
        improve_names(binary, function, declared, code);
    if (tine_symbol_is_cold(symbol_of(binary, code)))
        function = cold_part(binary, function, start);
    else if (!function->start)
        function->start = code->name.size ? code->extent.start : start;
    tine_map_set(&binary->by_start, start, declared->user_data + 1, function->index + 1);
    return function;
}

static const tine_binary_function *cut_marker(tine_elf_module *binary)
{
    const char *name = TINE_DEEPER_INLINED;
    tine_binary_function *marker =
        intern(binary, &binary->by_name, (uint64_t)text_id(binary, name) << 32, 0);
    marker->name = marker->full_name = name;
    return marker;
}

size_t tine_elf_module_lookup(tine_binary *base, uint64_t address, const tine_binary_frame **out)
{
    tine_elf_module *binary = (tine_elf_module *)base;
    piece code;
    find_piece(binary, address, &code);
    const tine_debug_answer *answer = ask_debug_info(binary, address, &code);
    size_t depth = answer->frames.count;
    tine_debug_frame outer =
        depth ? answer->frames.items[depth - 1] : (tine_debug_frame){.file = ""};
    const tine_binary_function *function = real_function(binary, outer.function, answer, &code);
    if (!function)
        return 0;
    binary->chain.count = 0;
    size_t cut = depth > TINE_INLINE_LIMIT ? depth - TINE_INLINE_LIMIT + 1 : 0;
    if (cut)
        TINE_PUSH(&binary->chain,
                  (tine_binary_frame){cut_marker(binary), answer->frames.items->file,
                                      answer->frames.items->line});
    for (size_t i = cut; i + 1 < depth; i++) {
        const tine_debug_frame *frame = &answer->frames.items[i];
        TINE_PUSH(&binary->chain, (tine_binary_frame){declared_function(binary, frame->function),
                                                      frame->file, frame->line});
    }
    TINE_PUSH(&binary->chain, (tine_binary_frame){function, outer.file, outer.line});
    *out = binary->chain.items;
    return binary->chain.count;
}
