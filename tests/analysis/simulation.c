#include "simulation.h"

enum { CALL = 2, LATENCY = 5, OVERLAP = 8 * SIM_MS, POLL_PAUSE = 400 };

#define EACH_RANK(rank, s) for (uint32_t rank = 0; rank < (s)->ranks; rank++)

static uint64_t noisy(sim *s, uint64_t ticks)
{
    return ticks +
           (uint64_t)((double)ticks * s->noise * (double)(test_random(&s->seed) % 1000) / 1000);
}

void sim_start(sim *s, uint32_t ranks, uint32_t threads, uint64_t seed, double noise)
{
    *s = (sim){paper_open_at(ranks, 1000 * SIM_MS), ranks, threads, seed, noise};
    rks_defs *defs = paper_defs(s->p);
    s->window = rks_define(defs, RKS_DEF_RMA_WIN,
                           (const uint64_t[]){rks_define_string(defs, "window"), PAPER_WORLD, 0});
    uint32_t all[SIM_MOST_RANKS * SIM_MOST_THREADS];
    EACH_RANK(rank, s)
    {
        for (uint32_t t = 0; t < threads; t++)
            all[rank * threads + t] = s->locations[rank][t] =
                t ? paper_thread(s->p, rank, OTF2_LOCATION_TYPE_CPU_THREAD) : rank;
        paper_enter(s->p, rank, "main", 7 * rank);
        paper_call(s->p, rank, "MPI_Init", 100, s->now[rank] = 50 * SIM_MS + rank);
    }
    if (threads == 1) return;
    rks_define_world(defs, OTF2_PARADIGM_OPENMP, all, ranks * threads);
    EACH_RANK(rank, s)
    {
        for (uint32_t t = 0; t < threads; t++)
            all[t] = rank * threads + t;
        s->teams[rank] = rks_define_comm(defs, "team", OTF2_PARADIGM_OPENMP, all, threads);
    }
}

static uint64_t latest(const sim *s)
{
    uint64_t last = 0;
    EACH_RANK(rank, s)
    last = RKS_MAX(last, s->now[rank]);
    return last;
}

static void call_until(sim *s, uint32_t rank, const char *name, uint64_t end)
{
    paper_call(s->p, rank, name, s->now[rank], end);
    s->now[rank] = end;
}

uint64_t sim_finish(sim *s)
{
    uint64_t last = latest(s);
    EACH_RANK(rank, s)
    {
        call_until(s, rank, "MPI_Finalize", last + SIM_MS);
        paper_leave(s->p, rank, "main", s->now[rank]);
    }
    return last;
}

void sim_work(sim *s, uint32_t rank, const char *region, uint64_t ticks)
{
    call_until(s, rank, region, s->now[rank] + noisy(s, ticks));
}

static uint64_t arrival(const sim *s, uint32_t rank, uint64_t sent)
{
    return RKS_MAX(s->now[rank] + CALL, sent + LATENCY);
}

void sim_pass(sim *s, uint32_t from, uint32_t to)
{
    uint64_t end = arrival(s, to, s->now[from]);
    paper_send(s->p, from, s->now[from], s->now[from] + CALL, to, 9, 8);
    paper_recv(s->p, to, s->now[to], end, from, 9, 8);
    s->now[from] += CALL;
    s->now[to] = end;
}

static uint32_t next_at_lock(const sim *s, const uint64_t *now, const bool *served)
{
    uint32_t next = RKS_NONE;
    for (uint32_t t = 0; t < s->threads; t++)
        if (!served[t] && (next == RKS_NONE || now[t] < now[next])) next = t;
    return next;
}

static void run_locked(sim *s, uint32_t rank, uint64_t *now, uint64_t ticks)
{
    bool served[SIM_MOST_THREADS] = {0};
    uint64_t free_at = 0;
    for (uint32_t t; (t = next_at_lock(s, now, served)) != RKS_NONE; served[t] = true) {
        uint32_t location = s->locations[rank][t];
        uint64_t begin = RKS_MAX(now[t], free_at) + 1;
        free_at = begin + noisy(s, ticks);
        paper_enter(s->p, location, "!$omp critical", now[t]);
        PAPER_EVENT(s->p, location, begin, THREAD_ACQUIRE_LOCK, OTF2_PARADIGM_OPENMP, 0, 0);
        paper_call(s->p, location, "tally", begin, free_at);
        PAPER_EVENT(s->p, location, free_at, THREAD_RELEASE_LOCK, OTF2_PARADIGM_OPENMP, 0, 0);
        paper_leave(s->p, location, "!$omp critical", now[t] = free_at);
    }
}

void sim_parallel(sim *s, uint32_t rank, const char *region, const uint64_t *ticks, uint64_t locked)
{
    uint64_t now[SIM_MOST_THREADS];
    uint64_t end = 0;
    PAPER_EVENT(s->p, rank, s->now[rank], THREAD_FORK, OTF2_PARADIGM_OPENMP, s->threads);
    for (uint32_t t = 0; t < s->threads; t++) {
        uint32_t location = s->locations[rank][t];
        uint64_t begin = s->now[rank] + CALL + t;
        PAPER_EVENT(s->p, location, begin, THREAD_TEAM_BEGIN, s->teams[rank]);
        paper_enter(s->p, location, "!$omp parallel", begin);
        paper_call(s->p, location, region, begin, now[t] = begin + noisy(s, ticks[t]));
    }
    if (locked) run_locked(s, rank, now, locked);
    for (uint32_t t = 0; t < s->threads; t++)
        end = RKS_MAX(end, now[t] + CALL);
    for (uint32_t t = 0; t < s->threads; t++) {
        uint32_t location = s->locations[rank][t];
        paper_call(s->p, location, "!$omp implicit barrier", now[t], end);
        paper_leave(s->p, location, "!$omp parallel", end);
        PAPER_EVENT(s->p, location, end, THREAD_TEAM_END, s->teams[rank]);
    }
    s->now[rank] = end;
}

static void all_meet(sim *s, const char *name, OTF2_CollectiveOp op)
{
    uint64_t end = latest(s) + LATENCY;
    EACH_RANK(rank, s)
    {
        paper_collective(s->p, rank, name, op, s->now[rank], end + rank, RKS_NONE, 8, 8);
        s->now[rank] = end + rank;
    }
}

static void all_meet_unrecorded(sim *s, const char *name)
{
    uint64_t end = latest(s) + LATENCY;
    EACH_RANK(rank, s)
    call_until(s, rank, name, end + rank);
}

static void allreduce(sim *s)
{
    all_meet(s, "MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE);
}

static void alltoallv(sim *s)
{
    all_meet(s, "MPI_Alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV);
}

static void unrecorded_barrier(sim *s)
{
    all_meet_unrecorded(s, "mpi_barrier_");
}

static void file_call(sim *s)
{
    all_meet_unrecorded(s, "MPI_File_write_all");
}

static void fence(sim *s)
{
    uint64_t end = latest(s) + LATENCY;
    EACH_RANK(rank, s)
    {
        paper_enter(s->p, rank, "MPI_Win_fence", s->now[rank]);
        PAPER_EVENT(s->p, rank, end, RMA_COLLECTIVE_END, OTF2_COLLECTIVE_OP_BARRIER, 0, s->window,
                    RKS_NONE, 0, 0);
        paper_leave(s->p, rank, "MPI_Win_fence", s->now[rank] = end);
    }
}

static void reduce_and_broadcast(sim *s)
{
    uint64_t reduced = latest(s) + LATENCY;
    EACH_RANK(rank, s)
    {
        uint64_t between = rank ? s->now[rank] + CALL : reduced;
        paper_collective(s->p, rank, "MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE, s->now[rank], between,
                         0, 8, rank ? 0 : 8);
        s->now[rank] = reduced + (rank ? LATENCY : CALL);
        paper_collective(s->p, rank, "MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, between, s->now[rank],
                         0, rank ? 0 : 8, 8);
    }
}

static void nonblocking(sim *s, bool recorded)
{
    uint64_t done = latest(s) + LATENCY;
    uint64_t request = ++s->requests;
    EACH_RANK(rank, s)
    {
        paper_enter(s->p, rank, "MPI_Iallreduce", s->now[rank]);
        if (recorded)
            PAPER_EVENT(s->p, rank, s->now[rank], NON_BLOCKING_COLLECTIVE_REQUEST, request);
        paper_leave(s->p, rank, "MPI_Iallreduce", s->now[rank] += CALL);
        sim_work(s, rank, "interior", OVERLAP);
        paper_enter(s->p, rank, "MPI_Wait", s->now[rank]);
        s->now[rank] = RKS_MAX(s->now[rank] + CALL, done);
        if (recorded)
            PAPER_EVENT(s->p, rank, s->now[rank], NON_BLOCKING_COLLECTIVE_COMPLETE,
                        OTF2_COLLECTIVE_OP_ALLREDUCE, PAPER_WORLD, RKS_NONE, 8, 8, request);
        paper_leave(s->p, rank, "MPI_Wait", s->now[rank]);
    }
}

static void iallreduce(sim *s)
{
    nonblocking(s, true);
}

static void unrecorded_iallreduce(sim *s)
{
    nonblocking(s, false);
}

static uint32_t neighbour(const sim *s, uint32_t rank, uint32_t side)
{
    return (rank + (side ? 1 : s->ranks - 1)) % s->ranks;
}

static void neighbourhood(sim *s)
{
    sim before = *s;
    EACH_RANK(rank, s)
    call_until(
        s, rank, "MPI_Neighbor_alltoall",
        arrival(s, rank,
                RKS_MAX(before.now[neighbour(s, rank, 0)], before.now[neighbour(s, rank, 1)])));
}

static void shifts(sim *s)
{
    for (uint32_t side = 0; side < 2; side++) {
        sim before = *s;
        EACH_RANK(rank, s)
        {
            uint32_t from = neighbour(s, rank, !side);
            paper_enter(s->p, rank, "MPI_Sendrecv", s->now[rank]);
            PAPER_EVENT(s->p, rank, s->now[rank], MPI_SEND, neighbour(s, rank, side), PAPER_WORLD,
                        side, 8);
            s->now[rank] = arrival(s, rank, before.now[from]);
            PAPER_EVENT(s->p, rank, s->now[rank], MPI_RECV, from, PAPER_WORLD, side, 8);
            paper_leave(s->p, rank, "MPI_Sendrecv", s->now[rank]);
        }
    }
}

typedef void receive_fn(sim *s, uint32_t rank, uint32_t side, uint64_t sent);

static receive_fn by_unrecorded_wait;

/* Each rank sends to both neighbours, perhaps works, and receives from them. */
static void halo_with(sim *s, bool posts, uint64_t overlap, receive_fn *receive)
{
    uint64_t sent[SIM_MOST_RANKS][2];
    /* No tracer records the ends of only some requests, so these must not mix with others. */
    uint32_t tags = receive == by_unrecorded_wait ? 2 : 0;
    s->requests += 2;
    EACH_RANK(rank, s)
    {
        for (uint32_t side = 0; posts && side < 2; side++) {
            paper_enter(s->p, rank, "MPI_Irecv", s->now[rank]);
            PAPER_EVENT(s->p, rank, s->now[rank], MPI_IRECV_REQUEST, s->requests + side);
            paper_leave(s->p, rank, "MPI_Irecv", s->now[rank] += CALL);
        }
        for (uint32_t side = 0; side < 2; side++) {
            sent[rank][side] = s->now[rank];
            s->now[rank] += CALL;
            paper_send(s->p, rank, sent[rank][side], s->now[rank], neighbour(s, rank, side),
                       side + tags, 8);
        }
        if (overlap) sim_work(s, rank, "interior", overlap);
    }
    EACH_RANK(rank, s)
    for (uint32_t side = 0; side < 2; side++)
        receive(s, rank, side, sent[neighbour(s, rank, !side)][side]);
}

static void complete_in(sim *s, const char *name, uint32_t rank, uint32_t side, uint64_t sent)
{
    paper_enter(s->p, rank, name, s->now[rank]);
    s->now[rank] = arrival(s, rank, sent);
    PAPER_EVENT(s->p, rank, s->now[rank], MPI_IRECV, neighbour(s, rank, !side), PAPER_WORLD, side,
                8, s->requests + side);
    paper_leave(s->p, rank, name, s->now[rank]);
}

static void by_wait(sim *s, uint32_t rank, uint32_t side, uint64_t sent)
{
    complete_in(s, "MPI_Wait", rank, side, sent);
}

static void by_unrecorded_wait(sim *s, uint32_t rank, uint32_t side, uint64_t sent)
{
    (void)side;
    call_until(s, rank, "MPI_Wait", arrival(s, rank, sent));
}

static void by_probe(sim *s, uint32_t rank, uint32_t side, uint64_t sent)
{
    call_until(s, rank, "MPI_Probe", arrival(s, rank, sent));
    call_until(s, rank, "MPI_Get_count", s->now[rank] + 1);
    paper_recv(s->p, rank, s->now[rank], s->now[rank] + CALL, neighbour(s, rank, !side), side, 8);
    s->now[rank] += CALL;
}

static void by_matched_probe(sim *s, uint32_t rank, uint32_t side, uint64_t sent)
{
    (void)side;
    call_until(s, rank, "MPI_Mprobe", arrival(s, rank, sent));
    call_until(s, rank, "MPI_Mrecv", s->now[rank] + CALL);
}

static void by_tests(sim *s, uint32_t rank, uint32_t side, uint64_t sent)
{
    for (; s->now[rank] < sent + LATENCY; s->now[rank] += POLL_PAUSE)
        call_until(s, rank, "MPI_Test", s->now[rank] + CALL);
    complete_in(s, "MPI_Test", rank, side, sent);
}

static void by_iprobes(sim *s, uint32_t rank, uint32_t side, uint64_t sent)
{
    while (s->now[rank] < sent + LATENCY) {
        call_until(s, rank, "MPI_Iprobe", s->now[rank] + CALL);
        call_until(s, rank, "usleep", s->now[rank] + POLL_PAUSE);
    }
    call_until(s, rank, "MPI_Iprobe", s->now[rank] + CALL);
    paper_recv(s->p, rank, s->now[rank], s->now[rank] + CALL, neighbour(s, rank, !side), side, 8);
    s->now[rank] += CALL;
}

#define HALO(name, posts, overlap, receive)                                                        \
    static void name(sim *s)                                                                       \
    {                                                                                              \
        halo_with(s, posts, overlap, receive);                                                     \
    }

HALO(halo, true, 0, by_wait)
HALO(overlapped_halo, true, OVERLAP, by_wait)
HALO(unrecorded_halo, true, 0, by_unrecorded_wait)
HALO(probed_halo, false, 0, by_probe)
HALO(matched_halo, false, 0, by_matched_probe)
HALO(tested_halo, true, 0, by_tests)
HALO(polled_halo, false, 0, by_iprobes)

static void overlapped_halo_and_allreduce(sim *s)
{
    overlapped_halo(s);
    allreduce(s);
}

static void overlapped_halo_and_shifts(sim *s)
{
    overlapped_halo(s);
    shifts(s);
}

/* A reduction and a broadcast over a binary tree, as a program writes them itself. */
static void tree(sim *s)
{
    for (uint32_t rank = s->ranks; rank-- > 1;)
        sim_pass(s, rank, (rank - 1) / 2);
    for (uint32_t rank = 1; rank < s->ranks; rank++)
        sim_pass(s, (rank - 1) / 2, rank);
}

#define MEETING(name)                                                                              \
    {                                                                                              \
#name, name                                                                                \
    }

const sim_meeting sim_meetings[] = {
    MEETING(allreduce),
    MEETING(alltoallv),
    MEETING(unrecorded_barrier),
    MEETING(file_call),
    MEETING(fence),
    MEETING(reduce_and_broadcast),
    MEETING(iallreduce),
    MEETING(unrecorded_iallreduce),
    MEETING(neighbourhood),
    MEETING(shifts),
    MEETING(halo),
    MEETING(overlapped_halo),
    MEETING(unrecorded_halo),
    MEETING(probed_halo),
    MEETING(matched_halo),
    MEETING(tested_halo),
    MEETING(polled_halo),
    MEETING(overlapped_halo_and_allreduce),
    MEETING(overlapped_halo_and_shifts),
    MEETING(tree),
    {0},
};
