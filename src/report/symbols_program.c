// The symbols report before a collection.
#include "report/symbols.h"

#include "base/os/file.h"
#include "base/text.h"
#include "binary/installed.h"
#include "binary/pe/identity.h"
#include "binary/pe/libraries.h"

static tine_error *identify_program(const char *program, tine_arena *arena, tine_module *out)
{
    bool is_here = tine_file_examine(program).kind != TINE_FILE_MISSING;
    TINE_AUTO_FREE char *installed = is_here ? NULL : tine_installed_program(program);
    tine_error *err = tine_binary_identify(installed ? installed : program, arena, out);
    if (err && !err->remedy)
        return tine_error_remedy(err, "give the path of a program or library that you may read");
    return err;
}

static tine_module_row examine(tine_finder *finder, const tine_module *module, tine_arena *arena)
{
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = module});
    tine_binary_survey(binary);
    const tine_places *places = tine_binary_places(binary);
    tine_module_symbols *about = tine_arena_alloc(arena, 1, sizeof *about);
    about->status = tine_binary_status(binary);
    about->places.items = tine_arena_alloc(arena, places->count, sizeof(tine_place));
    TINE_EACH (place, places)
        about->places.items[about->places.count++] =
            (tine_place){tine_arena_copy(arena, place->path), place->role, place->outcome};
    return (tine_module_row){.module = module, .about = about};
}

tine_error *tine_report_program_symbols(const char *program, const tine_finalize_options *options,
                                        const tine_report_job *job)
{
    TINE_AUTO_ARENA arena = {0};
    tine_module own;
    tine_error *err = identify_program(program, &arena, &own);
    if (err)
        return err;
    TINE_AUTO(tine_finder)
    finder = tine_finder_new(&(tine_finder_options){NULL, options->search_dirs.items,
                                                    options->search_dirs.count, .use_servers = true,
                                                    options->progress});
    TINE_AUTO_VEC tine_module_rows rows = {0};
    TINE_PUSH(&rows, examine(finder, &own, &arena));

    TINE_AUTO_TEXT_LIST libraries = {0};
    if (tine_module_is_pe(&own))
        tine_pe_libraries(own.path, finder, &libraries);
    else
        tine_installed_libraries(own.path, &libraries);
    TINE_EACH (path, &libraries) {
        if ((err = tine_progress_step(options->progress, "Reading libraries", rows.count - 1,
                                      libraries.count)))
            return err;
        tine_module *module = tine_arena_alloc(&arena, 1, sizeof *module);
        *module = (tine_module){.kind = TINE_MODULE_FILE, .path = *path};
        if (tine_module_is_pe(&own))
            tine_pe_identity_store(&(tine_pe_identity){0}, &arena, module);
        if (tine_text_base_name(*path) != *path)
            tine_error_free(tine_binary_identify(*path, &arena, module));
        TINE_PUSH(&rows, examine(finder, module, &arena));
    }
    return tine_module_rows_write(&rows, job);
}
