// Intervals against printed tables, and the regression gate against simulated runs.
#include "profile/statistics.h"
#include "support/test.h"

#include <math.h>

enum {
    TRIALS = 300,
    HOT = 4,
    FUNCTIONS = HOT + 40,
    MOST_RUNS = 10
};

TEST(critical_values_match_the_tables)
{
    assert_float_equal(tine_critical_value(0.025, 0), 1.960, 0.001);
    assert_float_equal(tine_critical_value(0.025, 1), 12.706, 0.001);
    assert_float_equal(tine_critical_value(0.05, 2), 2.920, 0.001);
    assert_float_equal(tine_critical_value(0.01, 5), 3.365, 0.001);
    assert_float_equal(tine_critical_value(0.005, 10), 3.169, 0.001);
}

TEST(a_share_has_wilsons_interval)
{
    // 20 of 100 has the interval 13.3% to 28.9%, whatever each sample weighs.
    tine_sum part = {20 * 7, 20, 20 * 49}, whole = {100 * 7, 100, 100 * 49};
    tine_interval interval;
    assert_true(tine_share_interval(&part, &whole, 0, &interval));
    assert_float_equal(interval.low, 0.1334, 0.0001);
    assert_float_equal(interval.high, 0.2888, 0.0001);

    whole.weight *= 2;
    assert_true(tine_share_interval(&part, &whole, whole.weight / 2, &interval));
    assert_float_equal(interval.high, 0.2888 / 2, 0.0001);
    assert_false(tine_share_interval(&(tine_sum){.weight = 700}, &whole, 700, &interval));
}

static double uniform(uint64_t *seed)
{
    return ((double)(test_random(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

typedef struct {
    size_t runs; // A side.
    double samples;
    double machine_noise, function_noise; // Standard deviations: of a whole run, of each function.
} setting;

// A program with four hot functions and many cold ones, of which the second may be `slower`. Each
// sample falls on a function by chance, which is the worst that a steady period can do.
static void simulate_run(const setting *s, double slower, uint64_t *seed, tine_sum *functions)
{
    static const double shares[HOT] = {0.4, 0.3, 0.15, 0.05};
    double ends[FUNCTIONS], total = 0, speed = 1 + s->machine_noise * normal(seed);
    for (size_t i = 0; i < FUNCTIONS; i++) {
        double share = (i < HOT ? shares[i] : 0.1 / (FUNCTIONS - HOT)) * (i == 1 ? slower : 1);
        ends[i] = total += s->samples * share * speed * (1 + s->function_noise * normal(seed));
    }
    for (int sample = 0; sample < (int)total; sample++) {
        size_t i = 0;
        for (double at = uniform(seed) * total; ends[i] < at;)
            i++;
        tine_sum_add(&functions[i], &(tine_sum){1000, 1, 1000 * 1000});
    }
}

static bool gate_fails(const setting *s, double slower, uint64_t *seed)
{
    tine_sum rows[FUNCTIONS][MOST_RUNS], wholes[MOST_RUNS] = {0};
    for (size_t run = 0; run < 2 * s->runs; run++) {
        tine_sum functions[FUNCTIONS] = {0};
        simulate_run(s, run < s->runs ? 1 : slower, seed, functions);
        for (size_t i = 0; i < FUNCTIONS; i++) {
            rows[i][run] = functions[i];
            tine_sum_add(&wholes[run], &functions[i]);
        }
    }
    tine_gate gate = TINE_GATE_DEFAULTS;
    tine_change whole = tine_change_measure(&(tine_runs){wholes, wholes, s->runs, s->runs, NULL},
                                            gate.assumed_noise);
    bool fails = tine_gate_fails(&gate, &whole, whole.before);
    for (size_t i = 0; i < FUNCTIONS; i++) {
        tine_change change = tine_change_measure(
            &(tine_runs){rows[i], wholes, s->runs, s->runs, NULL}, gate.assumed_noise);
        fails |= tine_gate_fails(&gate, &change, whole.before);
    }
    return fails;
}

static int count_failures(setting s, double slower)
{
    uint64_t seed = 1;
    int failures = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        failures += gate_fails(&s, slower, &seed);
    print_message("%zu runs of %.0f samples, noise %.0f%%, slowed by %.0f%%: %d of %d fail\n",
                  s.runs, s.samples, 100 * s.machine_noise, 100 * (slower - 1), failures, TRIALS);
    return failures;
}

TEST(an_unchanged_program_fails_at_most_1_time_in_20)
{
    static const setting settings[] = {
        {1, 100, 0.01, 0.01},  {1, 1000, 0.015, 0.01}, {1, 10000, 0.015, 0.01},
        {2, 3000, 0.03, 0.01}, {3, 3000, 0.10, 0.03},  {5, 3000, 0.10, 0.03},
    };
    for (size_t i = 0; i < TINE_COUNT(settings); i++)
        assert_in_range(count_failures(settings[i], 1), 0, TRIALS / 20);
}

TEST(a_function_made_a_fifth_slower_fails_at_least_19_times_in_20)
{
    static const setting settings[] = {
        {1, 8000, 0.015, 0.01}, {3, 3000, 0.02, 0.01}, {5, 3000, 0.04, 0.02}};
    for (size_t i = 0; i < TINE_COUNT(settings); i++)
        assert_in_range(count_failures(settings[i], 1.2), TRIALS - TRIALS / 20, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_match_the_tables),
        cmocka_unit_test(a_share_has_wilsons_interval),
        cmocka_unit_test(an_unchanged_program_fails_at_most_1_time_in_20),
        cmocka_unit_test(a_function_made_a_fifth_slower_fails_at_least_19_times_in_20),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
