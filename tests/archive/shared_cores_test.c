/* A rank that had to share its core is not a slow rank. */
#include "archive/scene.h"
#include <string.h>

enum { STEPS = 20, WORK = 40000, PERIOD = 4000, STEP = 2 * WORK + 100 };

/* Rank 1 takes twice as long as the others. The arguments say how often its samples come, and how
 * long it stood in the queue for a core. */
static json_object *findings(uint64_t sample_spacing, uint64_t queued)
{
    const char *folder = scene_folder();
    for (int32_t rank = 0; rank < 3; rank++) {
        actor a = {0};
        actor_start(&a, folder, rank, 3);
        actor_collective(&a, RKS_RAW_MPI_Init, 10, 1000);
        uint64_t length = rank == 1 ? 2 * WORK : WORK;
        uint64_t spacing = rank == 1 ? sample_spacing : PERIOD;
        uint64_t now = 1000;
        for (int step = 0; step < STEPS; step++, now += STEP) {
            for (uint64_t time = now + spacing / 2; time < now + length; time += spacing)
                actor_add(&a, 0,
                          (rks_raw_event){.start = time,
                                          .end = time,
                                          .ns = UINT64_C(1000) * PERIOD,
                                          .path = actor_path(&a, "main>solve"),
                                          .kind = RKS_RAW_SAMPLE});
            actor_collective(&a, RKS_RAW_MPI_Barrier, now + length, now + STEP);
        }
        actor_collective(&a, RKS_RAW_MPI_Finalize, now, now + 10);
        a.process.queued_ns = rank == 1 ? 1000 * queued : 0;
        a.process.cores = 1;
        actor_end(&a, RKS_RAW_EXITED, now + 20);
    }
    return test_at(scene_report(folder), "/findings");
}

static const char *first_id(json_object *list)
{
    return json_object_get_string(test_at(list, "/0/id"));
}

static void time_without_a_core_is_not_blamed_on_the_rank(void **state)
{
    (void)state;
    json_object *list = findings(UINT64_C(2) * PERIOD, (uint64_t)STEPS * WORK);
    assert_string_equal(first_id(list), "shared_cores");
    assert_int_equal(json_object_array_length(list), 1);
    assert_int_equal(json_object_get_int(test_at(list, "/0/moment/rank")), 1);
    assert_contains(json_object_to_json_string(list), "For 0.800 rank-seconds of the useful work");
}

static void the_kernel_and_the_samples_must_both_show_it(void **state)
{
    (void)state;
    assert_string_equal(first_id(findings(PERIOD, (uint64_t)STEPS * WORK)), "slow_rank");
    assert_string_equal(first_id(findings(UINT64_C(2) * PERIOD, 0)), "slow_rank");
}

/* Two threads begin together, and the second takes four times as long as the first. */
static const char *threads_with_samples_every(uint64_t first_spacing, uint64_t second_spacing)
{
    enum { SHORT = STEPS * WORK, LONG = 4 * SHORT };
    const char *folder = scene_folder();
    actor a = {0};
    actor_start(&a, folder, 0, 0);
    for (uint32_t thread = 1; thread <= 2; thread++) {
        uint64_t spacing = thread == 1 ? first_spacing : second_spacing;
        rks_raw_add_thread(a.writer, 7, a.process.start);
        for (uint64_t time = spacing; time <= (thread == 1 ? SHORT : LONG); time += spacing) {
            actor_add(&a, thread,
                      (rks_raw_event){.start = time,
                                      .end = time,
                                      .ns = UINT64_C(1000) * PERIOD,
                                      .path = actor_path(&a, "solve"),
                                      .kind = RKS_RAW_SAMPLE});
            a.process.queued_ns += 1000 * (spacing - PERIOD);
        }
    }
    actor_add(&a, 0,
              (rks_raw_event){.start = LONG,
                              .end = LONG,
                              .ns = UINT64_C(1000) * LONG,
                              .path = actor_path(&a, "main"),
                              .kind = RKS_RAW_SAMPLE,
                              .flags = RKS_RAW_OFF_CPU});
    actor_end(&a, RKS_RAW_EXITED, LONG + 1);
    return json_object_to_json_string(test_at(scene_report(folder), "/findings"));
}

static void a_crowded_node_does_not_hide_uneven_threads(void **state)
{
    (void)state;
    const uint64_t crowded = UINT64_C(4) * PERIOD;
    assert_contains(threads_with_samples_every(crowded, crowded), "thread_imbalance");
    const char *explained = threads_with_samples_every(PERIOD, crowded);
    assert_contains(explained, "shared_cores");
    assert_null(strstr(explained, "thread_imbalance"));
}

/* Steps of 5.13 ms spend 30% in `pack`. At some ticks the thread loses its core, and gets its
 * sample when it runs again. */
static void sampled_shares_stay_right_on_a_crowded_node(void **state)
{
    (void)state;
    enum { LENGTH = 5130, PACKING = 1539 };
    const char *folder = scene_folder();
    actor a = {0};
    actor_start(&a, folder, 0, 1);
    uint64_t seed = 1, lost = 0, tick = PERIOD, packed = 0, cpu = 1;
    for (; cpu < 8000000; cpu += LENGTH) {
        while (tick < cpu + LENGTH) {
            static const uint64_t pauses[] = {0, PERIOD, 7000};
            uint64_t pause = pauses[test_random(&seed) % RKS_COUNT(pauses)];
            bool packs = tick - cpu < PACKING;
            lost += pause;
            packed += packs ? pause : 0;
            actor_add(&a, 0,
                      (rks_raw_event){.start = tick + lost,
                                      .end = tick + lost,
                                      .ns = UINT64_C(1000) * PERIOD,
                                      .path = actor_path(&a, packs ? "main>pack" : "main>solve"),
                                      .kind = RKS_RAW_SAMPLE});
            tick += PERIOD;
        }
        packed += PACKING;
        actor_collective(&a, RKS_RAW_MPI_Barrier, cpu + lost + LENGTH, cpu + lost + LENGTH);
    }
    actor_end(&a, RKS_RAW_EXITED, cpu + lost + 1);
    json_object *regions = test_at(scene_report(folder), "/regions");
    assert_string_equal(json_object_get_string(test_at(regions, "/1/name")), "pack");
    assert_near(json_object_get_double(test_at(regions, "/1/exclusive_s")) * 1e6 /
                    (double)(cpu + lost),
                (double)packed / (double)(cpu + lost), 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_without_a_core_is_not_blamed_on_the_rank),
        cmocka_unit_test(sampled_shares_stay_right_on_a_crowded_node),
        cmocka_unit_test(a_crowded_node_does_not_hide_uneven_threads),
        cmocka_unit_test(the_kernel_and_the_samples_must_both_show_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
