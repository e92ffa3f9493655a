/* Definitions, shifts and the scope. */
#include "formats/otf2/archive.h"
#include "support/paper.h"
#include "support/support.h"
#include "trace/scope.h"
#include <stdlib.h>

#define FIELDS(...) ((const uint64_t[]){__VA_ARGS__})

static void sorts_regions_into_groups(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        rks_region_group group;
    } cases[] = {
        {"MPI_Issend", RKS_GROUP_MPI_P2P},
        {"mpi_waitall_", RKS_GROUP_MPI_P2P},
        {"MPI_Recv_init", RKS_GROUP_MPI_P2P},
        {"MPI_Irecv()", RKS_GROUP_MPI_P2P},
        {"MPI_Ialltoallw", RKS_GROUP_MPI_COLLECTIVE},
        {"MPI_Reduce_scatter", RKS_GROUP_MPI_COLLECTIVE},
        {"MPI_Reduce_local", RKS_GROUP_OTHER},
        {"MPI_File_write_all", RKS_GROUP_IO},
        {"MPI_Init", RKS_GROUP_OTHER},
        {"MPI_", RKS_GROUP_OTHER},
        {"mpi_setup", RKS_GROUP_COMPUTE},
        {"!$omp parallel @a.c:1", RKS_GROUP_COMPUTE},
        {"!$omp implicit barrier @a.c:9", RKS_GROUP_OPENMP},
    };
    paper *p = paper_open(1);
    for (size_t at = 0; at < RKS_COUNT(cases); at++)
        paper_region(p, cases[at].name);
    uint32_t kernel = rks_define_region(paper_defs(p), "saxpy", OTF2_PARADIGM_CUDA, 40, "", 0);
    rks_trace *trace = paper_trace(p, test_context(""));
    assert_int_equal(rks_trace_defs(trace)->regions[kernel].group, RKS_GROUP_COMPUTE);
    for (size_t at = 0; at < RKS_COUNT(cases); at++)
        if (rks_trace_defs(trace)->regions[at].group != cases[at].group)
            fail_msg("%s", cases[at].name);
    rks_trace_close(trace);
}

/* Locations 0 to 2 are ranks 2, 0 and 1; 3 is a stream of location 0, and 4 a thread of it. */
static rks_defs *tangled(void)
{
    rks_defs *defs;
    assert_ok(rks_defs_open(&defs, &test_err));
    rks_define_clock(defs, 1000, 500, 0, 0);
    rks_define_property(defs, "creator", "a test");
    rks_define_node(defs, "hen", "node", 1);
    rks_define_node(defs, "egg", "node", 0);
    for (int process = 0; process < 3; process++)
        rks_define_location(defs, "main", OTF2_LOCATION_TYPE_CPU_THREAD,
                            rks_define_process(defs, "pid 4711", 0), 0);
    uint32_t gpu = rks_define(defs, RKS_DEF_LOCATION_GROUP,
                              FIELDS(RKS_NONE, OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 0, 0));
    rks_define_location(defs, "stream", OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, gpu, 0);
    rks_define_location(defs, "thread", OTF2_LOCATION_TYPE_CPU_THREAD, 0, 0);
    rks_define_world(defs, OTF2_PARADIGM_MPI, (uint32_t[]){1, 2, 0}, 3);
    rks_define_comm(defs, "pair", OTF2_PARADIGM_MPI, (uint32_t[]){2, 1}, 2);
    rks_define_comm(defs, "one", OTF2_PARADIGM_MPI, (uint32_t[]){0}, 1);
    rks_define(defs, RKS_DEF_INTER_COMM, FIELDS(RKS_NONE, 2, 3, 0, 0));
    uint32_t global = rks_define(defs, RKS_DEF_GROUP,
                                 FIELDS(RKS_NONE, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                        OTF2_GROUP_FLAG_GLOBAL_MEMBERS, 1, 2));
    rks_define(defs, RKS_DEF_COMM, FIELDS(RKS_NONE, global, 77, 0));
    rks_define_topology(defs, "line", 1, (rks_dimension[]){{"x", 1, false}, {"y", 2, true}}, 2);
    assert_ok(rks_defs_finish(defs, &test_err));
    return defs;
}

static void check_tangled(const rks_defs *defs)
{
    assert_int_equal(defs->rank_count, 3);
    assert_memory_equal(defs->locations_by_rank, ((uint32_t[]){1, 2, 0, 4, 3}), 20);
    assert_int_equal(defs->locations[3].rank, 2);
    assert_int_equal(defs->locations[3].thread, 2);
    assert_int_equal(rks_comm_peer(defs, 1, 0, 1), 2);
    assert_int_equal(rks_comm_peer(defs, 1, 0, 2), RKS_NONE);
    assert_int_equal(rks_members_position(defs, &defs->comms[0].members, 4), 2);
    assert_int_equal(rks_comm_peer(defs, 3, 4, 0), 1);
    assert_int_equal(rks_comm_peer(defs, 3, 1, 0), 0);
    assert_int_equal(rks_comm_peer(defs, 4, 0, 1), 2);
    assert_int_equal(defs->comms[4].parent, RKS_NONE);
    assert_int_equal(defs->nodes[1].parent, RKS_NONE);
    assert_memory_equal(defs->topologies[0].locations, ((uint32_t[]){0, 2}), 8);
    assert_memory_equal(defs->topologies[0].coordinates, ((uint32_t[]){0, 0, 0, 1}), 16);
    assert_string_equal(rks_defs_property(defs, "creator"), "a test");
}

static void resolves_ranks_and_survives_packing(void **state)
{
    (void)state;
    rks_defs *defs = tangled();
    check_tangled(defs);
    uint8_t *bytes;
    size_t size;
    assert_ok(rks_defs_pack(defs, &bytes, &size, &test_err));
    rks_defs_close(defs);
    assert_ok(rks_defs_unpack(bytes, size, &defs, &test_err));
    check_tangled(defs);
    rks_defs_close(defs);
    while (size-- > 0)
        assert_fails(rks_defs_unpack(bytes, size, &defs, &test_err), RKS_ERR_FORMAT, "damaged");
    free(bytes);
}

static void understands_eztrace(void **state)
{
    (void)state;
    rks_trace *trace;
    assert_ok(
        rks_otf2_open(test_context(""), test_shared_trace("eztrace-lammps"), &trace, &test_err));
    const rks_defs *defs = rks_trace_defs(trace);
    assert_int_equal(defs->mpi_rank_count, 4);
    assert_int_equal(defs->locations[defs->ranks[3].locations[0]].id, 3 * 536870911ULL);
    assert_int_equal(rks_comm_peer(defs, 0, 0, 3), 3);
    assert_int_equal(rks_comm_peer(defs, rks_defs_index(defs, RKS_TYPE_COMM, 536870911), 1, 0), 1);
    unsigned distinct = 0;
    for (uint32_t region = 0; region < defs->region_count; region++)
        distinct += defs->regions[region].same_as == region;
    assert_int_equal(distinct, 13);
    rks_trace_close(trace);
}

static void shifts_move_times_and_stop_at_zero(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    paper_call(p, 0, "f", 5, 20);
    PAPER_EVENT(p, 1, 10, BUFFER_FLUSH, 12);
    rks_trace *trace = paper_trace(p, test_context(""));
    uint64_t first;
    uint64_t last;
    assert_ok(rks_trace_extent(trace, &first, &last, &test_err));
    assert_true(first == 5 && last == 20);
    assert_ok(
        rks_trace_set_alignment(trace, &(rks_alignment){(rks_clock[]){{-8}, {100}}}, &test_err));
    assert_ok(rks_trace_extent(trace, &first, &last, &test_err));
    assert_true(first == 0 && last == 110);
    rks_reader *reader;
    rks_batch batch;
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    assert_ok(rks_reader_start(reader, 1, &test_err));
    assert_ok(rks_reader_next(reader, &batch, &test_err));
    assert_int_equal(RKS_FIELDS(BufferFlush, &batch, 0)->stopTime, 112);
    rks_reader_close(reader);
    rks_trace_close(trace);
}

static void reads_the_scope(void **state)
{
    (void)state;
    rks_defs *defs = tangled();
    rks_scope scope;
    assert_ok(
        rks_scope_read(test_context("begin=3ms end=2s ranks=0-99:2,"), defs, &scope, &test_err));
    assert_true(scope.begin == 503 && scope.end == 2500 && scope.rank_count == 2);
    assert_int_equal(scope.location_count, 4);
    assert_memory_equal(scope.locations, ((uint32_t[]){0, 1, 3, 4}), 16);
    rks_scope_release(&scope);
    static const char *const wrong[][2] = {
        {"ranks=3", "only ranks 0 to 2"}, {"ranks=2-1", "not a list"},
        {"ranks=-1", "not a list"},       {"ranks=0-2:0", "not a list"},
        {"ranks=1;2", "not a list"},      {"begin=2s end=1s", "later than"},
    };
    for (size_t at = 0; at < RKS_COUNT(wrong); at++) {
        assert_fails(rks_scope_read(test_context(wrong[at][0]), defs, &scope, &test_err),
                     RKS_ERR_USAGE, wrong[at][1]);
        rks_scope_release(&scope);
    }
    rks_defs_close(defs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_regions_into_groups),
        cmocka_unit_test(resolves_ranks_and_survives_packing),
        cmocka_unit_test(shifts_move_times_and_stop_at_zero),
        cmocka_unit_test(reads_the_scope),
        cmocka_unit_test(understands_eztrace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
