/* Calls, points and clocks with known values, above all where the Python converter is wrong. */
#include "written.h"

static const uint64_t BLOCK = 1 << 24;

static paper *with_length(uint32_t ranks, uint64_t length)
{
    paper *p = paper_open(ranks);
    rks_define_clock(paper_defs(p), 1000000000, 0, length, 0);
    return p;
}

static void test_derived_columns(void **state)
{
    (void)state;
    paper *p = with_length(3, 100);
    paper_call(p, 0, "MPI_Wait", 10, 20);
    paper_call(p, 0, "work", 25, 26);
    paper_call(p, 1, "MPI_Wait", 5, 30);
    paper_call(p, 1, "work", 31, 40);
    paper_call(p, 2, "MPI_Wait", 10, 12);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "starts", "10 25 5 31 10");
    assert_column(file, "flags", "0 4 0 4 4");
    assert_column(file, "iter_index", "0 1 0 1 0");
    assert_column(file, "pct_enter", "127 0 0 255 255");
    assert_column(file, "pct_leave", "127 0 255 255 0");
    assert_column(file, "pct_dur_region", "127 0 255 255 0");
    assert_column(file, "gap_pct_enter", "0 0 255 0 0");
    assert_column(file, "gap_pct_leave", "0 0 255 0 0");
    assert_column(file, "gap_pct_dur_flat", "255 0 0 0 0");
    assert_column(file, "comp_prefix", "5 10 0 1 5");
    assert_string_equal(test_warnings(), "");
}

static void test_stray_leaves_lose_nothing(void **state)
{
    (void)state;
    paper *p = with_length(1, 100);
    paper_leave(p, 0, "main", 1);
    paper_call(p, 0, "a", 2, 3);
    paper_leave(p, 0, "main", 4);
    paper_call(p, 0, "a", 5, 6);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "starts", "2 5");
    assert_column(file, "depth", "0 0");
    assert_header(file, "/stray_leaves", "2");
    assert_header(file, "/incomplete", "null");
    assert_string_not_equal(test_warnings(), "");
}

static void test_open_calls_end_with_their_location(void **state)
{
    (void)state;
    paper *p = with_length(1, 100);
    paper_enter(p, 0, "main", 1);
    paper_call(p, 0, "a", 2, 3);
    paper_enter(p, 0, "MPI_Recv", 7);
    PAPER_EVENT(p, 0, 9, MPI_IRECV_REQUEST, 1);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "ends", "9 3 9");
    assert_column(file, "flags", "8 0 12");
    assert_header(file, "/calls_never_left", "2");
}

static void test_mismatched_leave_keeps_the_entered_region(void **state)
{
    (void)state;
    paper *p = with_length(1, 100);
    paper_enter(p, 0, "entered", 1);
    paper_leave(p, 0, "left", 2);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_header(file, "/regions", "[\"entered\"]");
    assert_column(file, "flags", "4");
    assert_header(file, "/mismatched_leaves", "1");
}

static void test_calling_contexts_are_calls(void **state)
{
    (void)state;
    paper *p = with_length(1, 100);
    uint64_t context =
        rks_define(paper_defs(p), RKS_DEF_CALLING_CONTEXT,
                   (const uint64_t[]){paper_region(p, "MPI_Wait"), RKS_NONE, RKS_NONE});
    for (uint64_t time = 10; time < 30; time += 10) {
        PAPER_EVENT(p, 0, time, CALLING_CONTEXT_ENTER, context, 2);
        PAPER_EVENT(p, 0, time + 5, CALLING_CONTEXT_LEAVE, context);
    }
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_header(file, "/regions", "[\"MPI_Wait\"]");
    assert_column(file, "ends", "15 25");
    assert_header(file, "/levels/0/other_events", "[]");
}

/* Deep enough that drafts wait in the store. The explicit length makes all calls long. */
static void test_deep_long_calls_keep_depth_and_derived_columns(void **state)
{
    (void)state;
    enum { DEPTH = 9000 };
    paper *p = with_length(1, 9 * BLOCK);
    for (uint64_t depth = 0; depth < DEPTH; depth++)
        paper_enter(p, 0, "recurse", depth);
    for (uint64_t depth = DEPTH; depth-- > 0;)
        paper_leave(p, 0, "recurse", 8 * BLOCK - depth);
    const rks_pv3d_file *file = written(p, "loss-level=0 time-block-length=16777216");
    assert_header(file, "/levels/0/n_rows", "0");
    assert_header(file, "/levels/0/long_intervals/columns/4", "\"depth:u16\"");
    assert_int_equal(written_column(file, "depth").values[300], 300);
    assert_int_equal(written_column(file, "pct_dur_region").values[0], 255);
    column ends = written_column(file, "ends");
    assert_int_equal(ends.count, DEPTH);
    for (size_t depth = 0; depth < DEPTH; depth++)
        assert_int_equal(ends.values[depth], 8 * BLOCK - depth);
}

static void test_compute_time_of_a_long_call_does_not_wrap(void **state)
{
    (void)state;
    paper *p = with_length(1, 31000000100);
    paper_call(p, 0, "MPI_Init", 0, 100);
    paper_call(p, 0, "MPI_Finalize", 1000000100, 31000000100);
    assert_column(written(p, "loss-level=0"), "comp_prefix", "0 1000000000");
}

static void test_iterations_pass_65535(void **state)
{
    (void)state;
    paper *p = with_length(1, 132000);
    for (uint64_t i = 0; i < 66000; i++)
        paper_call(p, 0, "MPI_Wait", 2 * i, 2 * i + 1);
    assert_int_equal(written_column(written(p, "loss-level=0"), "iter_index").values[65999], 65999);
}

static void test_calls_of_one_tick_go_by_depth(void **state)
{
    (void)state;
    paper *p = with_length(1, 100);
    paper_enter(p, 0, "outer", 5);
    paper_call(p, 0, "inner", 5, 5);
    paper_leave(p, 0, "outer", 5);
    paper_call(p, 0, "next", 5, 9);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "regions", "0 2 1");
    assert_column(file, "flags", "0 0 4");
}

static void test_copies_follow_local_rows_of_their_quantum(void **state)
{
    (void)state;
    paper *p = with_length(1, 2 * BLOCK);
    paper_enter(p, 0, "outer", 5);
    paper_call(p, 0, "inner", 5, 7);
    paper_leave(p, 0, "outer", BLOCK + 3);
    const rks_pv3d_file *file = written(p, "loss-level=0 time-block-length=16777216");
    assert_column(file, "regions", "1 0 0");
    assert_column(file, "ends", "7 16777215 3");
    assert_column(file, "flags", "4 2 1");
}

static void test_fields_keep_sign_and_size(void **state)
{
    (void)state;
    paper *p = with_length(1, 100);
    PAPER_EVENT(p, 0, 1, PARAMETER_INT, RKS_NONE, (uint64_t)-5);
    PAPER_EVENT(p, 0, 2, PARAMETER_INT, RKS_NONE, 200);
    PAPER_EVENT(p, 0, 3, MPI_IRECV_REQUEST, UINT64_MAX);
    PAPER_EVENT(p, 0, 4, PROGRAM_END, (uint64_t)INT64_MIN);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_column(file, "MpiIrecvRequest.requestID", "18446744073709551615");
    assert_column(file, "ParameterInt.value", "65531 200");
    assert_header(file, "/levels/0/other_events/1/columns/2",
                  "{\"name\":\"value\",\"dtype\":\"u16\",\"encoding\":\"signed\"}");
    assert_column(file, "ParameterInt.parameter", "0 0");
    assert_column(file, "ProgramEnd.exitStatus", "0");
    assert_header(file, "/regions", "[\"<none>\"]");
}

static void test_strings_go_by_first_use(void **state)
{
    (void)state;
    static const char *const names[] = {"ocean", "air", "ice", "air"};
    paper *p = with_length(4, 100);
    for (uint32_t rank = 0; rank < 4; rank++)
        PAPER_EVENT(p, rank, 9 - rank, PROGRAM_BEGIN, rks_define_string(paper_defs(p), names[rank]),
                    0);
    const rks_pv3d_file *file = written(p, "workers=3");
    assert_header(file, "/strings", "[\"air\",\"ice\",\"ocean\"]");
    assert_column(file, "ProgramBegin.programName", "2 0 1 0");
}

static void test_clock_comes_from_events_outside_it(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    rks_define_clock(paper_defs(p), 1000000000, 300, 200, 0);
    paper_call(p, 0, "before", 100, 200);
    paper_call(p, 0, "after", 100 + 3 * BLOCK, 150 + 3 * BLOCK);
    const rks_pv3d_file *file = written(p, "loss-level=0 time-block-length=16777216");
    assert_header(file, "/clock/global_offset", "100");
    assert_header(file, "/declared_clock", "{\"global_offset\":300,\"trace_length\":200}");
    assert_column(file, "block", "0 3");
    assert_column(file, "ends", "100 50");
}

static void test_origin_ages_before_the_events(void **state)
{
    (void)state;
    const uint64_t now = UINT64_C(1700000000000000000);
    paper *p = with_length(1, now + 20);
    paper_call(p, 0, "a", now, now + 20);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_header(file, "/levels/0/n_blocks", "1");
    assert_column(file, "ends", "20");
}

static void test_end_on_the_last_boundary_gets_a_block(void **state)
{
    (void)state;
    paper *p = with_length(1, BLOCK);
    paper_call(p, 0, "main", 0, BLOCK);
    const rks_pv3d_file *file = written(p, "loss-level=0");
    assert_header(file, "/levels/0/n_blocks", "2");
    assert_header(file, "/levels/0/t1_q", "16777216");
}

static void test_block_length_is_explained(void **state)
{
    (void)state;
    const rks_pv3d_file *file = written(with_length(2, 0), "loss-level=0 time-block-length=40ms");
    assert_header(file, "/levels/0/block_len_q", "33554432");
    assert_contains(test_warnings(), "gives blocks of 33.6 ms");
    assert_header(file, "/levels/0/n_source", "0");
}

static paper *for_filters(void)
{
    paper *p = with_length(1, 100000);
    paper_enter(p, 0, "main", 1000);
    paper_send(p, 0, 2000, 2100, 0, 7, 64);
    paper_call(p, 0, "work", 3000, 5000);
    PAPER_EVENT(p, 0, 5500, OMP_FORK, 4);
    paper_leave(p, 0, "main", 6000);
    return p;
}

static void test_filters_and_levels(void **state)
{
    (void)state;
    const rks_pv3d_file *file = written(for_filters(), "loss-level=0 ignore-non-mpi-events");
    assert_column(file, "depth", "1");
    assert_column(file, "MpiSend.msgTag", "7");
    assert_header(file, "/levels/0/other_events/1", "null");
    assert_column(written(for_filters(), "loss-level=0 region-list=main,work"), "starts", "2000");
    file = written(for_filters(),
                   "loss-level=0 region-list=work region-list-mode=keep begin-time=1us");
    assert_column(file, "starts", "4000");
    assert_header(file, "/levels/0/other_events/0/name", "\"OmpFork\"");
    file = written(for_filters(), "loss-level=1 no-derived ignore-non-enter-leave");
    assert_column(file, "ends", "23 19");
    assert_header(file, "/levels/0/dropped", "1");
    assert_header(file, "/levels/0/block_columns/5", "null");
    assert_header(file, "/levels/0/other_events", "[]");
    file = written(for_filters(), "loss-level=1 quantize-mode=delta-ceil ll1-drop-threshold=0");
    assert_column(file, "ends", "23 8 19");
}

static void test_rank_labels(void **state)
{
    (void)state;
    static const char *const groups[] = {"pid 4711 ", "worker", "Rang \u0667", "1 x"};
    paper *p = with_length(1, 0);
    rks_defs *defs = paper_defs(p);
    for (size_t i = 0; i < RKS_COUNT(groups); i++)
        rks_define_location(defs, "t", OTF2_LOCATION_TYPE_CPU_THREAD,
                            rks_define_process(defs, groups[i], RKS_NONE), 0);
    const rks_pv3d_file *file = written(p, "");
    assert_header(file, "/locations/1/mpi_rank", "4711");
    assert_header(file, "/locations/2/mpi_rank", "2");
    assert_header(file, "/locations/3/mpi_rank", "7");
    assert_header(file, "/locations/4/mpi_rank", "4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_derived_columns),
        cmocka_unit_test(test_stray_leaves_lose_nothing),
        cmocka_unit_test(test_open_calls_end_with_their_location),
        cmocka_unit_test(test_mismatched_leave_keeps_the_entered_region),
        cmocka_unit_test(test_calling_contexts_are_calls),
        cmocka_unit_test(test_deep_long_calls_keep_depth_and_derived_columns),
        cmocka_unit_test(test_compute_time_of_a_long_call_does_not_wrap),
        cmocka_unit_test(test_iterations_pass_65535),
        cmocka_unit_test(test_calls_of_one_tick_go_by_depth),
        cmocka_unit_test(test_copies_follow_local_rows_of_their_quantum),
        cmocka_unit_test(test_fields_keep_sign_and_size),
        cmocka_unit_test(test_strings_go_by_first_use),
        cmocka_unit_test(test_clock_comes_from_events_outside_it),
        cmocka_unit_test(test_origin_ages_before_the_events),
        cmocka_unit_test(test_end_on_the_last_boundary_gets_a_block),
        cmocka_unit_test(test_block_length_is_explained),
        cmocka_unit_test(test_filters_and_levels),
        cmocka_unit_test(test_rank_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
