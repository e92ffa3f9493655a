/* SQLite's own allocations fail in turn, which the fault driver cannot reach. */
#include "support/support.h"

#include <rankscope/fleet.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

/* A prime, so that the sample does not fall in step with a loop. */
enum { STRIDE = 29 };

static sqlite3_mem_methods real;
static long countdown;

static void *allocate(int size)
{
    return --countdown == 0 ? NULL : real.xMalloc(size);
}

static void *reallocate(void *old, int size)
{
    return --countdown == 0 ? NULL : real.xRealloc(old, size);
}

static const char *copy_of_store(void)
{
    size_t size;
    const char *bytes = test_read(test_source("tests/data/fleet/version-1.db"), &size);
    return test_write("copy.db", bytes, size);
}

static void a_report_is_whole_or_fails(void **state)
{
    (void)state;
    rks_context *ctx = test_context("since=2025");
    const char *store = copy_of_store();
    rks_report *report;
    assert_ok(rks_fleet_report(ctx, store, &report, &test_err));
    json_object *whole = test_json(report);
    rks_report_close(report);
    int failures = 0;
    countdown = 0;
    for (long call = 1; countdown <= 0; call += STRIDE) {
        countdown = call;
        rks_status status = rks_fleet_report(ctx, store, &report, &test_err);
        if (status == RKS_OK)
            assert_true(json_object_equal(test_json(report), whole));
        else
            assert_int_equal(status, RKS_ERR_MEMORY);
        failures += status != RKS_OK;
        rks_report_close(report);
        assert_int_equal(sqlite3_memory_used(), 0);
    }
    countdown = 0;
    assert_true(failures > 10);
}

static void a_failed_add_leaves_no_store(void **state)
{
    (void)state;
    rks_context *ctx = test_context("workers=1");
    const char *store = test_path("new.db");
    const char *log = test_write("text.darshan", "text", 4);
    int failures = 0;
    countdown = 0;
    for (long call = 1; countdown <= 0; call += STRIDE) {
        countdown = call;
        rks_status status = rks_fleet_add(ctx, store, &log, 1, NULL, &test_err);
        if (status != RKS_OK) assert_int_equal(status, RKS_ERR_MEMORY);
        failures += status != RKS_OK;
        assert_int_equal(unlink(store) == 0, status == RKS_OK);
        assert_int_equal(sqlite3_memory_used(), 0);
    }
    countdown = 0;
    assert_true(failures > 10);
}

int main(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real);
    sqlite3_mem_methods failing = real;
    failing.xMalloc = allocate;
    failing.xRealloc = reallocate;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 1);
    sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_is_whole_or_fails),
        cmocka_unit_test(a_failed_add_leaves_no_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
