#include "support/support.h"

#include "base/array.h"
#include "base/file.h"
#include "base/machine.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static rks_context *with(const char *name, const char *value)
{
    rks_context *ctx = test_context("");
    assert_ok(rks_context_store(ctx, name, value, &test_err));
    return ctx;
}

static void times_take_units(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {{"3ms", 0.003}, {"2.5s", 2.5},     {" 2.5 S\r\n", 2.5}, {"7", 7},
                 {"1min", 60},   {"40us", 0.00004}, {"40µs", 0.00004},   {"1e3ns", 1e-6}};
    for (size_t i = 0; i < RKS_COUNT(cases); i++) {
        double seconds = 0;
        assert_ok(rks_setting_seconds(with("end", cases[i].text), "end", &seconds, &test_err));
        assert_near(seconds, cases[i].seconds, 0);
    }
    static const char *const wrong[] = {"", "ms", "2,5s", "3 parsecs", "nan", "1s 2s"};
    for (size_t i = 0; i < RKS_COUNT(wrong); i++)
        assert_fails(rks_setting_seconds(with("end", wrong[i]), "end", &(double){0}, &test_err),
                     RKS_ERR_USAGE, "give a time");
}

static void limits_take_effect_or_are_refused(void **state)
{
    (void)state;
    assert_int_equal(rks_memory(with("memory", "512M")), 512 << 20);
    assert_int_equal(rks_memory(with("memory", "1.5 gib")), 1536 << 20);
    assert_int_equal(rks_workers(with("workers", "7")), 7);
    rks_context *ctx = test_context("");
    assert_fails(rks_context_set(ctx, "memory", "512", &test_err), RKS_ERR_USAGE, "at least 16M");
    assert_fails(rks_context_set(ctx, "memory", "-1G", &test_err), RKS_ERR_USAGE, "give a size");
    assert_fails(rks_context_set(ctx, "workers", "2x", &test_err), RKS_ERR_USAGE, "whole number");
    assert_fails(rks_context_set(ctx, "wrokers", "2", &test_err), RKS_ERR_USAGE, "unknown option");
    assert_null(rks_setting(ctx, "memory"));
}

static void put(const char *folder, const char *name, const char *text)
{
    assert_ok(rks_folder_create(test_path(folder), 0700, &test_err));
    test_write(test_format("%s/%s", folder, name), text, strlen(text));
}

static void a_parent_control_group_limits_too(void **state)
{
    (void)state;
    put("v2/proc/self", "cgroup", "0::/user.slice/session\n");
    put("v2/sys/fs/cgroup/user.slice/session", "memory.max", "max\n");
    put("v2/sys/fs/cgroup/user.slice/session", "cpu.max", "max 100000\n");
    assert_true(rks_machine_memory(test_path("v2")) > 300000000);
    put("v2/sys/fs/cgroup/user.slice", "memory.max", "300000000\n");
    put("v2/sys/fs/cgroup/user.slice", "cpu.max", "50000 100000\n");
    assert_int_equal(rks_machine_memory(test_path("v2")), 300000000);
    assert_int_equal(rks_machine_cores(test_path("v2")), 1);

    put("v1/proc/self", "cgroup", "5:cpu,cpuacct:/job\n4:memory:/job\n");
    put("v1/sys/fs/cgroup/memory/job", "memory.limit_in_bytes", "200000000\n");
    put("v1/sys/fs/cgroup/cpu,cpuacct/job", "cpu.cfs_quota_us", "100000\n");
    put("v1/sys/fs/cgroup/cpu,cpuacct/job", "cpu.cfs_period_us", "100000\n");
    assert_int_equal(rks_machine_memory(test_path("v1")), 200000000);
    assert_int_equal(rks_machine_cores(test_path("v1")), 1);

    put("rhel7/proc/self", "cgroup", "7:cpuset:/\n5:cpuacct,cpu:/job\n");
    put("rhel7/sys/fs/cgroup/cpu,cpuacct/job", "cpu.cfs_quota_us", "100000\n");
    put("rhel7/sys/fs/cgroup/cpu,cpuacct/job", "cpu.cfs_period_us", "100000\n");
    assert_int_equal(symlink("cpu,cpuacct", test_path("rhel7/sys/fs/cgroup/cpu")), 0);
    assert_int_equal(rks_machine_cores(test_path("rhel7")), 1);
}

static void spilling_avoids_a_ram_disk(void **state)
{
    (void)state;
    setenv("TMPDIR", "/dev/shm", 1);
    assert_string_not_equal(rks_tmp_folder(test_context("")), "/dev/shm");
    assert_string_equal(rks_tmp_folder(with("tmp", "/dev/shm")), "/dev/shm");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_take_units),
        cmocka_unit_test(limits_take_effect_or_are_refused),
        cmocka_unit_test(a_parent_control_group_limits_too),
        cmocka_unit_test(spilling_avoids_a_ram_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
