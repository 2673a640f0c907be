// What every unit test includes: cmocka, and the helpers that several share.
#ifndef TINE_TESTS_SUPPORT_TEST_H
#define TINE_TESTS_SUPPORT_TEST_H

#include "base/error.h"

#include <setjmp.h>

#include <cmocka.h>

// A test that needs no state.
#define TEST(name) static void name(void **state __attribute__((unused)))

// Fails the test with the error's cause. Unlike cmocka's checks, this is known not to return.
_Noreturn void test_fail_with(tine_error *err, const char *file, int line);
#define assert_ok(call)                                      \
    do {                                                     \
        tine_error *unexpected_ = (call);                    \
        if (unexpected_)                                     \
            test_fail_with(unexpected_, __FILE__, __LINE__); \
    } while (0)

// Frees `err`, which must have `code` and a cause that holds `words`.
void assert_error(tine_error *err, enum tine_code code, const char *words);

// A new, empty folder that is removed when the program ends. Borrowed.
const char *test_folder(void);

// The next number of the repeatable sequence that `seed` holds.
uint64_t test_random(uint64_t *seed);

#endif
