#include "support/test.h"

#include "base/os/file.h"
#include "base/text.h"
#include "trace/manifest.h"
#include "trace/result_dir.h"

static void expect_created(const char *folder, const char *name, const char *suffix,
                           const char *expected)
{
    TINE_AUTO_FREE char *pattern = tine_path_join(folder, name);
    TINE_AUTO_FREE char *dir = NULL;
    assert_ok(tine_result_dir_create(pattern, suffix, &dir));
    assert_string_equal(tine_text_base_name(dir), expected);
    assert_ok(tine_manifest_write(dir, &(tine_manifest){.analysis = "hotspots"}));
}

TEST(the_counter_follows_the_highest_of_any_analysis)
{
    const char *folder = test_folder();
    expect_created(folder, TINE_RESULT_PATTERN, "hs", "r000hs");
    expect_created(folder, TINE_RESULT_PATTERN, "tr", "r001tr");
    expect_created(folder, "r999hs", "hs", "r999hs");
    expect_created(folder, TINE_RESULT_PATTERN, "hs", "r1000hs");
    expect_created(folder, "deep/er/run-@@/", "hs", "run-00");

    TINE_AUTO_FREE char *pattern = tine_path_join(folder, TINE_RESULT_PATTERN);
    TINE_AUTO_FREE char *newest = NULL;
    assert_ok(tine_result_dir_find(pattern, &newest));
    assert_string_equal(tine_text_base_name(newest), "r1000hs");
}

TEST(a_directory_with_anything_in_it_is_refused)
{
    const char *folder = test_folder();
    expect_created(folder, "mine", "hs", "mine");
    TINE_AUTO_FREE char *path = tine_path_join(folder, "mine");
    char *dir = NULL;
    assert_error(tine_result_dir_create(path, "hs", &dir), TINE_EXISTS, "never overwritten");
    assert_error(tine_result_dir_find(folder, &dir), TINE_NOT_FOUND, "not a tine result");
}

TEST(a_manifest_keeps_odd_text_visibly_escaped)
{
    const char *dir = test_folder();
    const char *words[] = {"./a b", "\xad\n\"é"};
    tine_manifest written = {.collector = "perf", .command = {words, 2, 2}};
    assert_ok(tine_manifest_write(dir, &written));
    TINE_AUTO(tine_manifest) read = NULL;
    assert_ok(tine_manifest_read(dir, &read));
    assert_string_equal(read->collector, "perf");
    assert_string_equal(read->host, "");
    assert_string_equal(read->command.items[1], "\\xAD\\x0A\"é");
}

static tine_error *parse(const char *json)
{
    TINE_AUTO(tine_manifest) manifest = NULL;
    return tine_manifest_parse((tine_bytes){(const uint8_t *)json, strlen(json)}, &manifest);
}

TEST(a_manifest_states_a_version_that_is_known)
{
    assert_ok(parse("\xef\xbb\xbf{\r\n\"format_version\": 1}\r\n\r\n"));
    assert_error(parse("{\"format_version\": 99}"), TINE_UNSUPPORTED, "version is 99");
    assert_error(parse("[]"), TINE_CORRUPT, "format_version");
    assert_error(parse("{\n\"format_v"), TINE_CORRUPT, "line 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counter_follows_the_highest_of_any_analysis),
        cmocka_unit_test(a_directory_with_anything_in_it_is_refused),
        cmocka_unit_test(a_manifest_keeps_odd_text_visibly_escaped),
        cmocka_unit_test(a_manifest_states_a_version_that_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
