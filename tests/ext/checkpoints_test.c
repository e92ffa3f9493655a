/* The report of a window is the same whether or not the rest of the trace is read. */
#include "analysis/trace/analysis.h"
#include "formats/pv3d/ext/read.h"
#include "formats/pv3d/ext/write.h"
#include "report/tree.h"
#include "support/paper.h"
#include "support/support.h"
#include <string.h>

enum { RANKS = 5, STEPS = 600, CROSSING_TAG = 1 };

typedef struct run {
    paper *p;
    uint64_t now[RANKS];
    uint64_t seed;
} run;

static void work(run *r, uint32_t rank)
{
    uint64_t length = 1 + test_random(&r->seed) % (test_random(&r->seed) % 50 ? 40 : 900);
    paper_call(r->p, rank, length % 2 ? "solve" : "pack", r->now[rank], r->now[rank] + length);
    r->now[rank] += length;
}

static uint64_t send(run *r, uint32_t from, uint32_t to, uint32_t tag)
{
    paper_send(r->p, from, r->now[from], r->now[from] + 1, to, tag, 8);
    return ++r->now[from];
}

static void receive(run *r, uint32_t from, uint32_t to, uint32_t tag, uint64_t sent)
{
    uint64_t end = RKS_MAX(r->now[to], sent) + 1;
    paper_recv(r->p, to, r->now[to], end, from, tag, 8);
    r->now[to] = end;
}

static void barrier(run *r)
{
    uint64_t last = 0;
    for (uint32_t rank = 0; rank < RANKS; rank++)
        last = RKS_MAX(last, r->now[rank]);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        paper_collective(r->p, rank, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, r->now[rank],
                         last + 1 + rank, RKS_NONE, 0, 0);
        r->now[rank] = last + 1 + rank;
    }
}

/* Random pairs exchange messages between barriers. One message in `crossing` passes a barrier. */
static paper *random_run(uint64_t seed, uint64_t crossing, uint64_t *length)
{
    run r = {paper_open(RANKS), {0}, seed};
    for (uint32_t rank = 0; rank < RANKS; rank++)
        paper_enter(r.p, rank, "main", 0);
    for (int step = 0; step < STEPS; step++) {
        for (uint64_t left = test_random(&r.seed) % 6; left > 0; left--) {
            uint32_t from = (uint32_t)(test_random(&r.seed) % RANKS);
            uint32_t to = (from + 1 + (uint32_t)(test_random(&r.seed) % (RANKS - 1))) % RANKS;
            work(&r, from);
            work(&r, to);
            receive(&r, from, to, 0, send(&r, from, to, 0));
        }
        bool crosses = test_random(&r.seed) % crossing == 0;
        uint64_t sent = crosses ? send(&r, 0, 1, CROSSING_TAG) : 0;
        barrier(&r);
        if (crosses) receive(&r, 0, 1, CROSSING_TAG, sent);
    }
    *length = r.now[0];
    for (uint32_t rank = 0; rank < RANKS; rank++)
        paper_leave(r.p, rank, "main", r.now[rank]);
    return r.p;
}

static rks_trace *open_saved(rks_context *ctx)
{
    rks_ext_file *file;
    rks_trace *trace;
    assert_ok(rks_ext_open(test_path("run"), &file, &test_err));
    assert_ok(rks_ext_open_trace(ctx, file, &trace, &test_err));
    return trace;
}

/* It closes the trace. */
static const char *report_of(rks_context *ctx, rks_trace *trace)
{
    rks_report *report;
    assert_ok(rks_report_open(&report, &test_err));
    assert_ok(rks_analysis_report(ctx, trace, report, &test_err));
    assert_ok(rks_report_finish(report, "trace", true, &test_err));
    json_object *json = test_json(report);
    json_object_object_del(json, "title");
    rks_report_close(report);
    rks_trace_close(trace);
    return json_object_to_json_string(json);
}

static rks_status count_events(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    (void)visit, (void)err;
    *(uint64_t *)user += batch->count;
    return RKS_OK;
}

static uint64_t events_read_for(uint64_t begin, uint64_t end)
{
    rks_context *ctx = test_context("");
    rks_trace *trace = open_saved(ctx);
    uint64_t events = 0;
    rks_trace_focus(trace, begin, end);
    assert_ok(
        rks_pass_run(ctx, &(rks_pass){trace, {&events, count_events}, .threads = 1}, &test_err));
    rks_trace_close(trace);
    return events;
}

static uint64_t save_run(uint64_t seed, uint64_t crossing)
{
    uint64_t length;
    rks_context *ctx = test_context("");
    rks_trace *trace = paper_trace(random_run(seed, crossing, &length), ctx);
    assert_ok(rks_ext_save(ctx, trace, test_path("run"), &test_err));
    rks_trace_close(trace);
    return length;
}

static void a_window_needs_only_its_part(void **state)
{
    (void)state;
    for (uint64_t round = 1, seed = 3; round <= 12; round++) {
        uint64_t length = save_run(round, 3);
        uint64_t begin = test_random(&seed) % (length - length / 50), end = begin + length / 50;
        assert_true(events_read_for(begin, end) < events_read_for(0, UINT64_MAX) / 10);
        rks_context *ctx = test_context(test_format("begin=%dms end=%dms %s", (int)begin, (int)end,
                                                    round % 2 ? "ranks=1-3" : ""));
        const char *whole = report_of(ctx, paper_trace(random_run(round, 3, &length), ctx));
        const char *part = report_of(ctx, open_saved(ctx));
        size_t same = 0;
        while (whole[same] && whole[same] == part[same])
            same++;
        if (strcmp(whole, part) != 0)
            fail_msg("round %d: %.300s\nis not %.300s", (int)round, part + same - 150,
                     whole + same - 150);
    }
}

static void nothing_is_cut_where_a_message_crosses(void **state)
{
    (void)state;
    uint64_t length = save_run(1, 1);
    assert_int_equal(events_read_for(length / 2, length / 2 + 1), events_read_for(0, UINT64_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_needs_only_its_part),
        cmocka_unit_test(nothing_is_cut_where_a_message_crosses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
