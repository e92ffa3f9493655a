/* Plants random causes in random patterns of communication, under noise. What a cause costs is
 * found apart from the analysis: the program is simulated again without it. */
#include "simulation.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CASES = 150, WORK = 20 * SIM_MS };
static const double TOLERANCE = 0.25;

typedef enum cause {
    NONE,
    SLOW_RANK,
    SLOW_RANKS,
    EACH_IN_TURN,
    DELAY,
    OUTPUT,
    MASTER,
    CHAIN,
    UNEVEN_THREADS, /* this and the rest need threads */
    SERIAL_PART,
    LOCK,
    CAUSES,
} cause;

static const struct {
    const char *id;
    const char *region; /* NULL for the phase's own */
    bool has_rank;
} expected[CAUSES] = {
    [SLOW_RANK] = {"slow_rank", NULL, true},  [SLOW_RANKS] = {"load_imbalance"},
    [EACH_IN_TURN] = {"load_imbalance"},      [DELAY] = {"delay", NULL, true},
    [OUTPUT] = {"slow_io", "save", true},     [MASTER] = {"serialisation", "decide", true},
    [CHAIN] = {"serialisation", "sweep"},     [UNEVEN_THREADS] = {"thread_imbalance"},
    [SERIAL_PART] = {"idle_threads", "sort"}, [LOCK] = {"lock_contention", "tally"},
};

/* A step of a program has two phases. */
typedef struct phase {
    const char *region;
    cause cause;
    uint32_t culprit;
    uint64_t extra;
    const sim_meeting *meeting;
} phase;

typedef struct program {
    uint32_t ranks, threads, steps;
    uint64_t seed;
    double noise;
    phase phases[2];
} program;

typedef struct outcome {
    paper *p;
    double lost; /* the ticks of all threads in which they did no work */
} outcome;

static bool is_slow(const program *g, const phase *f, uint32_t rank, uint32_t step)
{
    switch (f->cause) {
    case SLOW_RANK: return rank == f->culprit;
    case SLOW_RANKS: return (rank + f->culprit) % g->ranks < g->ranks / 2;
    case EACH_IN_TURN: return rank == (f->culprit + step) % g->ranks;
    default: return false;
    }
}

/* These return the work that they added. */
static double work_in_phase(sim *s, const program *g, const phase *f, uint32_t rank, uint32_t step)
{
    uint64_t ticks[SIM_MOST_THREADS];
    double added = 0;
    for (uint32_t t = 0; t < g->threads; t++) {
        uint64_t extra = is_slow(g, f, rank, step) ? f->extra : 0;
        if (f->cause == DELAY && rank == f->culprit && step == g->steps / 3) extra = 8 * f->extra;
        if (f->cause == UNEVEN_THREADS && t == f->culprit % g->threads) extra = f->extra;
        ticks[t] = WORK + extra;
        added += (double)extra;
    }
    uint64_t locked = f->cause == LOCK ? f->extra / 2 : 0;
    if (g->threads > 1)
        sim_parallel(s, rank, f->region, ticks, locked);
    else
        sim_work(s, rank, f->region, ticks[0]);
    return added + (double)(locked * g->threads);
}

static double work_alone(sim *s, const phase *f, uint32_t rank, uint32_t step)
{
    if (f->cause == OUTPUT && rank == f->culprit && step % 2) {
        paper_enter(s->p, rank, "save", s->now[rank]);
        sim_work(s, rank, "fwrite", 2 * f->extra);
        paper_leave(s->p, rank, "save", s->now[rank]);
        return 2 * (double)f->extra;
    }
    if (f->cause == CHAIN) {
        if (rank) sim_pass(s, rank - 1, rank);
        sim_work(s, rank, "sweep", f->extra / 2);
        return (double)f->extra / 2;
    }
    if (f->cause != SERIAL_PART && (f->cause != MASTER || rank != f->culprit)) return 0;
    sim_work(s, rank, expected[f->cause].region, f->extra);
    return (double)f->extra;
}

static outcome simulate(const program *g)
{
    sim s;
    double added = 0;
    sim_start(&s, g->ranks, g->threads, g->seed, g->noise);
    for (uint32_t step = 0; step < g->steps; step++) {
        for (const phase *f = g->phases; f < g->phases + 2; f++) {
            for (uint32_t rank = 0; rank < g->ranks; rank++)
                added += work_in_phase(&s, g, f, rank, step) + work_alone(&s, f, rank, step);
            f->meeting->meet(&s);
            /* Causes whose waves run into each other have no cost of their own. */
            if (g->phases[1].cause != NONE || f->cause == CHAIN) sim_meetings[0].meet(&s);
        }
    }
    double end = (double)sim_finish(&s);
    return (outcome){s.p, end * g->ranks * g->threads - added * (1 + g->noise / 2)};
}

static double cost_of(const program *g, int index)
{
    program without = *g;
    without.phases[index].extra = 0;
    outcome runs[] = {simulate(g), simulate(&without)};
    rks_context *ctx = test_context("");
    for (size_t i = 0; i < RKS_COUNT(runs); i++)
        rks_trace_close(paper_trace(runs[i].p, ctx));
    return (runs[0].lost - runs[1].lost) / (1000 * SIM_MS);
}

static uint32_t below(uint64_t *seed, uint64_t limit)
{
    return (uint32_t)(test_random(seed) % limit);
}

static program draw_program(uint64_t seed)
{
    size_t meetings = 0;
    while (sim_meetings[meetings].name)
        meetings++;
    program g = {.seed = test_random(&seed)};
    g.ranks = 4 + below(&seed, SIM_MOST_RANKS - 3);
    g.steps = 8 + below(&seed, 12);
    g.noise = 0.002 * below(&seed, 11);
    cause first = below(&seed, CAUSES);
    g.threads =
        first >= UNEVEN_THREADS || (first <= DELAY && !below(&seed, 4)) ? 2 + below(&seed, 3) : 1;
    cause second =
        first != NONE && !below(&seed, 3) ? 1 + below(&seed, g.threads > 1 ? DELAY : CHAIN) : NONE;
    uint32_t culprit = below(&seed, g.ranks);
    for (int i = 0; i < 2; i++) {
        phase *f = &g.phases[i];
        f->region = i ? "couple" : "solve";
        f->cause = i ? (second == first ? NONE : second) : first;
        f->culprit = (culprit + i * (1 + below(&seed, g.ranks - 1))) % g.ranks;
        f->extra = WORK + below(&seed, 2 * WORK);
        /* Overlapped work would be a serial part of a hybrid program. */
        do
            f->meeting = &sim_meetings[below(&seed, meetings)];
        while (g.threads > 1 &&
               (strstr(f->meeting->name, "overlap") || strstr(f->meeting->name, "iallreduce")));
    }
    return g;
}

static bool is_warning(json_object *finding)
{
    const char *level = text_at(finding, "/level");
    return strcmp(level, "high") == 0 || strcmp(level, "warn") == 0;
}

static bool tells(json_object *finding, const phase *f, double cost)
{
    const char *id = text_at(finding, "/id");
    const char *region = expected[f->cause].region ? expected[f->cause].region : f->region;
    return strcmp(strcmp(id, "idle_wave") ? id : "delay", expected[f->cause].id) == 0 &&
           strcmp(text_at(finding, "/region"), region) == 0 &&
           (!expected[f->cause].has_rank || number_at(finding, "/moment/rank") == f->culprit) &&
           fabs(number_at(finding, "/seconds") - cost) <= TOLERANCE * cost;
}

/* The planted causes are the first findings, and nothing else is high. */
static bool is_right(const program *g, json_object *findings)
{
    size_t planted = (g->phases[0].cause != NONE) + (g->phases[1].cause != NONE);
    for (size_t index = 0; index < planted; index++) {
        double cost = cost_of(g, (int)index);
        bool found = false;
        for (size_t i = 0; i < RKS_MIN(planted, json_object_array_length(findings)); i++)
            found |= tells(json_object_array_get_idx(findings, i), &g->phases[index], cost);
        if (!found) return false;
    }
    for (size_t i = planted; i < json_object_array_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);
        if (planted ? strcmp(text_at(finding, "/level"), "high") == 0 : is_warning(finding))
            return false;
    }
    return true;
}

static void describe(uint64_t seed, const program *g, json_object *findings)
{
    print_error("seed %d: %u ranks of %u threads, %u steps\n", (int)seed, g->ranks, g->threads,
                g->steps);
    for (int i = 0; i < 2; i++)
        print_error("  %s: cause %d on rank %u, %.3f s, then %s\n", g->phases[i].region,
                    g->phases[i].cause, g->phases[i].culprit, cost_of(g, i),
                    g->phases[i].meeting->name);
    for (size_t i = 0; i < RKS_MIN(json_object_array_length(findings), (size_t)3); i++)
        print_error("    %s\n", text_at(json_object_array_get_idx(findings, i), "/summary"));
}

static void check_ledger(const program *g, json_object *json)
{
    double sum = 0;
    json_object_object_foreach(test_at(json, "/time_s"), key, value)
    {
        (void)key;
        sum += json_object_get_double(value);
    }
    double total = number_at(json, "/duration_s") * g->ranks * g->threads;
    assert_near(number_at(json, "/total_s"), total, 1e-9);
    assert_near(sum, total, 1e-9);
    assert_near(number_at(json, "/time_s/waiting"), number_at(json, "/waiting_s"), 1e-9);
    assert_near(number_at(json, "/explained_s") + number_at(json, "/unexplained_s"),
                number_at(json, "/waiting_s"), 1e-6);
    assert_true(number_at(json, "/time_s/startup") <= 0.052 * g->ranks * g->threads);
}

static void the_first_findings_are_the_planted_causes(void **state)
{
    (void)state;
    /* To try more than the usual cases, or one of them. */
    const char *first = getenv("PLANTED_FIRST");
    const char *last = getenv("PLANTED_LAST");
    int wrong = 0;
    for (uint64_t seed = first ? strtoull(first, NULL, 10) : 1;
         seed <= (last ? strtoull(last, NULL, 10) : CASES); seed++) {
        program g = draw_program(seed);
        json_object *json = explain(simulate(&g).p, seed % 8 ? "workers=1" : "workers=3");
        check_ledger(&g, json);
        double untold = number_at(json, "/time_s/unknown") + number_at(json, "/time_s/transfer");
        if (untold < 0.02 * number_at(json, "/total_s") && is_right(&g, test_at(json, "/findings")))
            continue;
        describe(seed, &g, test_at(json, "/findings"));
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_findings_are_the_planted_causes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
