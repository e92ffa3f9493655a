/* labels: threads
 * Seeded traces: percentiles against a plain sort, the same bytes for any budget, and the calls
 * that are read back. */
#include "formats/pv3d/write/job.h"
#include "written.h"
#include <math.h>
#include <stdlib.h>

typedef struct shape {
    uint64_t seed;
    uint32_t ranks;
    uint32_t calls; /* the most per rank */
    unsigned bits;  /* of the longest step */
    unsigned regions;
} shape;

static const shape shapes[] = {
    {1, 3, 4000, 20, 3}, {2, 40, 200, 6, 2},   {3, 70, 60, 30, 40},
    {4, 300, 24, 12, 5}, {5, 1, 3000, 3, 900}, {6, 200, 20, 40, 1},
};

static uint64_t step(const shape *of, uint64_t *seed)
{
    unsigned bits = (unsigned)(test_random(seed) % (of->bits + 1));
    return test_random(seed) & ((UINT64_C(1) << bits) - 1);
}

/* Nested calls with ties, messages and a counter. */
static paper *nested_trace(const shape *of)
{
    uint64_t seed = of->seed;
    paper *p = paper_open(of->ranks);
    uint32_t member = rks_define_metric_member(paper_defs(p), "cycles", "#",
                                               OTF2_METRIC_ACCUMULATED_START, RKS_TYPE_UINT64);
    uint32_t metric = rks_define_metric(paper_defs(p), &member, 1, OTF2_METRIC_SYNCHRONOUS_STRICT);
    for (uint32_t rank = 0; rank < of->ranks; rank++) {
        enum { MOST_DEPTH = 6 };
        uint64_t open[MOST_DEPTH];
        uint64_t time = 0;
        uint64_t left = test_random(&seed) % of->calls;
        for (size_t depth = 0; left || depth;) {
            time += step(of, &seed);
            if (rank % 3) PAPER_EVENT(p, rank, time, METRIC, metric, 1, RKS_TYPE_UINT64, 2 * time);
            if (left && (depth == 0 || (depth < MOST_DEPTH && test_random(&seed) % 2))) {
                open[depth] = paper_region(
                    p, test_format("f%u", (unsigned)(test_random(&seed) % of->regions)));
                PAPER_EVENT(p, rank, time, ENTER, open[depth++]);
                PAPER_EVENT(p, rank, time, MPI_SEND, rank, PAPER_WORLD, left--, step(of, &seed));
            } else {
                PAPER_EVENT(p, rank, time, LEAVE, open[--depth]);
            }
        }
    }
    return p;
}

static const char *convert_within(rks_context *ctx, rks_trace *trace, rks_v3_budget budget)
{
    const char *path = test_path("budget.pv3dbin");
    rks_v3_job job;
    assert_ok(rks_v3_open(ctx, trace, &job, &test_err));
    assert_ok(rks_v3_share_out(&job, &test_err));
    budget.index = job.budget.index;
    job.budget = budget;
    assert_ok(rks_output_begin(path, &job.output, &test_err));
    assert_ok(rks_v3_write(&job, &test_err));
    assert_ok(rks_output_commit(job.output, &test_err));
    assert_int_equal(job.spilled_bytes > 0, budget.resident < 1 << 20);
    rks_output_close(job.output);
    rks_v3_close(&job);
    return path;
}

static void test_any_budget_gives_the_same_bytes(void **state)
{
    (void)state;
    static const rks_v3_budget budgets[] = {{3, 0, 9000}, {2, 20000, 200000}, {5, 1 << 30, 30000}};
    for (const shape *of = shapes; of < shapes + RKS_COUNT(shapes); of++) {
        /* No budget may have more threads than the context has workers. */
        rks_context *ctx =
            test_context(of->seed % 2 ? "workers=5 loss-level=0+1+2"
                                      : "workers=5 quantize-mode=delta-ceil ll1-drop-threshold=2");
        rks_trace *trace = paper_trace(nested_trace(of), ctx);
        size_t size = 0;
        const char *path = convert_within(ctx, trace, (rks_v3_budget){1, 1 << 30, 1 << 26});
        const char *expected = test_read(path, &size);
        rks_pv3d_file *file = NULL;
        assert_ok(rks_pv3d_open(path, 0, &file, &test_err));
        assert_ok(rks_pv3d_check(ctx, file, &test_err));
        rks_pv3d_close(file);
        for (size_t b = 0; b < RKS_COUNT(budgets); b++) {
            size_t other_size = 0;
            const char *other = test_read(convert_within(ctx, trace, budgets[b]), &other_size);
            assert_int_equal(other_size, size);
            assert_true(memcmp(other, expected, size) == 0);
        }
        rks_trace_close(trace);
    }
}

typedef struct call {
    uint64_t start, end, position, region;
    bool is_last;
} call;

typedef RKS_ARRAY(call) call_list;

/* Calls that follow each other, so that one block holds them in this very order. */
static paper *flat_trace(const shape *of, call_list *calls)
{
    uint64_t seed = of->seed;
    paper *p = paper_open(of->ranks);
    shape short_steps = {.bits = RKS_MIN(of->bits, 26U)};
    for (uint32_t rank = 0; rank < of->ranks; rank++) {
        uint64_t time = 0;
        for (uint64_t j = 0, count = of->calls - test_random(&seed) % 5; j < count; j++) {
            call one = {.position = j, .is_last = j == count - 1};
            one.start = time += step(&short_steps, &seed);
            one.end = time += step(&short_steps, &seed);
            one.region = test_random(&seed) % of->regions;
            paper_call(p, rank, test_format("f%u", (unsigned)one.region), one.start, one.end);
            assert_true(rks_array_push(calls, one));
        }
    }
    return p;
}

typedef struct item {
    uint64_t pool, value, index;
} item;

static int by_pool_and_value(const void *a, const void *b)
{
    const item *left = a;
    const item *right = b;
    if (left->pool != right->pool) return left->pool < right->pool ? -1 : 1;
    if (left->value != right->value) return left->value < right->value ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

static void check_percentiles(column stored, item *items, size_t count)
{
    qsort(items, count, sizeof *items, by_pool_and_value);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].pool == items[first].pool)
            end++;
        for (size_t i = first; i < end; i++) {
            double share = end - first > 1 ? (double)(i - first) / (double)(end - first - 1) : 1;
            assert_int_equal(stored.values[items[i].index], lrint(share * 100.0 * 2.55));
        }
    }
}

static void test_percentiles_match_a_sort(void **state)
{
    (void)state;
    static const char *const names[] = {"pct_enter",       "pct_leave",       "pct_dur_col",
                                        "pct_dur_region",  "gap_pct_enter",   "gap_pct_leave",
                                        "gap_pct_dur_col", "gap_pct_dur_flat"};
    enum { IN_REGION = 3, FIRST_GAP = 4, ALL_GAPS = 7 };
    for (const shape *of = shapes; of < shapes + RKS_COUNT(shapes); of++) {
        call_list calls = {0};
        const rks_pv3d_file *file =
            written(flat_trace(of, &calls), "loss-level=0 time-block-length=4294967296 workers=3");
        assert_int_equal(file->levels->block_count, 1);
        item *items = calloc(calls.count + 1, sizeof *items);
        for (size_t name = 0; name < RKS_COUNT(names); name++) {
            size_t count = 0;
            for (const call *one = calls.items; one < calls.items + calls.count; one++) {
                if (name >= FIRST_GAP && one->is_last) continue;
                uint64_t from = name < FIRST_GAP ? one->start : one->end;
                uint64_t to = name < FIRST_GAP ? one->end : one[1].start;
                const uint64_t values[] = {from, to, to - from, to - from};
                uint64_t pool = name == IN_REGION ? one->region : one->position;
                items[count++] = (item){name == ALL_GAPS ? 0 : pool, values[name % FIRST_GAP],
                                        (uint64_t)(one - calls.items)};
            }
            check_percentiles(written_column(file, names[name]), items, count);
        }
        free(items);
        free(calls.items);
    }
}

/* A sum over the calls that does not depend on their order. It also checks the nesting. */
static uint64_t digest_calls(rks_trace *trace)
{
    const rks_defs *defs = rks_trace_defs(trace);
    rks_reader *reader = NULL;
    uint64_t digest = 0;
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    for (uint32_t location = 0; location < defs->location_count; location++) {
        uint64_t time = 0;
        int depth = 0;
        assert_ok(rks_reader_start(reader, location, &test_err));
        for (rks_batch batch = {.count = 1}; batch.count;) {
            assert_ok(rks_reader_next(reader, &batch, &test_err));
            for (size_t i = 0; i < batch.count; i++) {
                if (!rks_event_is_call(batch.kinds[i])) continue;
                depth += batch.kinds[i] == RKS_EVENT_ENTER ? 1 : -1;
                assert_true(depth >= 0 && batch.times[i] >= time);
                time = batch.times[i];
                uint64_t name = strtoull(defs->regions[batch.args[i]].name + 1, NULL, 10);
                uint64_t seed = ((time * 1000 + name) * 100 + batch.kinds[i]) * 1000 + location;
                digest += test_random(&seed);
            }
        }
        assert_int_equal(depth, 0);
    }
    rks_reader_close(reader);
    return digest;
}

static void test_level_0_gives_the_calls_back(void **state)
{
    (void)state;
    for (const shape *of = shapes; of < shapes + RKS_COUNT(shapes); of++) {
        rks_context *ctx = test_context("loss-level=0 span-duplicate-limit=1");
        rks_trace *trace = paper_trace(nested_trace(of), ctx);
        rks_trace *again = NULL;
        rks_pv3d_file *file = NULL;
        const char *path = convert_within(ctx, trace, (rks_v3_budget){2, 1 << 30, 1 << 26});
        assert_ok(rks_pv3d_open(path, 0, &file, &test_err));
        assert_ok(rks_pv3d_open_trace(ctx, file, &again, &test_err));
        assert_true(rks_trace_is_lossy(again));
        assert_int_equal(digest_calls(again), digest_calls(trace));
        rks_trace_close(again);
        rks_trace_close(trace);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_budget_gives_the_same_bytes),
        cmocka_unit_test(test_percentiles_match_a_sort),
        cmocka_unit_test(test_level_0_gives_the_calls_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
