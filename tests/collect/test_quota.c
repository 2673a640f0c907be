// The files of both versions of cgroups, as the kernel's documentation gives them.
#include "support/test.h"

#include "base/buffer.h"
#include "base/os/file.h"
#include "collect/linux/quota.h"

#define V2_MOUNT "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"

static void assert_folders(const char *listing, const char *mounts, const char *expected)
{
    TINE_AUTO_TEXT_LIST folders = {0};
    TINE_AUTO_BUFFER found = {0};
    tine_quota_folders(listing, mounts, &folders);
    TINE_EACH (folder, &folders)
        tine_buffer_printf(&found, "%s;", *folder);
    assert_string_equal(tine_buffer_string(&found), expected);
}

TEST(every_cgroup_above_a_process_is_found)
{
    assert_folders("0::/kubepods/pod:1", "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n" V2_MOUNT,
                   "/sys/fs/cgroup/kubepods/pod:1;/sys/fs/cgroup/kubepods;/sys/fs/cgroup;");
    assert_folders("0::/", V2_MOUNT, "/sys/fs/cgroup;");
    assert_folders("0::/../outside", V2_MOUNT, "");
    assert_folders("", V2_MOUNT, "");
}

TEST(version_1_goes_first_and_a_container_sees_its_own_as_the_root)
{
    assert_folders("5:cpuset:/other\n4:cpu,cpuacct:/docker/ab/job\n0::/docker/ab",
                   V2_MOUNT "\n31 30 0:27 /other /set rw - cgroup cgroup rw,cpuset\n"
                            "32 30 0:28 /docker/a /near rw - cgroup cgroup rw,cpu,cpuacct\n"
                            "33 30 0:28 /docker/ab /my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct",
                   "/my cpu/job;/my cpu;");
}

static void put(const char *folder, const char *name, const char *text)
{
    TINE_AUTO_FREE char *path = tine_path_join(folder, name);
    assert_ok(tine_file_replace(path, (tine_bytes){(const uint8_t *)text, strlen(text)}));
}

static void assert_quota(const char *folder)
{
    tine_cpu_quota quota;
    assert_true(tine_quota_read(folder, &quota));
    assert_int_equal(quota.quota, 150000000);
    assert_int_equal(quota.period, 100000000);
    assert_int_equal(quota.periods, 40);
    assert_int_equal(quota.throttled_periods, 7);
    assert_int_equal(quota.throttled, 2500000);
}

TEST(both_versions_give_nanoseconds)
{
    const char *folder = test_folder();
    assert_false(tine_quota_read(folder, &(tine_cpu_quota){0}));
    put(folder, "cpu.cfs_quota_us", "-1\n");
    put(folder, "cpu.cfs_period_us", "100000\n");
    put(folder, "cpu.stat", "nr_periods 40\nnr_throttled 7\nthrottled_time 2500000\n");
    assert_false(tine_quota_read(folder, &(tine_cpu_quota){0}));
    put(folder, "cpu.cfs_quota_us", "150000\n");
    assert_quota(folder);

    folder = test_folder();
    put(folder, "cpu.max", "max 100000\n");
    put(folder, "cpu.stat", "usage_usec 9\nnr_periods 40\nnr_throttled 7\nthrottled_usec 2500\n");
    assert_false(tine_quota_read(folder, &(tine_cpu_quota){0}));
    put(folder, "cpu.max", "150000 100000\n");
    assert_quota(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cgroup_above_a_process_is_found),
        cmocka_unit_test(version_1_goes_first_and_a_container_sees_its_own_as_the_root),
        cmocka_unit_test(both_versions_give_nanoseconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
