// Hands each call to the reader of the module's format.
#include "binary/format.h"

#include "base/os/file.h"

tine_binary *tine_binary_open(tine_finder *finder, const tine_binary_request *request)
{
    return tine_module_is_pe(request->module) ? tine_pe_module_open(finder, request)
                                              : tine_elf_module_open(finder, request);
}

void tine_binary_free(tine_binary *binary)
{
    if (!binary)
        return;
    TINE_RELEASE(&binary->segments);
    binary->format->free(binary);
}

tine_error *tine_binary_identify(const char *path, tine_arena *arena, tine_module *out)
{
    TINE_AUTO_MAPPING bytes = {0};
    tine_error *err = tine_file_map(path, &bytes);
    if (err)
        return err;
    TINE_AUTO_FREE char *absolute = tine_path_absolute(path);
    tine_file_info info = tine_file_examine(path);
    tine_module module = {.kind = TINE_MODULE_FILE,
                          .path = tine_arena_copy(arena, absolute ? absolute : path),
                          .file_size = info.size,
                          .modified = info.modified};
    if (!tine_pe_module_identify(bytes, arena, &module) &&
        !tine_elf_module_identify(bytes, arena, &module))
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED,
                           "%s is not an ELF program or shared library, nor a Windows one", path),
            "name the compiled program; for a script, name its interpreter");
    *out = module;
    return NULL;
}

char *tine_binary_locate(tine_finder *finder, const tine_module *module)
{
    return tine_module_is_pe(module) ? tine_pe_module_locate(finder, module)
                                     : tine_elf_module_locate(finder, module);
}

enum tine_name_status tine_binary_explain_absence(const tine_places *places)
{
    TINE_EACH (place, places) {
        if (place->role != TINE_ROLE_BINARY)
            continue;
        if (place->outcome == TINE_OUTCOME_OTHER_BUILD)
            return TINE_NAMES_OTHER_BUILD;
        if (place->outcome == TINE_OUTCOME_UNREADABLE)
            return TINE_NAMES_UNREADABLE;
        if (place->outcome == TINE_OUTCOME_CORRUPT)
            return TINE_NAMES_CORRUPT;
    }
    return TINE_NAMES_MISSING;
}

enum tine_name_status tine_binary_status(const tine_binary *binary)
{
    return binary->format->status(binary);
}

const tine_places *tine_binary_places(const tine_binary *binary)
{
    return binary->places;
}

const tine_segments *tine_binary_segments(const tine_binary *binary)
{
    return &binary->segments;
}

bool tine_binary_address(const tine_binary *binary, uint64_t offset, uint64_t *out)
{
    if (binary->module->kind == TINE_MODULE_KERNEL) {
        *out = offset;
        return true;
    }
    TINE_EACH (segment, &binary->segments) {
        if (offset - segment->offset < segment->size) {
            *out = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

tine_bytes tine_binary_bytes(const tine_binary *binary, uint64_t address)
{
    return binary->format->bytes ? binary->format->bytes(binary, address) : (tine_bytes){0};
}

bool tine_binary_bounds(tine_binary *binary, uint64_t address, tine_extent *out)
{
    return binary->format->bounds && binary->format->bounds(binary, address, out);
}

size_t tine_binary_lookup(tine_binary *binary, uint64_t address, const tine_binary_frame **out)
{
    return binary->format->lookup ? binary->format->lookup(binary, address, out) : 0;
}

const char *tine_binary_variable(tine_binary *binary, uint64_t address, tine_extent *out)
{
    return binary->format->variable ? binary->format->variable(binary, address, out) : NULL;
}

tine_fingerprint tine_binary_fingerprint(tine_binary *binary, const char *file)
{
    return binary->format->fingerprint ? binary->format->fingerprint(binary, file)
                                       : (tine_fingerprint){0};
}

void tine_binary_survey(tine_binary *binary)
{
    if (binary->format->survey)
        binary->format->survey(binary);
}
