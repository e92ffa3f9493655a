/* Causes are followed through the layers, and advice fits the layer and the direction. */
#include "scene.h"

#define OUT "/scratch2/run/out.h5"

/* Eight ranks spend 50 s in large collective writes, which POSIX carries out as `below`. */
static scene collective(act below)
{
    below.file = "/scratch2/field";
    below.rank = -1;
    return (scene){8, 100,
                   .acts = {below,
                            {RKS_DARSHAN_MPIIO, below.file, -1, .collective = true, .calls = 80,
                             .size = below.calls * below.size / 80, .seconds = 400,
                             .slowest_seconds = 50, .slowest_rank = 5, .fastest_seconds = 50}}};
}

static void follows_waiting_to_the_aggregator(void **state)
{
    (void)state;
    scene what = collective((act){.calls = 400000,
                                  .size = 256,
                                  .seconds = 48,
                                  .slowest_rank = 2,
                                  .slowest_seconds = 48,
                                  .slowest_bytes = 400000 * 256});
    json_object *finding = expect_first(&what, "small_requests", 48);
    assert_int_equal(number_at(finding, "/ranks/0"), 2);
    assert_contains(text_at(finding, "/evidence/0"), "rank 2, the aggregator");
    assert_contains(text_at(finding, "/advice"), "gaps");
    assert_near(number_at(finding_of(scene_report(&what, ""), "inside_mpiio"), "/seconds"), 2,
                1e-6);

    what.acts[0].calls = 100;
    what.acts[0].size = 1024000;
    what.acts[0].seconds = 1;
    what.acts[0].meta_seconds = 47;
    assert_int_equal(number_at(expect_first(&what, "metadata", 47), "/ranks/0"), 2);
}

static void names_a_slow_aggregator(void **state)
{
    (void)state;
    scene what = collective((act){.calls = 80,
                                  .size = 8 * MIB,
                                  .seconds = 120,
                                  .slowest_rank = 2,
                                  .slowest_seconds = 50,
                                  .slowest_bytes = 80 * MIB});
    assert_int_equal(number_at(expect_first(&what, "stragglers", 35), "/ranks/0"), 2);
}

static void names_a_late_rank(void **state)
{
    (void)state;
    scene what =
        collective((act){.calls = 80, .size = 8 * MIB, .seconds = 16, .slowest_seconds = 2});
    what.acts[1].fastest_seconds = 3;
    what.acts[1].fastest_rank = 6;
    json_object *finding = expect_first(&what, "inside_mpiio", 48);
    assert_contains(text_at(finding, "/summary"), "wait for rank 6");
    assert_contains(text_at(finding, "/example"), "record --trace");
}

/* Two ranks make independent calls of 512 bytes on a file of the given length. */
static scene independent(bool reads, double length)
{
    scene what = {2, 100};
    for (int i = 0; i < 4; i++)
        what.acts[i] = (act){i < 2 ? RKS_DARSHAN_POSIX : RKS_DARSHAN_MPIIO,
                             OUT,
                             i % 2,
                             reads,
                             .calls = 9000,
                             .size = 512,
                             .seconds = 40,
                             .length = length};
    return what;
}

static void tells_data_from_metadata_by_the_bytes(void **state)
{
    (void)state;
    scene what = independent(true, 1e12);
    assert_contains(text_at(expect_first(&what, "small_requests", 40), "/example"),
                    "coll_metadata_ops");
    what = independent(true, 2 * 9000 * 512);
    json_object *finding = expect_first(&what, "small_requests", 40);
    assert_contains(text_at(finding, "/advice"), "the data itself. Read collectively");
    assert_contains(text_at(finding, "/example"), "H5FD_MPIO_COLLECTIVE");

    /* HDF5's own records outweigh the file's length. */
    what = independent(false, 1e12);
    what.acts[4] = (act){RKS_DARSHAN_H5D, OUT, .calls = 2, .size = 9000 * 512, .seconds = 40};
    finding = expect_first(&what, "small_requests", 40);
    assert_contains(text_at(finding, "/advice"), "the data itself. Write collectively");
    assert_string_equal(text_at(finding, "/files/0/dataset"), "/grid");
    assert_contains(json_object_to_json_string(finding), "transfer mode is independent");
}

static void names_a_dataset_and_its_chunks(void **state)
{
    (void)state;
    scene what = {1, 100,
                  .acts = {{.file = OUT,
                            .reads = true,
                            .calls = 19200,
                            .size = 65536,
                            .seconds = 40,
                            .length = 1e8},
                           {RKS_DARSHAN_H5D, OUT, .reads = true, .calls = 8, .size = 98304,
                            .seconds = 60, .selection = {2000, 1}}}};
    json_object *finding = expect_first(&what, "dataset_layout", 20 + 40 * (1 - 24 / 38400.0));
    assert_contains(text_at(finding, "/summary"), "Dataset /grid");
    assert_contains(text_at(finding, "/advice"), "Chunk the dataset");
    assert_contains(text_at(finding, "/example"), "{2000, 1}");
    what.acts[1].chunk[0] = 1;
    what.acts[1].chunk[1] = 8192;
    json_object *report = scene_report(&what, "");
    assert_contains(text_at(report, "/findings/0/evidence/0"), "chunks of 1 x 8192");
    assert_null(finding_of(report, "repeated_reads"));
    assert_false(
        test_contains(json_object_to_json_string(scene_report(&what, "hide-paths")), "grid"));
}

static void knows_the_open_flags(void **state)
{
    (void)state;
    rks_supplement_file file = {rks_darshan_id_of("/data"), RKS_FILE_APPEND};
    scene what = {1, 100,
                  .acts = {{.file = "/data",
                            .opens = 100,
                            .calls = 100,
                            .size = 4 * MIB,
                            .seconds = 20,
                            .length = 4 * MIB}}};
    json_object *unsure = expect_first(&what, "repeated_writes", 19.8);
    assert_string_equal(text_at(unsure, "/level"), "warn");
    assert_contains(text_at(unsure, "/summary"), "Unless the job appends");

    what.supplement = (rks_supplement){true, .files = {&file, 1}};
    expect_first(&what, "plain_transfer", 0);
    file.flags = 0;
    assert_string_equal(text_at(expect_first(&what, "repeated_writes", 19.8), "/level"), "high");
    file.flags = RKS_FILE_DSYNC;
    assert_contains(text_at(expect_first(&what, "frequent_syncs", 15), "/advice"),
                    "without O_DSYNC");
    file.flags = RKS_FILE_DIRECT;
    what.acts[0] =
        (act){.file = "/data", .backward = true, .calls = 9000, .size = 4096, .seconds = 20};
    assert_contains(text_at(expect_first(&what, "random_access", 20), "/summary"),
                    "with O_DIRECT go to random places");
}

static void advice_follows_the_direction(void **state)
{
    (void)state;
    scene what = {
        1, 100, .acts = {{.file = "/a", .reads = true, .calls = 9000, .size = 80, .seconds = 20}}};
    assert_contains(text_at(expect_first(&what, "small_requests", 20), "/advice"), "Read 1 MiB");
    what = independent(true, 1e12);
    for (int i = 0; i < 4; i++)
        what.acts[i].file = "/plain";
    assert_contains(text_at(expect_first(&what, "small_requests", 40), "/example"),
                    "MPI_File_read_at_all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_waiting_to_the_aggregator),
        cmocka_unit_test(names_a_slow_aggregator),
        cmocka_unit_test(names_a_late_rank),
        cmocka_unit_test(tells_data_from_metadata_by_the_bytes),
        cmocka_unit_test(names_a_dataset_and_its_chunks),
        cmocka_unit_test(knows_the_open_flags),
        cmocka_unit_test(advice_follows_the_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
