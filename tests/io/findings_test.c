/* Each cause on a log that has only that fault, with its cost worked out by hand. */
#include "scene.h"

#define OUT "/scratch2/run/out.dat"

static const rks_darshan_module MPIIO = RKS_DARSHAN_MPIIO;

/* 16 ranks with a file each, which takes 2 s on two neighbouring OSTs of eight. */
static scene file_per_rank(void)
{
    scene what = {16, 100};
    for (int rank = 0; rank < 16; rank++)
        what.acts[rank] = (act){.file = test_format("/scratch2/run/part.%d", rank),
                                .rank = rank,
                                .calls = 10,
                                .size = 16 * MIB,
                                .seconds = 2,
                                .stripes = 2,
                                .first_ost = rank % 8,
                                .host = test_format("node%d", rank / 4)};
    return what;
}

static void blames_an_ost_and_not_its_neighbours(void **state)
{
    (void)state;
    scene what = file_per_rank();
    for (int rank = 0; rank < 16; rank++)
        if (rank % 8 == 4 || rank % 8 == 5) what.acts[rank].seconds = 50;
    json_object *finding = expect_first(&what, "slow_ost", 48);
    assert_int_equal(json_object_array_length(test_at(finding, "/osts")), 1);
    assert_int_equal(number_at(finding, "/osts/0"), 5);
    assert_int_equal(number_at(finding, "/file_count"), 4);
    assert_string_equal(text_at(finding, "/owner"), "system");
    assert_string_equal(text_at(finding, "/level"), "high");
    assert_null(finding_of(scene_report(&what, "threshold=slow_factor=30"), "slow_ost"));
}

static void blames_a_host(void **state)
{
    (void)state;
    scene what = file_per_rank();
    for (int rank = 8; rank < 12; rank++)
        what.acts[rank].seconds = 30;
    assert_string_equal(text_at(expect_first(&what, "slow_host", 28), "/hosts/0"), "node2");
}

static void tells_a_slow_rank_from_a_busy_one(void **state)
{
    (void)state;
    scene what = file_per_rank();
    what.acts[3].seconds = 34;
    assert_int_equal(number_at(expect_first(&what, "stragglers", 30), "/ranks/0"), 3);
    what.acts[3].calls = 170;
    expect_first(&what, "imbalance", 30);
}

static void one_stripe_explains_one_writer_and_the_waiting(void **state)
{
    (void)state;
    scene what = {8, 100,
                  .acts = {{.file = "/scratch2/it's/out",
                            .rank = -1,
                            .calls = 1024,
                            .size = 4 * MIB,
                            .seconds = 40,
                            .slowest_seconds = 40,
                            .slowest_bytes = 4096 * MIB,
                            .stripes = 1},
                           {MPIIO, "/scratch2/it's/out", -1, .collective = true, .calls = 64,
                            .size = 64 * MIB, .seconds = 8 * 48, .slowest_seconds = 48,
                            .slowest_bytes = 512 * MIB}}};
    json_object *finding = expect_first(&what, "few_stripes", 42);
    assert_contains(text_at(finding, "/summary"), "Rank 0 writes all 4.00 GiB");
    assert_string_equal(text_at(finding, "/example"), "lfs setstripe -c 8 '/scratch2/it'\\''s'");
    assert_int_equal(json_object_array_length(test_at(scene_report(&what, ""), "/findings")), 1);
    what.acts[0].stripes = 8;
    assert_contains(text_at(expect_first(&what, "one_writer", 42), "/example"), "cb_nodes");
}

static void finds_repetition_and_not_gaps(void **state)
{
    (void)state;
    scene what = {
        1, 100,
        .acts = {{.file = OUT, .calls = 40, .size = 8 * MIB, .seconds = 20, .length = 80 * MIB}}};
    expect_first(&what, "repeated_writes", 15);
    what.acts[0].reads = true;
    assert_contains(text_at(expect_first(&what, "repeated_reads", 15), "/summary"), "4.0 times");
    what.acts[0].length = 8000 * MIB;
    expect_first(&what, "plain_transfer", 0);
}

static void prices_the_habits_of_one_process(void **state)
{
    (void)state;
    static const struct {
        act habit;
        const char *id;
        double seconds;
    } cases[] = {
        {{.calls = 9000, .size = 80, .seconds = 20}, "small_requests", 20},
        {{RKS_DARSHAN_DFS, .calls = 9000, .size = 80, .seconds = 20}, "small_requests", 20},
        {{.calls = 9000, .size = MIB, .seconds = 20}, "plain_transfer", 0},
        {{.calls = 100, .size = 4 * MIB, .seconds = 20, .syncs = 100}, "frequent_syncs", 15},
        {{.backward = true, .calls = 101, .size = 196608, .seconds = 40.4}, "random_access", 10},
        {{.backward = true, .calls = 1000, .size = 80, .seconds = 20, .length = 80},
         "repeated_writes",
         19.98},
        {{.calls = 900, .size = 80, .seconds = 10, .opens = 900, .meta_seconds = 20},
         "metadata",
         30},
        {{.calls = 900, .size = 80, .seconds = 20, .opens = 900, .meta_seconds = 10},
         "small_requests",
         30},
        {{.meta_seconds = 30, .opens = 5000}, "metadata", 30},
        {{RKS_DARSHAN_STDIO, .calls = 1024, .size = MIB, .seconds = 21}, "slow_streams", 20},
    };
    for (size_t i = 0; i < RKS_COUNT(cases); i++) {
        scene what = {1, 100, .acts = {cases[i].habit}};
        what.acts[0].file = OUT;
        expect_first(&what, cases[i].id, cases[i].seconds);
    }
}

static void blames_the_many_files_beside_the_worst(void **state)
{
    (void)state;
    scene what = {1, 100};
    for (int i = 0; i < 39; i++)
        what.acts[i] = (act){.file = test_format("/f%d", i), .meta_seconds = i ? 0.25 : 50};
    assert_int_equal(number_at(expect_first(&what, "metadata", 59.5), "/file_count"), 39);
}

static scene two_layers(double size, double posix_seconds)
{
    scene what = {2, 100};
    for (int rank = 0; rank < 2; rank++) {
        act call = {.file = OUT, .rank = rank, .calls = 2000, .size = size, .length = 1e12};
        what.acts[rank] = what.acts[2 + rank] = call;
        what.acts[rank].seconds = posix_seconds;
        what.acts[2 + rank].module = MPIIO;
        what.acts[2 + rank].seconds = 40;
        what.acts[2 + rank].collective = true;
    }
    return what;
}

static void compares_the_layers(void **state)
{
    (void)state;
    scene what = two_layers(MIB, 10);
    expect_first(&what, "inside_mpiio", 30);
    assert_near(number_at(scene_report(&what, ""), "/verdict/io_s"), 40, 1e-9);

    what = two_layers(MIB, 40);
    what.acts[0].calls = what.acts[1].calls = 8000;
    expect_first(&what, "extra_traffic", 30);

    what = two_layers(MIB, 40);
    what.acts[0].misaligned = what.acts[1].misaligned = 2000;
    expect_first(&what, "misaligned", 20);

    what = two_layers(196608, 40);
    what.acts[2].collective = what.acts[3].collective = false;
    expect_first(&what, "independent_calls", 10);

    what = two_layers(MIB, 40);
    what.acts[4] = (act){RKS_DARSHAN_H5D, OUT, .calls = 10, .size = 100 * MIB, .seconds = 65};
    expect_first(&what, "inside_library", 25);
}

static void never_advises_what_the_job_does(void **state)
{
    (void)state;
    scene what = two_layers(80, 40);
    assert_contains(text_at(expect_first(&what, "small_requests", 40), "/advice"), "already");
    what.acts[2].collective = what.acts[3].collective = false;
    assert_contains(text_at(expect_first(&what, "small_requests", 40), "/example"), "write_at_all");
}

static void advises_on_what_took_the_time(void **state)
{
    (void)state;
    scene what = {1, 100,
                  .acts = {{.file = OUT, .calls = 9000, .size = MIB, .seconds = 20},
                           {MPIIO, "/log", .calls = 1, .size = MIB, .seconds = 0.01}}};
    assert_false(
        test_contains(text_at(expect_first(&what, "plain_transfer", 0), "/advice"), "MPI"));
    what.acts[0].module = MPIIO;
    assert_contains(text_at(expect_first(&what, "plain_transfer", 0), "/advice"), "non-blocking");

    what.acts[0] = (act){.file = "/home/ann/it's",
                         .reads = true,
                         .calls = 10,
                         .size = MIB,
                         .seconds = 20,
                         .length = MIB};
    assert_string_equal(text_at(expect_first(&what, "repeated_reads", 18), "/example"),
                        "cp '/home/ann/it'\\''s' \"$TMPDIR\"");
    what.partial = true;
    assert_contains(text_at(finding_of(scene_report(&what, ""), "partial_data"), "/example"),
                    "MAX_RECORDS 100000 POSIX'");
}

static void shares_of_one_layer_add_up(void **state)
{
    (void)state;
    scene what = {1, 100,
                  .acts = {{.file = OUT, .reads = true, .calls = 9000, .size = 80, .seconds = 20},
                           {MPIIO, "/log", .calls = 9000, .size = 80, .seconds = 5}}};
    json_object *finding = expect_first(&what, "small_requests", 25);
    assert_false(test_contains(json_object_to_json_string(finding), "POSIX writes"));
}

static void says_first_that_io_is_negligible(void **state)
{
    (void)state;
    scene what = {1, 1000, .acts = {{.file = OUT, .calls = 9000, .size = 80, .seconds = 20}}};
    json_object *report = scene_report(&what, "");
    assert_string_equal(text_at(report, "/findings/0/id"), "io_negligible");
    assert_string_equal(text_at(report, "/findings/1/level"), "info");
    report = scene_report(&what, "threshold=Negligible-Share=1%");
    assert_string_equal(text_at(report, "/findings/0/level"), "warn");

    scene trial = {1, 1, .acts = {{.file = OUT, .calls = 90000, .size = 16, .seconds = 0.8}}};
    report = scene_report(&trial, "");
    assert_contains(text_at(report, "/findings/0/summary"), "in a run this short");
    assert_string_equal(text_at(report, "/findings/1/id"), "small_requests");

    scene few_calls = {1, 1, .acts = {{.file = OUT, .calls = 4000, .size = 16, .seconds = 0.8}}};
    report = scene_report(&few_calls, "");
    assert_string_equal(text_at(report, "/findings/1/id"), "small_requests");
}

static void doubts_impossible_and_partial_data(void **state)
{
    (void)state;
    scene what = {
        1, 100, .partial = true, .metadata = "rankscope_unrecorded=HDF5,mmap\nx=y",
        .acts = {{.file = OUT, .calls = 9, .size = 80, .seconds = 20, .meta_seconds = 700},
                 {.file = "/b", .calls = 1, .size = 1, .seconds = -50}}};
    json_object *report = scene_report(&what, "");
    assert_string_equal(text_at(report, "/findings/0/id"), "impossible_time");
    assert_near(number_at(report, "/verdict/io_s"), 20, 1e-9);
    assert_null(finding_of(report, "metadata"));
    assert_contains(text_at(report, "/findings/0/evidence/0"), OUT " (700 s)");
    assert_non_null(finding_of(report, "negative_time"));
    assert_non_null(finding_of(report, "partial_data"));
    assert_contains(text_at(finding_of(report, "unrecorded_layers"), "/summary"), "HDF5, mmap.");
    assert_contains(text_at(report, "/not_checked/0/reason"), "Lustre");

    what.run_time = 0;
    report = scene_report(&what, "");
    assert_string_equal(text_at(report, "/findings/0/id"), "unknown_run_time");
    assert_null(json_object_object_get(report, "duration_s"));
}

static void costs_never_exceed_the_io_time(void **state)
{
    (void)state;
    static const rks_darshan_module modules[] = {RKS_DARSHAN_POSIX, RKS_DARSHAN_MPIIO,
                                                 RKS_DARSHAN_STDIO, RKS_DARSHAN_H5D};
    uint64_t seed = 6;
#define PICK(count) (int)(test_random(&seed) % (count))
    for (int round = 0; round < 100; round++) {
        scene what = {1 + PICK(16), 10 + PICK(300)};
        for (int i = PICK(30); i >= 0; i--) {
            act *one = &what.acts[i];
            *one = (act){modules[PICK(4)], test_format("/scratch2/f%d", PICK(6))};
            one->rank = PICK((unsigned)what.processes + 1) - 1;
            one->reads = PICK(2);
            one->collective = one->backward = PICK(2);
            one->calls = one->misaligned = PICK(5000);
            one->size = 1 << PICK(26);
            one->seconds = one->slowest_seconds = PICK(40);
            one->meta_seconds = PICK(5);
            one->stripes = PICK(4);
            one->begin = PICK(200);
            one->end = PICK(3) ? one->begin + PICK(60) : 0;
            one->stats = one->syncs = PICK(2) * PICK(100);
            one->slowest_rank = PICK((unsigned)what.processes);
            one->slowest_seconds *= PICK(4) / 3.0;
            what.bursts[i] =
                (burst){one->slowest_rank, one->begin / 2, one->begin / 2 + 1 + PICK(9)};
        }
        what.traced = PICK(2);
        json_object *report = scene_report(&what, "drishti");
        json_object *findings = test_at(report, "/findings");
        double lost = 0;
        for (size_t i = 0; i < json_object_array_length(findings); i++)
            lost += number_at(json_object_array_get_idx(findings, i), "/seconds");
        assert_true(lost <= number_at(report, "/verdict/io_s") + 1e-6);
        assert_true(number_at(report, "/verdict/io_least_s") <= number_at(report, "/verdict/io_s"));
        assert_true(number_at(report, "/verdict/io_s") <= number_at(report, "/verdict/io_most_s"));
        assert_true(number_at(report, "/verdict/io_most_s") <= what.run_time + 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blames_an_ost_and_not_its_neighbours),
        cmocka_unit_test(blames_a_host),
        cmocka_unit_test(tells_a_slow_rank_from_a_busy_one),
        cmocka_unit_test(one_stripe_explains_one_writer_and_the_waiting),
        cmocka_unit_test(finds_repetition_and_not_gaps),
        cmocka_unit_test(prices_the_habits_of_one_process),
        cmocka_unit_test(blames_the_many_files_beside_the_worst),
        cmocka_unit_test(compares_the_layers),
        cmocka_unit_test(never_advises_what_the_job_does),
        cmocka_unit_test(advises_on_what_took_the_time),
        cmocka_unit_test(shares_of_one_layer_add_up),
        cmocka_unit_test(says_first_that_io_is_negligible),
        cmocka_unit_test(doubts_impossible_and_partial_data),
        cmocka_unit_test(costs_never_exceed_the_io_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
