/* Root causes, the critical path and the overlay, on traces worked out on paper. */
#include "analysis/trace/analysis.h"
#include "explain.h"
#include "report/tree.h"

/* One rank computes for 5 and the others for 2; its message is forwarded once, instantly. */
static paper *relay(uint32_t first, uint32_t last)
{
    paper *p = paper_open(3);
    for (uint32_t rank = 0; rank < 3; rank++)
        paper_call(p, rank, "compute", 0, rank == first ? 5 : 2);
    paper_send(p, first, 5, 5, 1, 0, 8);
    paper_recv(p, 1, 2, 5, first, 0, 8);
    paper_send(p, 1, 5, 5, last, 0, 8);
    paper_recv(p, last, 2, 5, 1, 0, 8);
    return p;
}

static void the_first_rank_of_a_relay_pays_for_both_waits(void **state)
{
    (void)state;
    for (uint32_t first = 0; first <= 2; first += 2) {
        json_object *json = explain(relay(first, 2 - first), "");
        assert_ticks(json, "/waits_s/late_sender", 6);
        assert_int_equal(json_object_array_length(test_at(json, "/delays")), 1);
        assert_number(json, "/delays/0/rank", first);
        assert_string_equal(text_at(json, "/delays/0/region"), "compute");
        assert_ticks(json, "/delays/0/began_s", 0);
        assert_ticks(json, "/delays/0/short_term_s", 3);
        assert_ticks(json, "/delays/0/long_term_s", 3);
        assert_ticks(json, "/unexplained_s", 0);
        assert_int_equal(json_object_array_length(test_at(json, "/critical_path")), 1);
        assert_ticks(json, "/critical_path/0/time_s", 5);
        assert_ticks(json, "/critical_path/0/imbalance_s", 2);
        assert_number(json, "/efficiency/load_balance", 0.6);
        assert_number(json, "/efficiency/communication", 1);
        assert_number(json, "/efficiency/parallel", 0.6);
        assert_contains(text_at(json, "/findings/0/summary"),
                        "is slow in `compute`; that cost 0.00600");
    }
}

static void the_scope_cuts_the_waits_but_still_finds_their_cause(void **state)
{
    (void)state;
    json_object *json = explain(relay(0, 2), "ranks=2 begin=3ms");
    assert_number(json, "/ranks", 1);
    assert_ticks(json, "/duration_s", 2);
    assert_ticks(json, "/waits_s/late_sender", 2);
    assert_number(json, "/delays/0/rank", 0);
    assert_ticks(json, "/delays/0/cost_s", 2);
    assert_number(json, "/messages/matched", 0);
    assert_null(item_with(json, "/regions", "name", "compute"));
    assert_ticks(item_with(json, "/critical_path", "region", "(other ranks)"), "/time_s", 2);
    assert_ticks(explain(relay(0, 2), "end=2ms"), "/waiting_s", 0);
}

static void a_long_delay_that_nobody_waits_for_costs_nothing(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    paper_call(p, 0, "short", 0, 4);
    paper_send(p, 0, 4, 5, 1, 0, 8);
    paper_recv(p, 1, 0, 5, 0, 0, 8);
    paper_call(p, 2, "long", 0, 1000);
    json_object *json = explain(p, "");
    assert_string_equal(text_at(json, "/delays/0/region"), "short");
    assert_null(item_with(json, "/delays", "region", "long"));
    assert_string_equal(text_at(json, "/critical_path/0/region"), "long");
}

static void what_no_delay_explains_is_shown(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    paper_call(p, 0, "MPI_Init", 0, 17);
    paper_call(p, 0, "compute", 17, 20);
    paper_send(p, 0, 20, 21, 1, 0, 8);
    paper_call(p, 1, "MPI_Init", 0, 10);
    paper_recv(p, 1, 10, 21, 0, 0, 8);
    json_object *json = explain(p, "");
    assert_ticks(json, "/explained_s", 3);
    assert_ticks(json, "/unexplained_s", 7);
}

static void waits_that_cause_each_other_still_add_up(void **state)
{
    (void)state;
    paper *p = paper_open(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        paper_recv(p, rank, 0, 10, 1 - rank, 0, 8);
        paper_send(p, rank, 10, 11, 1 - rank, 0, 8);
    }
    json_object *json = explain(p, "");
    assert_ticks(json, "/waiting_s", 20);
    assert_ticks(json, "/unexplained_s", 20);
}

static void the_tracer_is_blamed_for_its_own_delays(void **state)
{
    (void)state;
    for (int off = 0; off < 2; off++) {
        paper *p = paper_open(2);
        paper_enter(p, 0, "compute", 0);
        if (off) {
            PAPER_EVENT(p, 0, 2, MEASUREMENT_ON_OFF, OTF2_MEASUREMENT_OFF);
            PAPER_EVENT(p, 0, 52, MEASUREMENT_ON_OFF, OTF2_MEASUREMENT_ON);
        } else {
            PAPER_EVENT(p, 0, 2, BUFFER_FLUSH, 52);
        }
        paper_leave(p, 0, "compute", 60);
        paper_send(p, 0, 60, 60, 1, 0, 8);
        paper_call(p, 1, "compute", 0, 10);
        paper_recv(p, 1, 10, 60, 0, 0, 8);
        json_object *json = explain(p, "");
        assert_string_equal(text_at(json, "/delays/0/region"),
                            off ? "(measurement off)" : "(trace buffer flush)");
        assert_ticks(json, "/delays/0/cost_s", 50);
        assert_null(item_with(json, "/delays", "region", "compute"));
        assert_string_equal(text_at(json, "/findings/0/id"), "tracer");
        assert_contains(text_at(json, "/findings/0/summary"),
                        off ? "waited 0.0500 rank-seconds for others whose measurement was off"
                            : "flushes took 0.0500 rank-seconds");
        assert_ticks(item_with(json, "/regions", "name", "compute"), "/exclusive_s", 20);
        assert_number(json, "/efficiency/parallel", 1);
    }
}

/* Rank 1 is a little late eleven times, and rank 2 once by more. */
static void a_slow_ranks_worst_case_is_its_own(void **state)
{
    (void)state;
    paper *p = paper_open(3);
    for (uint64_t step = 0; step < 12; step++) {
        uint64_t begin = 1000 * step;
        for (uint32_t rank = 0; rank < 3; rank++) {
            uint64_t late = step == 0 ? 15 * (rank == 2) : 10 * (rank == 1);
            paper_call(p, rank, "compute", begin, begin + 900 + late);
            paper_collective(p, rank, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, begin + 900 + late,
                             begin + 1000, RKS_NONE, 0, 0);
        }
    }
    json_object *finding = item_with(explain(p, ""), "/findings", "id", "slow_rank");
    assert_contains(text_at(finding, "/evidence"), "Worst case: rank 1 was 10.0 ms late");
    assert_number(finding, "/moment/rank", 1);
}

/* Every worker's stretch reaches back over all the others, to a different moment. */
static void a_master_is_blamed_for_its_one_slow_call(void **state)
{
    (void)state;
    const uint32_t workers = 1500;
    paper *p = paper_open(workers + 1);
    uint64_t now = 0;
    for (int round = 0; round < 2; round++) {
        for (uint32_t worker = 1; worker <= workers; worker++) {
            uint64_t length = round == 1 && worker == 1 ? 9000 : 2;
            paper_call(p, 0, "deal", now, now + length);
            now += length;
            paper_send(p, 0, now, now, worker, 0, 8);
            paper_recv(p, worker, round ? 2 * worker : 0, now, 0, 0, 8);
        }
    }
    json_object *json = explain(p, "");
    assert_ticks(json, "/delays/0/began_s", 2 * workers);
    assert_ticks(json, "/delays/0/cost_s", workers * (2.0 * workers + 8998));
    assert_ticks(json, "/unexplained_s", 0);
}

static const char *calls_of(rks_trace *trace, uint32_t location)
{
    rks_reader *reader;
    rks_batch batch;
    const char *text = "";
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    assert_ok(rks_reader_start(reader, location, &test_err));
    assert_ok(rks_reader_next(reader, &batch, &test_err));
    for (size_t i = 0; i < batch.count; i++) {
        if (batch.kinds[i] == RKS_EVENT_ENTER) {
            const rks_region *region = &rks_trace_defs(trace)->regions[batch.args[i]];
            text = test_format("%s%s%s %d", text, region->name,
                               region->group == RKS_GROUP_COMPUTE ? "*" : "", (int)batch.times[i]);
        } else if (batch.kinds[i] == RKS_EVENT_LEAVE) {
            text = test_format("%s-%d;", text, (int)batch.times[i]);
        } else {
            assert_int_equal(batch.times[i], batch.times[i - 1]);
            text = test_format("%s (for %d)", text,
                               (int)RKS_FIELDS(ParameterUnsignedInt, &batch, i)->value);
        }
    }
    rks_reader_close(reader);
    return text;
}

static void the_overlay_has_waits_and_the_path_as_calls(void **state)
{
    (void)state;
    paper *p = relay(0, 2);
    uint32_t helper = paper_thread(p, 1, OTF2_LOCATION_TYPE_CPU_THREAD);
    paper_call(p, 1, "MPI_Finalize", 6, 10);
    paper_call(p, 2, "MPI_Finalize", 9, 10);
    rks_context *ctx = test_context("");
    rks_trace *trace = paper_trace(p, ctx);
    rks_trace *overlay;
    rks_report *report;
    assert_ok(rks_report_open(&report, &test_err));
    assert_ok(rks_analysis_overlay(ctx, trace, NULL, report, &overlay, &test_err));
    rks_trace_close(trace);
    assert_ticks(test_json(report), "/waits_s/late_sender", 6);
    rks_report_close(report);
    assert_string_equal(calls_of(overlay, 0), "Critical path* 0-5;");
    assert_string_equal(calls_of(overlay, 1),
                        "Late Sender 2 (for 0)-5;Wait at Finalize 6 (for 2)-9;");
    assert_string_equal(calls_of(overlay, 2), "Late Sender 2 (for 1)-5;Critical path* 5-10;");
    assert_int_equal(rks_trace_defs(overlay)->locations_by_rank[2], helper);
    rks_trace_close(overlay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_rank_of_a_relay_pays_for_both_waits),
        cmocka_unit_test(the_scope_cuts_the_waits_but_still_finds_their_cause),
        cmocka_unit_test(a_long_delay_that_nobody_waits_for_costs_nothing),
        cmocka_unit_test(what_no_delay_explains_is_shown),
        cmocka_unit_test(waits_that_cause_each_other_still_add_up),
        cmocka_unit_test(the_tracer_is_blamed_for_its_own_delays),
        cmocka_unit_test(a_slow_ranks_worst_case_is_its_own),
        cmocka_unit_test(a_master_is_blamed_for_its_one_slow_call),
        cmocka_unit_test(the_overlay_has_waits_and_the_path_as_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
