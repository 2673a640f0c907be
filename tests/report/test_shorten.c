#include "report/format/shorten.h"
#include "support/test.h"

static void assert_shortened(const char *name, size_t width, const char *expected)
{
    TINE_AUTO_BUFFER text = {0};
    tine_buffer_puts(&text, name);
    tine_shorten_symbol(&text, width);
    assert_string_equal(tine_buffer_string(&text), expected);
}

TEST(a_name_loses_arguments_then_parameters_then_scopes)
{
    const char *name = "app::store<std::vector<int, std::allocator<int> > >::insert(long, char*)";
    assert_shortened(name, 80, name);
    assert_shortened(name, 60, "app::store<std::vector<...> >::insert(long, char*)");
    assert_shortened(name, 40, "app::store<...>::insert(long, char*)");
    assert_shortened(name, 30, "app::store<...>::insert(...)");
    assert_shortened(name, 20, "...::insert(...)");
    assert_shortened("a_plain_name_that_is_long", 15, "a_plai...s_long");
}

TEST(an_operator_is_no_bracket)
{
    assert_shortened("printer<long long>::operator<<(text<wchar_t>)", 35,
                     "printer<...>::operator<<(text<...>)");
    assert_shortened("less<long long>::operator()(long, long)", 28, "less<...>::operator()(...)");
}

TEST(wide_characters_take_two_cells_and_accents_none)
{
    const char *text = "\u6f22\u5b57e\u0301";
    assert_int_equal(tine_shorten_width((tine_bytes){(const uint8_t *)text, strlen(text)}), 5);
    assert_shortened("\u4e00\u4e8c\u4e09\u56db\u4e94\u516d", 8, "\u4e00...\u516d");
}

TEST(any_name_fits_any_width)
{
    static const char *const parts[] = {"<",        ">",  "(", ")",      "::",     ":",
                                        "operator", "->", "a", "\u6f22", "\u0301", "name"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        TINE_AUTO_BUFFER text = {0};
        for (uint64_t count = test_random(&seed) % 30; count > 0; count--)
            tine_buffer_puts(&text, parts[test_random(&seed) % TINE_COUNT(parts)]);
        size_t width = test_random(&seed) % 30;
        tine_shorten_symbol(&text, width);
        assert_true(tine_shorten_width(tine_buffer_bytes(&text)) <= width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_loses_arguments_then_parameters_then_scopes),
        cmocka_unit_test(an_operator_is_no_bracket),
        cmocka_unit_test(wide_characters_take_two_cells_and_accents_none),
        cmocka_unit_test(any_name_fits_any_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
