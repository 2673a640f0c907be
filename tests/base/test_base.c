#include "support/test.h"

#include "base/os/file.h"
#include "base/strings.h"
#include "base/suggest.h"
#include "base/text.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(a_map_agrees_with_an_array_through_random_changes)
{
    enum {
        KEYS = 500
    };
    uint32_t truth[KEYS] = {0};
    TINE_AUTO_MAP map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 50000; step++) {
        uint64_t key = test_random(&seed) % KEYS, asked = test_random(&seed) % KEYS;
        truth[key] = test_random(&seed) % 3 ? step : 0;
        if (truth[key])
            tine_map_set(&map, key / 4, key % 4, step);
        else
            tine_map_remove(&map, key / 4, key % 4);
        assert_int_equal(tine_map_get(&map, asked / 4, asked % 4), truth[asked]);
    }
}

TEST(equal_strings_share_an_id)
{
    TINE_AUTO_STRINGS strings = {0};
    tine_string_id first = tine_strings_intern(&strings, "main");
    assert_int_not_equal(tine_strings_intern(&strings, "mai").index, first.index);
    assert_int_equal(tine_strings_intern_bytes(&strings, "mainly", 4).index, first.index);
    assert_int_equal(tine_strings_intern(&strings, NULL).index, 0);
    assert_string_equal(tine_strings_get(&strings, first), "main");
}

TEST(numbers_survive_encoding_and_a_short_input_fails)
{
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        uint64_t value = test_random(&seed) >> i % 64;
        TINE_AUTO_BUFFER bytes = {0};
        tine_buffer_varint(&bytes, value);
        tine_buffer_zigzag(&bytes, 0 - value);
        tine_cursor c = tine_cursor_over(tine_buffer_bytes(&bytes));
        assert_int_equal(tine_cursor_varint(&c), value);
        tine_cursor cut = c;
        assert_int_equal(tine_cursor_zigzag(&c), 0 - value);
        assert_false(c.failed);
        cut.size--;
        tine_cursor_zigzag(&cut);
        assert_true(cut.failed);
    }
    // The example in the DWARF standard.
    tine_cursor c = tine_cursor_over((tine_bytes){(const uint8_t *)"\xff\x7e", 2});
    assert_int_equal(tine_cursor_sleb(&c), -129);
}

TEST(escaping_keeps_text_and_shows_everything_else)
{
    static const char *const cases[][2] = {
        {"naïve \"日本\" 🙂", "naïve \"日本\" 🙂"},
        {"\x1b[2J\n", "\\x1B[2J\\x0A"},
        {"a\xad", "a\\xAD"},
        {"\xc0\xaf", "\\xC0\\xAF"},
        {"\xed\xa0\x80", "\\xED\\xA0\\x80"},
        {"\xc2\x9b", "\\xC2\\x9B"},
        {"\xe2\x82", "\\xE2\\x82"},
    };
    for (size_t i = 0; i < TINE_COUNT(cases); i++) {
        TINE_AUTO_FREE char *escaped = tine_text_escaped(cases[i][0]);
        assert_string_equal(escaped, cases[i][1]);
    }
}

TEST(a_shell_reads_a_quoted_word_back_unchanged)
{
    static const char word[] = "it's $HOME `x` \"y\" *;";
    TINE_AUTO_FREE char *quoted = tine_text_quoted(word);
    TINE_AUTO_FREE char *command = tine_format("printf %%s %s", quoted);
    FILE *shell = popen(command, "r");
    char echoed[64] = "";
    assert_non_null(fgets(echoed, sizeof echoed, shell));
    pclose(shell);
    assert_string_equal(echoed, word);
}

TEST(a_mistyped_name_gets_the_nearest_or_all)
{
    const char *names[] = {"hotspots", "summary", "top-down"};
    const tine_choices choices = {names, 3, 3};
    TINE_AUTO(tine_error) near = tine_suggest("report", "Hotsopts", &choices);
    assert_string_equal(near->remedy, "did you mean 'hotspots'?");
    TINE_AUTO(tine_error) far = tine_suggest("report", "zzz", &choices);
    assert_string_equal(far->remedy, "choose one of: hotspots, summary, top-down");
}

TEST(reading_refuses_pipes_and_large_files)
{
    TINE_AUTO_FREE char *path = tine_path_join(test_folder(), "file");
    TINE_AUTO_BUFFER bytes = {0};
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_error(tine_file_read(path, 10, &bytes), TINE_FAILED, "not a regular file");
    assert_ok(tine_file_replace(path, (tine_bytes){(const uint8_t *)"12345", 5}));
    assert_error(tine_file_read(path, 4, &bytes), TINE_LIMIT, "limit of 4");
    assert_ok(tine_file_read(path, 5, &bytes));
    assert_string_equal(tine_buffer_string(&bytes), "12345");
}

TEST(a_mapped_file_that_shrinks_reads_as_zeros)
{
    TINE_AUTO_FREE char *path = tine_path_join(test_folder(), "file");
    assert_ok(tine_file_replace(path, (tine_bytes){(const uint8_t *)"12345", 5}));
    TINE_AUTO_MAPPING mapping = {0};
    assert_ok(tine_file_map(path, &mapping));
    tine_file_survive_truncation();
    assert_int_equal(truncate(path, 0), 0);
    assert_int_equal(mapping.data[0], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_random_changes),
        cmocka_unit_test(equal_strings_share_an_id),
        cmocka_unit_test(numbers_survive_encoding_and_a_short_input_fails),
        cmocka_unit_test(escaping_keeps_text_and_shows_everything_else),
        cmocka_unit_test(a_shell_reads_a_quoted_word_back_unchanged),
        cmocka_unit_test(a_mistyped_name_gets_the_nearest_or_all),
        cmocka_unit_test(reading_refuses_pipes_and_large_files),
        cmocka_unit_test(a_mapped_file_that_shrinks_reads_as_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
