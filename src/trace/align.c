#include "trace/align.h"
#include "base/parallel.h"
#include "base/team.h"
#include "trace/events.h"
#include <stdlib.h>
#include <string.h>

enum {
    ALL_SAMPLES = 1 << 20,
    LEAST_SAMPLES = 8, /* per rank */
    MOST_SAMPLES = 1024,
    DOUBLINGS = 16, /* of the number of collectives, that the samples should cover */
    REPAIR_ROUNDS = 32,
};

/* Both are 0 if the rank did not get this far. */
struct sample {
    uint64_t begin;
    uint64_t end;
};

struct aligner {
    rks_trace *trace;
    const rks_defs *defs;
    uint32_t ranks;
    uint32_t first_rank; /* of this process */
    size_t width;        /* samples per rank */
    struct sample *samples;
    rks_reader **readers;
};

/* Whether no rank can leave it before all have entered. Every rank meets those in one order. */
static bool couples_all(const rks_defs *defs, const struct rks_MpiCollectiveEnd *event)
{
    if (event->communicator >= defs->comm_count) return false;
    const rks_comm *comm = &defs->comms[event->communicator];
    if (comm->is_inter || comm->members.count != defs->mpi_rank_count) return false;
    switch (event->collectiveOp) {
    case OTF2_COLLECTIVE_OP_BARRIER:
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLTOALL: return true;
    default: return false;
    }
}

/* Samples thin out as the run goes on, at the same collectives on every rank. */
static rks_status sample_rank(void *job, size_t task, unsigned worker, rks_error *err)
{
    struct aligner *a = job;
    uint32_t rank = a->first_rank + (uint32_t)task;
    if (!a->readers[worker]) RKS_TRY(rks_reader_open(a->trace, &a->readers[worker], err));
    RKS_TRY(rks_reader_start(a->readers[worker], a->defs->ranks[rank].locations[0], err));
    struct sample *samples = a->samples + rank * a->width;
    size_t per_doubling = RKS_MAX(a->width / DOUBLINGS, LEAST_SAMPLES);
    uint64_t seen = 0;
    uint64_t next = 0;
    uint64_t begin = 0;
    rks_batch batch = {.count = 1};
    for (size_t taken = 0; batch.count && taken < a->width;) {
        RKS_TRY(rks_reader_next(a->readers[worker], &batch, err));
        for (size_t i = 0; i < batch.count && taken < a->width; i++) {
            if (batch.kinds[i] == RKS_EVENT_MPI_COLLECTIVE_BEGIN) begin = batch.times[i];
            if (batch.kinds[i] != RKS_EVENT_MPI_COLLECTIVE_END) continue;
            const struct rks_MpiCollectiveEnd *event = RKS_FIELDS(MpiCollectiveEnd, &batch, i);
            if (!couples_all(a->defs, event) || seen++ != next) continue;
            if (event->sizeReceived || event->collectiveOp == OTF2_COLLECTIVE_OP_BARRIER)
                samples[taken] = (struct sample){begin, batch.times[i]};
            next += (uint64_t)1 << (taken++ / per_doubling);
        }
    }
    return RKS_OK;
}

static size_t count_samples(const struct aligner *a, uint32_t rank)
{
    size_t count = 0;
    for (size_t k = 0; k < a->width; k++)
        count += a->samples[rank * a->width + k].end != 0;
    return count;
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The median of how much earlier than the reference a rank leaves. False without any sample. */
static bool estimate_shift(const struct aligner *a, uint32_t rank, uint32_t reference,
                           int64_t *shift)
{
    int64_t gaps[MOST_SAMPLES];
    size_t count = 0;
    for (size_t k = 0; k < a->width; k++) {
        uint64_t own = a->samples[rank * a->width + k].end;
        uint64_t other = a->samples[reference * a->width + k].end;
        if (own && other) gaps[count++] = (int64_t)(other - own);
    }
    qsort(gaps, count, sizeof *gaps, ascending);
    *shift = count ? gaps[count / 2] : 0;
    return count > 0;
}

/* Moves ranks on that would leave before another enters. True if none had to move. */
static bool repair_order(const struct aligner *a, int64_t *shifts)
{
    bool in_order = true;
    for (size_t k = 0; k < a->width; k++) {
        int64_t latest = INT64_MIN;
        for (int pass = 0; pass < 2; pass++) {
            for (uint32_t rank = 0; rank < a->ranks; rank++) {
                struct sample sample = a->samples[rank * a->width + k];
                int64_t time =
                    (int64_t)((pass ? sample.end : sample.begin) + (uint64_t)shifts[rank]);
                if (!sample.end) continue;
                if (!pass) latest = RKS_MAX(latest, time);
                if (!pass || time >= latest) continue;
                shifts[rank] = (int64_t)((uint64_t)latest - sample.end);
                in_order = false;
            }
        }
    }
    return in_order;
}

/* `shifts` has room for two values per rank. Returns how many ranks had samples. */
static uint32_t find_shifts(const struct aligner *a, int64_t *shifts)
{
    uint32_t reference = 0;
    for (uint32_t rank = 1; rank < a->ranks; rank++)
        if (count_samples(a, rank) > count_samples(a, reference)) reference = rank;
    uint32_t known = 0;
    for (uint32_t rank = 0; rank < a->ranks; rank++)
        known += estimate_shift(a, rank, reference, &shifts[rank]);

    /* If the clocks drift, no offsets put all in order, and the medians are the best there is. */
    int64_t *repaired = memcpy(shifts + a->ranks, shifts, a->ranks * sizeof *shifts);
    for (int round = 0; round < REPAIR_ROUNDS; round++) {
        if (!repair_order(a, repaired)) continue;
        memcpy(shifts, repaired, a->ranks * sizeof *shifts);
        break;
    }
    return known;
}

/* Ranks only move forward, so that no event falls before the origin. */
static rks_status apply_shifts(const struct aligner *a, const int64_t *shifts, rks_error *err)
{
    const rks_defs *defs = a->defs;
    int64_t *by_location = calloc(defs->location_count, sizeof *by_location);
    if (!by_location) return rks_fail_memory(err);
    int64_t least = INT64_MAX;
    for (uint32_t rank = 0; rank < a->ranks; rank++)
        least = RKS_MIN(least, shifts[rank]);
    for (uint32_t location = 0; location < defs->location_count; location++) {
        uint32_t rank = defs->locations[location].rank;
        if (rank < a->ranks)
            by_location[location] = (int64_t)((uint64_t)shifts[rank] - (uint64_t)least);
    }
    rks_status st = rks_trace_set_shifts(a->trace, by_location, err);
    free(by_location);
    return st;
}

static rks_status align(rks_context *ctx, struct aligner *a, int64_t *shifts, rks_error *err)
{
    unsigned size = rks_team_size(ctx);
    a->first_rank = (uint32_t)rks_team_share(a->ranks, rks_team_rank(ctx), size);
    size_t own = rks_team_share(a->ranks, rks_team_rank(ctx) + 1, size) - a->first_rank;
    RKS_TRY(rks_trace_set_shifts(a->trace, NULL, err));
    RKS_TRY(rks_parallel(ctx, rks_workers(ctx), own, sample_rank, a, err));
    RKS_TRY(rks_team_sum(ctx, (uint64_t *)a->samples, 2 * a->width * a->ranks, err));

    uint32_t known = find_shifts(a, shifts);
    if (known < a->ranks && rks_team_rank(ctx) == 0)
        rks_warn(ctx,
                 "%s: the clocks of %u of %u ranks cannot be aligned, because they recorded no "
                 "barrier, Allreduce, Allgather or Alltoall of all ranks",
                 rks_trace_name(a->trace), a->ranks - known, a->ranks);
    return known ? apply_shifts(a, shifts, err) : RKS_OK;
}

rks_status rks_trace_align_clocks(rks_context *ctx, rks_trace *trace, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    struct aligner a = {.trace = trace, .defs = defs, .ranks = defs->mpi_rank_count};
    if (a.ranks < 2) return RKS_OK;
    a.width = RKS_MIN(RKS_MAX(ALL_SAMPLES / a.ranks, LEAST_SAMPLES), MOST_SAMPLES);
    a.samples = calloc(a.width * a.ranks, sizeof *a.samples);
    a.readers = (rks_reader **)calloc(rks_workers(ctx), sizeof(rks_reader *));
    int64_t *shifts = calloc(2 * (size_t)a.ranks, sizeof *shifts);
    rks_status st =
        a.samples && a.readers && shifts ? align(ctx, &a, shifts, err) : rks_fail_memory(err);
    for (unsigned worker = 0; a.readers && worker < rks_workers(ctx); worker++)
        rks_reader_close(a.readers[worker]);
    free((void *)a.readers);
    free(a.samples);
    free(shifts);
    return st;
}
