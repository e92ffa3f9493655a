/* A simulated Jacobi solver on a 2D grid. One rank is held up once, and the delay spreads through
 * the halo exchange as an idle wave. Times are nanoseconds. */
#include "base/output.h"
#include "formats/otf2/writer.h"
#include "trace/define.h"
#include "trace/source.h"
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 16, COLUMNS = 16, RANKS = ROWS * COLUMNS, RANKS_PER_NODE = 32, SIDES = 4 };
enum { ITERATIONS = 48, CHECK_EVERY = 24, LATE_RANK = 6 * COLUMNS + 9, LATE_ITERATION = 4 };
enum {
    SWEEP_NS = 1000000,
    DELAY_NS = 6000000,
    PACK_NS = 24000,
    POST_NS = 3000, /* one MPI_Irecv or MPI_Isend with the pause after it */
    TRANSFER_NS = 26000,
    NORM_NS = 180000,
    REDUCE_NS = 45000,
    INIT_END_NS = 1500000,
    SETUP_NS = 1200000,
    HALO_BYTES = 2048 * 8,
};

typedef enum region {
    MAIN,
    SETUP,
    SOLVE,
    SWEEP,
    EXCHANGE,
    NORM,
    INIT,
    IRECV,
    ISEND,
    WAITALL,
    ALLREDUCE,
    FINALIZE,
} region;

static const struct region_plan {
    const char *name;
    const char *file;
    uint32_t line;
    OTF2_RegionRole role;
    double instructions_per_ns;
} region_plans[] = {
    [MAIN] = {"main", "heat/main.c", 21, OTF2_REGION_ROLE_FUNCTION, 1.5},
    [SETUP] = {"set_up_grid", "heat/grid.c", 34, OTF2_REGION_ROLE_FUNCTION, 2.1},
    [SOLVE] = {"solve", "heat/jacobi.c", 112, OTF2_REGION_ROLE_FUNCTION, 1.5},
    [SWEEP] = {"jacobi_sweep", "heat/jacobi.c", 47, OTF2_REGION_ROLE_FUNCTION, 5.2},
    [EXCHANGE] = {"exchange_halos", "heat/halo.c", 58, OTF2_REGION_ROLE_FUNCTION, 2.4},
    [NORM] = {"residual_norm", "heat/jacobi.c", 86, OTF2_REGION_ROLE_FUNCTION, 4.4},
    [INIT] = {"MPI_Init", NULL, 0, OTF2_REGION_ROLE_FUNCTION, 0.6},
    [IRECV] = {"MPI_Irecv", NULL, 0, OTF2_REGION_ROLE_POINT2POINT, 1.2},
    [ISEND] = {"MPI_Isend", NULL, 0, OTF2_REGION_ROLE_POINT2POINT, 1.2},
    [WAITALL] = {"MPI_Waitall", NULL, 0, OTF2_REGION_ROLE_POINT2POINT, 0.4},
    [ALLREDUCE] = {"MPI_Allreduce", NULL, 0, OTF2_REGION_ROLE_COLL_ALL2ALL, 0.4},
    [FINALIZE] = {"MPI_Finalize", NULL, 0, OTF2_REGION_ROLE_FUNCTION, 0.6},
};

/* When one rank's iteration reaches each of its stages. */
typedef struct step {
    uint64_t begin;
    uint64_t swept;
    uint64_t exchanged;
    uint64_t end;
} step;

typedef struct run {
    step steps[ITERATIONS][RANKS];
    uint64_t end;
} run;

/* A fixed value in [0, 1) for each pair of numbers. */
static double noise(uint64_t rank, uint64_t draw)
{
    uint64_t bits = (rank * 1000 + draw + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93U;
    return (double)((bits ^ bits >> 32) & 0xFFFFFF) / 0x1p24;
}

/* Sides are north, south, west and east, so `side ^ 1` is the opposite one. */
static uint32_t neighbour(uint32_t rank, unsigned side)
{
    uint32_t row = rank / COLUMNS + (side == 1) - (side == 0);
    uint32_t column = rank % COLUMNS + (side == 3) - (side == 2);
    return row < ROWS && column < COLUMNS ? row * COLUMNS + column : RKS_NONE;
}

static uint64_t posted_at(const step *s, unsigned post)
{
    return s->swept + PACK_NS + (uint64_t)post * POST_NS;
}

static uint64_t sweep_time(uint32_t rank, unsigned iteration)
{
    double slowness = 1 + 0.012 * noise(rank / RANKS_PER_NODE, 999) + 0.02 * noise(rank, iteration);
    bool is_late = rank == LATE_RANK && iteration == LATE_ITERATION;
    return (uint64_t)(SWEEP_NS * slowness) + (is_late ? DELAY_NS : 0);
}

static bool checks_residual(unsigned iteration)
{
    return (iteration + 1) % CHECK_EVERY == 0;
}

static void simulate_iteration(run *all, unsigned iteration)
{
    step *steps = all->steps[iteration];
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        uint64_t ready = iteration > 0
                             ? all->steps[iteration - 1][rank].end
                             : INIT_END_NS + SETUP_NS + (uint64_t)(4e4 * noise(rank, 998));
        steps[rank].begin = ready + POST_NS;
        steps[rank].swept = steps[rank].begin + sweep_time(rank, iteration);
    }
    uint64_t latest = 0;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        uint64_t done = posted_at(&steps[rank], 2 * SIDES + 2);
        for (unsigned side = 0; side < SIDES; side++) {
            uint32_t peer = neighbour(rank, side);
            if (peer != RKS_NONE)
                done = RKS_MAX(done, posted_at(&steps[peer], SIDES + (side ^ 1)) + TRANSFER_NS);
        }
        steps[rank].exchanged = done;
        steps[rank].end = done + PACK_NS;
        latest = RKS_MAX(latest, steps[rank].end);
    }
    for (uint32_t rank = 0; checks_residual(iteration) && rank < RANKS; rank++)
        steps[rank].end = latest + NORM_NS + REDUCE_NS + (uint64_t)(8e3 * noise(rank, 997));
    all->end = latest + NORM_NS + 8 * (uint64_t)REDUCE_NS;
}

/* Writes down one rank's events. */
typedef struct recorder {
    rks_events events;
    region stack[8];
    size_t depth;
    uint64_t time;
    uint64_t instructions;
    bool failed;
} recorder;

#define RECORD(r, KIND, ...) record(r, RKS_EVENT_##KIND, (const uint64_t[]){__VA_ARGS__})

static void record(recorder *r, rks_event_kind kind, const uint64_t *fields)
{
    r->failed = r->failed || !rks_events_add(&r->events, kind, r->time, fields);
}

static void advance(recorder *r, uint64_t time)
{
    double rate = r->depth ? region_plans[r->stack[r->depth - 1]].instructions_per_ns : 0;
    uint64_t busy = time - r->time;
    /* A sweep does the same work however long it takes. */
    if (r->depth && r->stack[r->depth - 1] == SWEEP) busy = SWEEP_NS;
    r->instructions += (uint64_t)(rate * (double)busy);
    r->time = time;
}

static void sample_counters(recorder *r)
{
    RECORD(r, METRIC, 0, 2, RKS_TYPE_UINT64, r->instructions, RKS_TYPE_UINT64, r->time * 12 / 5);
}

static void enter(recorder *r, region entered, uint64_t time)
{
    advance(r, time);
    sample_counters(r);
    RECORD(r, ENTER, entered);
    r->stack[r->depth++] = entered;
}

static void leave(recorder *r, uint64_t time)
{
    advance(r, time);
    sample_counters(r);
    r->depth--;
    RECORD(r, LEAVE, r->stack[r->depth]);
}

static void record_exchange(recorder *r, uint32_t rank, const step *s)
{
    enter(r, EXCHANGE, s->swept + POST_NS / 4);
    for (unsigned post = 0; post < 2 * SIDES; post++) {
        uint32_t peer = neighbour(rank, post % SIDES);
        if (peer == RKS_NONE) continue;
        enter(r, post < SIDES ? IRECV : ISEND, posted_at(s, post));
        if (post < SIDES)
            RECORD(r, MPI_IRECV_REQUEST, post);
        else
            RECORD(r, MPI_ISEND, peer, 0, post % SIDES, HALO_BYTES, post);
        leave(r, r->time + POST_NS * 3 / 4);
    }
    enter(r, WAITALL, posted_at(s, 2 * SIDES));
    advance(r, s->exchanged);
    for (unsigned side = 0; side < SIDES; side++) {
        if (neighbour(rank, side) == RKS_NONE) continue;
        RECORD(r, MPI_IRECV, neighbour(rank, side), 0, side ^ 1, HALO_BYTES, side);
        RECORD(r, MPI_ISEND_COMPLETE, SIDES + side);
    }
    leave(r, s->exchanged);
    leave(r, s->exchanged + PACK_NS);
}

static void record_check(recorder *r, const step *s)
{
    enter(r, NORM, r->time + POST_NS / 4);
    enter(r, ALLREDUCE, r->time + NORM_NS);
    RECORD(r, MPI_COLLECTIVE_BEGIN, 0);
    advance(r, s->end - POST_NS);
    RECORD(r, MPI_COLLECTIVE_END, OTF2_COLLECTIVE_OP_ALLREDUCE, 0, OTF2_UNDEFINED_UINT32, 8, 8);
    leave(r, r->time);
    leave(r, s->end);
}

static void record_rank(recorder *r, const run *all, uint32_t rank)
{
    rks_events_clear(&r->events);
    r->time = r->instructions = 0;
    enter(r, MAIN, rank ? (uint64_t)(2e5 * noise(rank, 996)) : 0);
    enter(r, INIT, r->time + POST_NS);
    leave(r, INIT_END_NS);
    enter(r, SETUP, r->time + POST_NS);
    leave(r, all->steps[0][rank].begin - POST_NS);
    enter(r, SOLVE, r->time + POST_NS / 2);
    for (unsigned iteration = 0; iteration < ITERATIONS; iteration++) {
        const step *s = &all->steps[iteration][rank];
        enter(r, SWEEP, s->begin);
        leave(r, s->swept);
        record_exchange(r, rank, s);
        if (checks_residual(iteration)) record_check(r, s);
    }
    leave(r, r->time + POST_NS);
    enter(r, FINALIZE, r->time + POST_NS);
    leave(r, all->end);
    leave(r, all->end + POST_NS);
}

static void define_run(rks_defs *defs)
{
    rks_define_clock(defs, 1000000000, 0, 0, 0);
    rks_define_property(defs, "creator", "rankscope demo");
    rks_define_property(defs, "description", "A simulated 2D heat solver with one delayed rank");
    uint32_t machine = rks_define_node(defs, "simulated", "machine", RKS_NONE);
    uint32_t node = RKS_NONE;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        char name[32];
        snprintf(name, sizeof name, "node%02u", rank / RANKS_PER_NODE + 1);
        if (rank % RANKS_PER_NODE == 0) node = rks_define_node(defs, name, "node", machine);
        snprintf(name, sizeof name, "MPI Rank %u", rank);
        rks_define_location(defs, "Master thread", OTF2_LOCATION_TYPE_CPU_THREAD,
                            rks_define_process(defs, name, node), 0);
    }
    for (size_t at = 0; at < RKS_COUNT(region_plans); at++) {
        const struct region_plan *plan = &region_plans[at];
        rks_define_region(defs, plan->name, plan->file ? OTF2_PARADIGM_COMPILER : OTF2_PARADIGM_MPI,
                          plan->role, plan->file, plan->line);
    }
    rks_define(defs, RKS_DEF_PARADIGM,
               (const uint64_t[]){OTF2_PARADIGM_MPI, rks_define_string(defs, "MPI"),
                                  OTF2_PARADIGM_CLASS_PROCESS});
    uint32_t world = rks_define_world(defs, OTF2_PARADIGM_MPI, NULL, RANKS);
    const rks_dimension dimensions[] = {{"y", ROWS, false}, {"x", COLUMNS, false}};
    rks_define_topology(defs, "Process grid", world, dimensions, RKS_COUNT(dimensions));
    static const char *const counters[] = {"PAPI_TOT_INS", "PAPI_TOT_CYC"};
    uint32_t members[RKS_COUNT(counters)];
    for (size_t at = 0; at < RKS_COUNT(counters); at++)
        members[at] = rks_define_metric_member(defs, counters[at], "#",
                                               OTF2_METRIC_ACCUMULATED_START, RKS_TYPE_UINT64);
    rks_define_metric(defs, members, RKS_COUNT(members), OTF2_METRIC_SYNCHRONOUS_STRICT);
}

static rks_status write_run(rks_context *ctx, rks_otf2_writer *writer, rks_error *err)
{
    run *all = calloc(1, sizeof *all);
    if (!all) return rks_fail_memory(err);
    for (unsigned iteration = 0; iteration < ITERATIONS; iteration++)
        simulate_iteration(all, iteration);
    recorder r = {0};
    rks_status status = RKS_OK;
    for (uint32_t rank = 0; status == RKS_OK && rank < RANKS; rank++) {
        record_rank(&r, all, rank);
        rks_batch batch = rks_events_batch(&r.events);
        status = r.failed ? rks_fail_memory(err) : rks_check_cancel(ctx, err);
        if (status == RKS_OK) status = rks_otf2_write_events(writer, rank, &batch, err);
        if (status == RKS_OK) status = rks_otf2_end_location(writer, rank, err);
    }
    rks_events_release(&r.events);
    free(all);
    return status == RKS_OK ? rks_otf2_writer_finish(writer, err) : status;
}

rks_status rks_demo(rks_context *ctx, const char *folder, rks_error *err)
{
    rks_defs *defs;
    RKS_TRY(rks_defs_open(&defs, err));
    define_run(defs);
    rks_output *output = NULL;
    rks_otf2_writer *writer = NULL;
    rks_status status = rks_defs_finish(defs, err);
    if (status == RKS_OK) status = rks_output_begin_folder(folder, &output, err);
    if (status == RKS_OK)
        status =
            rks_otf2_writer_open(rks_output_staging(output), "traces", folder, defs, &writer, err);
    if (status == RKS_OK) status = write_run(ctx, writer, err);
    if (status == RKS_OK) status = rks_output_commit(output, err);
    rks_otf2_writer_close(writer);
    rks_output_close(output);
    rks_defs_close(defs);
    return status;
}
