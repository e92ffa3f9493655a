/* labels: threads */
#include "support/support.h"

#include "base/parallel.h"

enum { TASKS = 1000, THREADS = 4 };

typedef struct tally {
    int runs[TASKS];
    size_t by_worker[THREADS];
    size_t first_failing;
} tally;

static rks_status count_run(void *job, size_t task, unsigned worker, rks_error *err)
{
    tally *counts = job;
    counts->runs[task]++;
    counts->by_worker[worker]++;
    return task < counts->first_failing ? RKS_OK : rks_fail(err, RKS_ERR_IO, "task %zu.", task);
}

static void every_task_runs_once(void **state)
{
    (void)state;
    tally counts = {.first_failing = TASKS};
    assert_ok(rks_parallel(test_context(""), THREADS, TASKS, count_run, &counts, &test_err));
    for (size_t task = 0; task < TASKS; task++)
        assert_int_equal(counts.runs[task], 1);
}

static void the_lowest_failure_is_reported(void **state)
{
    (void)state;
    tally counts = {.first_failing = 500};
    assert_fails(rks_parallel(test_context(""), THREADS, TASKS, count_run, &counts, &test_err),
                 RKS_ERR_IO, "task 500.");
    assert_int_equal(counts.runs[TASKS - 1], 0);
}

static void a_copy_is_cancelled_with_its_original(void **state)
{
    (void)state;
    tally counts = {.first_failing = TASKS};
    rks_context *original = test_context("");
    rks_context *copy;
    assert_ok(rks_context_copy(original, &copy, &test_err));
    rks_context_cancel(original);
    assert_fails(rks_parallel(copy, THREADS, TASKS, count_run, &counts, &test_err),
                 RKS_ERR_CANCELLED, "interrupted");
    assert_int_equal(counts.runs[0], 0);
    rks_context_close(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(the_lowest_failure_is_reported),
        cmocka_unit_test(a_copy_is_cancelled_with_its_original),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
