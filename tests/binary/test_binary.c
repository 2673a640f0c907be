#include "support/test.h"

#include "base/os/file.h"
#include "binary/demangle.h"
#include "binary/linux/kallsyms.h"
#include "binary/sources.h"
#include "binary/spans.h"

TEST(symbols_lose_their_mangling_and_their_clone_suffix)
{
    static const char *const cases[][4] = {
        {"_ZN2ns3fooEi.isra.0.cold", "ns::foo", "ns::foo(int)", ".isra.0.cold"},
        {"_ZNK1AIiE3getEv", "A<int>::get", "A<int>::get() const", ""},
        {"_ZN3app4work17h0123456789abcdefE.llvm.42", "app::work", "app::work", ".llvm.42"},
        {"_RNvCs1234_3app4work", "app::work", "app::work", ""},
        {"parse.part.3", "parse", "parse", ".part.3"},
        {"main.init.0", "main.init.0", "main.init.0", ""},
        {"_Znonsense", "_Znonsense", "_Znonsense", ""},
        {"", "", "", ""},
    };
    TINE_AUTO_ARENA arena = {0};
    for (size_t i = 0; i < TINE_COUNT(cases); i++) {
        tine_demangled names = tine_demangle(cases[i][0], &arena);
        assert_string_equal(names.name, cases[i][1]);
        assert_string_equal(names.full_name, cases[i][2]);
        assert_string_equal(names.suffix, cases[i][3]);
    }
}

TEST(a_long_name_is_demangled_and_an_exploding_one_is_not)
{
    TINE_AUTO_ARENA arena = {0};
    const char *name = tine_arena_format(&arena, "w%09999d", 0);
    assert_string_equal(tine_demangle(tine_arena_format(&arena, "_Z10000%sv", name), &arena).name,
                        name);

    // Each parameter is a pair of the one before, so the text doubles 34 times.
    TINE_AUTO_BUFFER symbol = {0};
    tine_buffer_puts(&symbol, "_Z1f1PIiiE");
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *id; id++)
        tine_buffer_printf(&symbol, "S_IS%c_S%c_E", *id, *id);
    assert_string_equal(tine_demangle(tine_buffer_string(&symbol), &arena).full_name, "f");
}

TEST(a_span_is_found_exactly_when_one_holds_the_address)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        TINE_AUTO_VEC tine_spans spans = {0};
        uint64_t latest_start[200] = {0};
        for (uint64_t i = 0; i < 12; i++) {
            uint64_t start = 1 + test_random(&seed) % 150, end = start + test_random(&seed) % 40;
            tine_spans_add(&spans, start, end, i);
            for (uint64_t at = start; at < end; at++)
                latest_start[at] = TINE_MAX(latest_start[at], start);
        }
        tine_spans_index(&spans);
        for (uint64_t at = 0; at < TINE_COUNT(latest_start); at++) {
            const tine_span *span = tine_spans_find(&spans, at);
            assert_int_equal(span && at < span->end ? span->start : 0, latest_start[at]);
        }
    }
}

static void assert_kernel_name(const tine_kallsyms *list, uint64_t address, const char *expected)
{
    tine_bytes name = {(const uint8_t *)"", 0};
    tine_extent extent;
    tine_kallsyms_find(list, address, &name, &extent);
    TINE_AUTO_FREE char *text = tine_copy_bytes(name.data, name.size);
    assert_string_equal(text, expected);
}

TEST(kernel_names_cover_code_and_modules_in_any_order)
{
    tine_buffer text = {0};
    tine_buffer_puts(&text, "ffff1000 T __alias\nffff1000 T first\nffff1040 t second\n"
                            "ffff1080 T _etext\nffff2000 D data\n"
                            "ffff9000 t $x\t[b]\nffff9000 t late\t[b]\nffff8000 t early\t[a]\n"
                            "ffff8800 t $d\t[a]\nffff8900 t .Ltable\t[a]\n");
    tine_kallsyms list = {0};
    tine_kallsyms_adopt(&list, &text);
    assert_kernel_name(&list, 0xffff0fff, "");
    assert_kernel_name(&list, 0xffff103f, "first");
    assert_kernel_name(&list, 0xffff1040, "second");
    assert_kernel_name(&list, 0xffff1080, "");
    assert_kernel_name(&list, 0xffff2004, "");
    assert_kernel_name(&list, 0xffff8fff, "early");
    assert_kernel_name(&list, 0xffff9001, "late");
    assert_kernel_name(&list, 0x1ffff9001, "");
    tine_kallsyms_release(&list);
}

TEST(the_kernel_of_another_boot_gives_no_names)
{
    setenv("XDG_CACHE_HOME", test_folder(), 1);
    tine_module kernel = {TINE_MODULE_KERNEL, .path = "vmlinux",
                          .build_id = {(const uint8_t *)"old", 3}};
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){0});
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = &kernel});
    const tine_binary_frame *chain;
    assert_int_equal(tine_binary_status(binary), TINE_NAMES_OTHER_BOOT);
    assert_int_equal(tine_binary_lookup(binary, 0xffffffff81000100, &chain), 0);
}

TEST(source_paths_lose_their_dots)
{
    static const char *const cases[][3] = {
        {"/no/build", "../src/./a.c", "/no/src/a.c"},  {"/no", "/else//b.c", "/else/b.c"},
        {"./malloc", "../include/c.h", "include/c.h"}, {"", "../../d.c", "../../d.c"},
        {"/no", "../../../no-e.c", "/no-e.c"},
    };
    for (size_t i = 0; i < TINE_COUNT(cases); i++) {
        TINE_AUTO_FREE char *path = tine_source_path(cases[i][0], cases[i][1]);
        assert_string_equal(path, cases[i][2]);
    }
}

static void write_text(const char *path, const char *text)
{
    assert_ok(tine_file_replace(path, (tine_bytes){(const uint8_t *)text, strlen(text)}));
}

TEST(a_source_is_judged_by_its_text_where_that_is_known)
{
    TINE_AUTO_FREE char *path = tine_path_join(test_folder(), "a.c");
    const tine_fingerprint none = {0};
    assert_int_equal(tine_source_judge(path, 1, none), TINE_SOURCE_MISSING);
    write_text(path, "int a;\n");
    uint64_t built = tine_file_examine(path).modified;
    assert_false(tine_source_fingerprint(path, built - 1).kind);
    assert_int_equal(tine_source_judge(path, built - 1, none), TINE_SOURCE_NEWER);
    tine_fingerprint print = tine_source_fingerprint(path, built);
    assert_true(print.kind);
    write_text(path, "int a;\r\n");
    assert_int_equal(tine_source_judge(path, built, print), TINE_SOURCE_CURRENT);
    write_text(path, "int b;\n");
    assert_int_equal(tine_source_judge(path, built, print), TINE_SOURCE_CHANGED);
}

TEST(a_vdso_function_has_the_name_of_the_entry_that_jumps_to_it)
{
#ifndef __x86_64__
    print_message("only x86 kernels have such entries\n");
    skip();
#endif
    TINE_AUTO_FREE char *source = tine_path_join(test_folder(), "vdso.s");
    TINE_AUTO_FREE char *library = tine_path_join(test_folder(), "vdso.so");
    write_text(source, "inner: .cfi_startproc; .skip 300, 0x90; ret; .cfi_endproc\n"
                       ".globl entry; .type entry, @function; entry: jmp inner; .size entry, 5\n");
    TINE_AUTO_FREE char *command =
        tine_format("cc -shared -nostdlib -s '%s' -o '%s'", source, library);
    assert_int_equal(system(command), 0);
    TINE_AUTO_MAPPING image = {0};
    assert_ok(tine_file_map(library, &image));
    tine_module vdso = {TINE_MODULE_IMAGE, .path = "[vdso]", .image = image};
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){0});
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = &vdso});
    const uint8_t *inner = memmem(image.data, image.size, "\x90\x90\x90\x90", 4);
    uint64_t address = 0;
    const tine_binary_frame *chain = NULL;
    assert_true(tine_binary_address(binary, (uint64_t)(inner - image.data), &address));
    assert_int_equal(tine_binary_lookup(binary, address, &chain), 1);
    assert_string_equal(chain->function->name, "entry");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_lose_their_mangling_and_their_clone_suffix),
        cmocka_unit_test(a_long_name_is_demangled_and_an_exploding_one_is_not),
        cmocka_unit_test(a_span_is_found_exactly_when_one_holds_the_address),
        cmocka_unit_test(kernel_names_cover_code_and_modules_in_any_order),
        cmocka_unit_test(the_kernel_of_another_boot_gives_no_names),
        cmocka_unit_test(source_paths_lose_their_dots),
        cmocka_unit_test(a_source_is_judged_by_its_text_where_that_is_known),
        cmocka_unit_test(a_vdso_function_has_the_name_of_the_entry_that_jumps_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
