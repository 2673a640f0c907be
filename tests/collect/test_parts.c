#include "support/test.h"

#include "collect/cpu_list.h"
#include "collect/linux/cgroup.h"
#include "collect/linux/proc.h"
#include "collect/linux/refusal.h"
#include "collect/period.h"
#include "collect/record/space.h"
#include "collect/schedule.h"
#include "collect/trust.h"

#include <errno.h>

TEST(a_space_agrees_with_a_page_table_at_every_moment)
{
    enum {
        PAGES = 40,
        STEPS = 300
    };
    static uint64_t truth[STEPS][PAGES]; // Each page's offset, plus 1.
    tine_space space = {0};
    uint64_t seed = 3;
    for (uint64_t time = 1; time < STEPS; time++) {
        uint64_t start = test_random(&seed) % PAGES, end = start + 1 + test_random(&seed) % 6;
        tine_region region = {start,
                              TINE_MIN(end, (uint64_t)PAGES),
                              test_random(&seed) % 3 * 1000 + start,
                              NULL,
                              time,
                              UINT64_MAX};
        tine_space_map(&space, region);
        memcpy(truth[time], truth[time - 1], sizeof *truth);
        for (uint64_t page = region.start; page < region.end; page++)
            truth[time][page] = region.offset + page - region.start + 1;
    }
    tine_space_forget(&space, 10);
    for (uint64_t time = 10; time < STEPS; time++) {
        for (uint64_t page = 0; page < PAGES; page++) {
            const tine_region *found = tine_space_find(&space, page, time);
            assert_int_equal(found ? found->offset + page - found->start + 1 : 0,
                             truth[time][page]);
        }
    }
    tine_space_release(&space);
}

TEST(every_period_spreads_evenly_over_round_loops)
{
    static const uint64_t loops[] = {100000, 250000, 500000, 1000000, 2000000, 4000000, 10000000};
    for (uint64_t choice = 0; choice < 32; choice++) {
        uint64_t period = tine_period_choose(1000000, choice);
        assert_in_range(period, 950000, 980000);
        for (size_t i = 0; i < TINE_COUNT(loops); i++) {
            uint64_t early = 0;
            for (uint64_t sample = 0; sample < 1000; sample++)
                early += (choice * 77777 + sample * period) % loops[i] < loops[i] * 3 / 10;
            assert_in_range(early, 290, 310);
        }
    }
}

TEST(a_schedule_answers_for_earlier_times)
{
    tine_schedule schedule = TINE_SCHEDULE_INIT;
    for (uint64_t time = 10000; time <= 30000; time += 10000)
        tine_schedule_switch(&schedule, time);
    assert_false(tine_schedule_is_paused(&schedule, 9999));
    assert_true(tine_schedule_is_paused(&schedule, 19999));
    assert_false(tine_schedule_is_paused(&schedule, 20000));
    assert_int_equal(tine_schedule_paused_until(&schedule, 15000), 5000);
    assert_int_equal(tine_schedule_paused_until(&schedule, 37000), 17000);
    tine_schedule_release(&schedule);
}

TEST(cpu_lists)
{
    TINE_AUTO_VEC tine_cpu_list cpus = {0};
    assert_ok(tine_cpu_list_parse("10, 2-4,3", &cpus));
    assert_int_equal(cpus.count, 4);
    assert_true(tine_cpu_list_has(&cpus, 4) && tine_cpu_list_has(&cpus, 10) &&
                !tine_cpu_list_has(&cpus, 5));
    static const char *const bad[] = {"", "1,", "-1", "4-2", "1-", "0x3", "99999999999999999999"};
    for (size_t i = 0; i < TINE_COUNT(bad); i++)
        assert_error(tine_cpu_list_parse(bad[i], &(tine_cpu_list){0}), TINE_USAGE, "not a list");
}

TEST(awkward_names_survive_proc)
{
    tine_proc_stat stat;
    assert_true(tine_proc_parse_stat("7 ([a b) 0]) R 3 7 7 0 -1 0 0 0 0 0 150 50 0 0 20 0 1 0 9 0 "
                                     "0 0 0 0 0 0 0 0 0 0 0 0 0 0 17 5 0",
                                     &stat));
    assert_string_equal(stat.name, "[a b) 0]");
    assert_true(stat.state == 'R' && stat.parent == 3 && stat.cpu == 5 && stat.user == 1500000000);

    char maps[] = "1000-2000 r--p 00000000 fe:00 12 /data\n"
                  "2000-3000 r-xp 00001000 fe:00 12    /my lib (v2)/a\\012b.so (deleted)\n"
                  "4000-5000 rwxp 00000000 00:00 0 ";
    char *rest = maps;
    tine_mapping mapping;
    assert_true(tine_proc_next_mapping(&rest, &mapping));
    assert_string_equal(mapping.path, "/my lib (v2)/a\nb.so (deleted)");
    assert_true(mapping.start == 0x2000 && mapping.offset == 0x1000 && mapping.inode == 12);
    assert_true(tine_proc_next_mapping(&rest, &mapping));
    assert_string_equal(mapping.path, "//anon");
    assert_false(tine_proc_next_mapping(&rest, &mapping));
}

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(containers_are_found_in_cgroup_paths)
{
    static const char *const cases[][2] = {
        {"0::/system.slice/docker-" ID ".scope", ID},
        {"3:cpu:/docker/" ID "\n0::/", ID},
        {"0::/kubepods.slice/kubepods-pod1f_2e.slice/cri-containerd-" ID ".scope", ID},
        {"0::/lxc.payload.web/system.slice", "web"},
        {"0::/user.slice/user-1000.slice/session-2.scope", "none"},
    };
    for (size_t i = 0; i < TINE_COUNT(cases); i++) {
        TINE_AUTO_FREE char *found = tine_cgroup_container(cases[i][0]);
        assert_string_equal(found ? found : "none", cases[i][1]);
    }
    assert_true(tine_cgroup_holds("1:cpu:/\n0::/a/b/c", "/a/b/"));
    assert_false(tine_cgroup_holds("1:cpu:/\n0::/a/bc", "/a/b"));
}

static void expect_remedy(tine_error *err, const char *cause, const char *remedy)
{
    if (!err->remedy || !strstr(err->remedy, remedy))
        test_fail_with(err, __FILE__, __LINE__);
    assert_error(err, TINE_DENIED, cause);
}

// Settings for the whole machine, which a test must not change.
TEST(each_refusal_has_its_remedy)
{
    const tine_refusal denied = {.errnum = EACCES}, launch = {.errnum = EPERM},
                       attach = {.errnum = EPERM, .pid = 9};
    expect_remedy(tine_refusal_of_perf(&(tine_restrictions){.paranoid = 3}, &denied),
                  "paranoid is 3", "sudo sysctl kernel.perf_event_paranoid=2");
    expect_remedy(
        tine_refusal_of_perf(&(tine_restrictions){.paranoid = 4, .has_filter = true}, &denied),
        "paranoid is 4", "paranoid=2");
    expect_remedy(
        tine_refusal_of_perf(&(tine_restrictions){.paranoid = 3, .has_filter = true}, &launch),
        "seccomp", "--cap-add PERFMON");
    expect_remedy(tine_refusal_of_system_wide(&(tine_restrictions){.paranoid = 1}, &denied),
                  "CAP_PERFMON", "paranoid=0");
    expect_remedy(tine_refusal_of_ptrace(&(tine_restrictions){.yama = 1}, &attach),
                  "ptrace_scope is 1", "ptrace_scope=0");
    expect_remedy(tine_refusal_of_ptrace(&(tine_restrictions){.yama = 2}, &launch),
                  "ptrace_scope is 2", "ptrace_scope=1");
    expect_remedy(tine_refusal_of_ptrace(&(tine_restrictions){.yama = 3, .is_root = true}, &launch),
                  "ptrace_scope is 3", "reboot");
    expect_remedy(
        tine_refusal_of_ptrace(&(tine_restrictions){.yama = 1, .has_filter = true}, &launch),
        "seccomp", "SYS_PTRACE");
    expect_remedy(
        tine_refusal_of_ptrace(&(tine_restrictions){0}, &(tine_refusal){.pid = 9, .tracer = 5}),
        "process 5", "detach");
}

static bool trusts(int checks, int flickers, int changes, bool is_bracketed)
{
    tine_trust trust = {0};
    for (int i = 0; i < checks; i++)
        tine_trust_observe(&trust, 1,
                           i < flickers             ? TINE_RECHECK_FLICKERED
                           : i < flickers + changes ? TINE_RECHECK_CHANGED
                                                    : TINE_RECHECK_SAME,
                           50, 500);
    tine_trust_review(&trust);
    bool accepts = tine_trust_accepts(&trust, 1, 50, is_bracketed);
    tine_trust_release(&trust);
    return accepts;
}

TEST(a_tail_is_trusted_only_on_evidence)
{
    assert_false(trusts(2, 0, 0, true));
    assert_true(trusts(1000, 3, 0, false));
    assert_false(trusts(1000, 5, 0, true));
    assert_true(trusts(1000, 0, 30, false)); // A tenth of them came within the lag.
    assert_false(trusts(1000, 0, 100, false));
    assert_true(trusts(1000, 0, 100, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_space_agrees_with_a_page_table_at_every_moment),
        cmocka_unit_test(every_period_spreads_evenly_over_round_loops),
        cmocka_unit_test(a_schedule_answers_for_earlier_times),
        cmocka_unit_test(cpu_lists),
        cmocka_unit_test(awkward_names_survive_proc),
        cmocka_unit_test(containers_are_found_in_cgroup_paths),
        cmocka_unit_test(each_refusal_has_its_remedy),
        cmocka_unit_test(a_tail_is_trusted_only_on_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
