/* Runs whose true times are known, recorded with clocks that are off. labels: threads */
#include "support/paper.h"
#include "support/support.h"
#include "trace/align.h"

enum { RANKS = 6, STEPS = 400, STEP = 1000000, LATENCY = 2000, SLOW_RANK = 2 };

typedef enum pattern { ALLREDUCE, NEIGHBOURS, RING, ROOTED, PATTERNS } pattern;

typedef struct faulty_clock {
    double offset;
    double drift;
    double later_drift; /* added from the middle of the run on */
} faulty_clock;

static uint64_t reading(const faulty_clock *clock, uint64_t time)
{
    double later = fmax((double)time - STEPS / 2.0 * STEP, 0);
    return time +
           (uint64_t)(clock->offset + clock->drift * (double)time + clock->later_drift * later);
}

/* Each rank works, the slow one four times as long, and then communicates. */
static void add_step(paper *p, pattern how, const faulty_clock *clocks, uint64_t start,
                     uint64_t *seed)
{
    uint64_t ready[RANKS], last = 0;
    for (uint32_t r = 0; r < RANKS; r++) {
        ready[r] =
            start + (r == SLOW_RANK ? 8 : 2) * (uint64_t)STEP / 10 + test_random(seed) % 9000;
        last = RKS_MAX(last, ready[r]);
    }
    for (uint32_t r = 0; r < RANKS; r++) {
        const faulty_clock *own = &clocks[r];
        uint64_t noise = test_random(seed) % 1000, time = ready[r];
        if (how == ALLREDUCE)
            paper_collective(p, r, "MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE,
                             reading(own, time), reading(own, last + LATENCY + noise), RKS_NONE, 8,
                             8);
        if (how == ROOTED) {
            time = (r == 0 ? last : time) + LATENCY;
            paper_collective(p, r, "MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE, reading(own, ready[r]),
                             reading(own, time), 0, 8, 0);
            paper_collective(p, r, "MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, reading(own, time),
                             reading(own, last + 2 * LATENCY + noise), 0, 0, 8);
        }
        uint32_t peers[] = {(r + 1) % RANKS, (r + RANKS - 1) % RANKS};
        int count = how == NEIGHBOURS ? 2 : how == RING;
        for (int i = 0; i < count; i++)
            paper_send(p, r, reading(own, time), reading(own, time), peers[i], 0, 8);
        for (int i = 0; i < count; i++) {
            uint64_t end = RKS_MAX(time, ready[peers[1 - i]] + LATENCY) + noise;
            paper_recv(p, r, reading(own, time), reading(own, end), peers[1 - i], 0, 8);
            time = end;
        }
    }
}

static rks_trace *aligned(pattern how, const faulty_clock *clocks, uint64_t seed,
                          const char *options)
{
    paper *p = paper_open(RANKS);
    for (uint64_t step = 0; step < STEPS; step++)
        add_step(p, how, clocks, step * STEP, &seed);
    rks_context *ctx = test_context(options);
    rks_trace *trace = paper_trace(p, ctx);
    assert_ok(rks_trace_align_clocks(ctx, trace, &test_err));
    return trace;
}

/* The most by which two ranks' corrected clocks differ at one true time. */
static double worst_error(const rks_alignment *found, const faulty_clock *clocks)
{
    double worst = 0;
    for (uint64_t time = STEP; time < (uint64_t)STEPS * STEP; time += STEP)
        for (uint32_t r = 1; r < RANKS; r++)
            worst = fmax(worst,
                         fabs((double)(int64_t)(rks_clock_corrected(&found->clocks[r],
                                                                    reading(&clocks[r], time)) -
                                                rks_clock_corrected(&found->clocks[0],
                                                                    reading(&clocks[0], time)))));
    return worst;
}

static void finds_offsets_and_drift_in_any_pattern(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 7; round < 6 * (uint64_t)PATTERNS; round++) {
        pattern how = (pattern)(round % PATTERNS);
        faulty_clock clocks[RANKS];
        for (uint32_t r = 0; r < RANKS; r++)
            clocks[r] = (faulty_clock){
                (double)(test_random(&seed) % (UINT64_C(1) << (20 + round))),
                round < PATTERNS ? 0 : (double)(test_random(&seed) % 100) * 1e-6,
                round < 3 * (uint64_t)PATTERNS ? 0 : (double)(test_random(&seed) % 50) * 1e-6};
        rks_trace *trace = aligned(how, clocks, round, "workers=3");
        const rks_alignment *found = rks_trace_alignment(trace);
        /* Uncorrected, drift alone would leave up to 40,000 ticks, and the slow rank 300,000. One
         * way round a ring, each link is off by the latency. */
        double error = worst_error(found, clocks);
        if (error > (how == RING ? 2 * RANKS : 3) * LATENCY)
            fail_msg("round %d is off by %.0f ticks", (int)round, error);
        assert_int_equal(found->unknown_ranks > 0, how == RING);
        if (how != RING) assert_true(error <= 3.0 * (double)found->uncertainty);
        rks_trace_close(trace);
    }
}

static void clocks_that_agree_stay(void **state)
{
    (void)state;
    faulty_clock clocks[RANKS] = {[4] = {5e7}};
    rks_trace *trace = aligned(ALLREDUCE, clocks, 1, "");
    const rks_alignment *found = rks_trace_alignment(trace);
    assert_int_equal(found->moved_ranks, 1);
    assert_int_equal(found->clocks[1].offset, 0);
    assert_near((double)found->spread, 5e7, LATENCY);
    assert_string_equal(test_warnings(), "");
    rks_trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_offsets_and_drift_in_any_pattern),
        cmocka_unit_test(clocks_that_agree_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
