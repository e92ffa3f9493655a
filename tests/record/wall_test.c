/* Time on the wall, for threads whose calls are made up here. */
#include "support/support.h"

#include "record/wall.h"
#include <stdlib.h>

#define MS UINT64_C(1000000)

enum { LEVEL = 6, SHIFT = RKS_MAPPED_BUSY_SHIFT + LEVEL }; /* bins of 17 ms, for 8.6 s */

typedef struct process {
    rks_mapped_header header;
    _Alignas(RKS_MAPPED_UNIT) rks_mapped_thread thread;
} process;

static void add_millisecond(process *to, uint64_t start)
{
    rks_mapped_thread *thread = &to->thread;
    thread->level = LEVEL;
    if (!thread->busy_span.first_start) thread->busy_span.first_start = start;
    thread->busy_span.last_end = start + MS;
    thread->layer_ns[RKS_LAYER_POSIX] += MS;
    uint64_t early = RKS_MIN((((start >> SHIFT) + 1) << SHIFT) - start, MS);
    thread->busy[start >> SHIFT] += early;
    thread->busy[(start >> SHIFT) + 1] += MS - early;
}

static void add_calls(process *to, uint64_t first_ms, uint64_t end_ms)
{
    for (uint64_t ms = first_ms; ms < end_ms; ms++)
        add_millisecond(to, ms * MS);
}

static rks_supplement_wall wall_of(const process all[4], uint64_t shift_each)
{
    rks_counters counters[4];
    for (size_t i = 0; i < 4; i++)
        counters[i] = (rks_counters){
            (const uint8_t *)&all[i], sizeof *all, .shift_ns = (int64_t)(i * shift_each),
            .header.newest_thread = offsetof(process, thread) / RKS_MAPPED_UNIT};
    return rks_wall_of(counters, 4);
}

static void side_by_side_counts_once_and_turns_add_up(void **state)
{
    (void)state;
    process all[4] = {0};
    for (int i = 0; i < 4; i++)
        add_calls(&all[i], 1000, 3000);
    rks_supplement_wall wall = wall_of(all, 0);
    assert_float_equal(wall.least_s, 2, 1e-3);
    assert_float_equal(wall.most_s, 2, 1e-3);
    /* Sessions that began 3 s apart. */
    wall = wall_of(all, 3000 * MS);
    assert_float_equal(wall.least_s, 8, 1e-3);
    assert_float_equal(wall.most_s, 8, 1e-3);
}

static void short_processes_in_one_bin_are_kept_apart(void **state)
{
    (void)state;
    process all[4] = {0};
    for (uint64_t i = 0; i < 4; i++)
        add_calls(&all[i], 1 + 3 * i, 4 + 3 * i);
    assert_float_equal(wall_of(all, 0).likely_s, 0.012, 1e-4);
}

static void the_bounds_hold_the_truth(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 20; seed++) {
        process all[4] = {0};
        unsigned random = seed;
        double truth = 0;
        for (uint64_t ms = 1; ms < 5000; ms++) {
            bool any = false;
            for (int i = 0; i < 4; i++) {
                if ((unsigned)rand_r(&random) % 25 >= seed) continue;
                add_calls(&all[i], ms, ms + 1);
                any = true;
            }
            truth += any ? 1e-3 : 0;
        }
        rks_supplement_wall wall = wall_of(all, 0);
        assert_true(wall.least_s <= truth + 1e-6 && truth <= wall.most_s + 1e-6);
        assert_float_equal(wall.likely_s, truth, 0.03 * truth);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(side_by_side_counts_once_and_turns_add_up),
                                       cmocka_unit_test(short_processes_in_one_bin_are_kept_apart),
                                       cmocka_unit_test(the_bounds_hold_the_truth)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
