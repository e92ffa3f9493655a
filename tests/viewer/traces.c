/* Usage: viewer_traces small|dense|far|metered|flawed|relay|shuffled FOLDER
 * Writes a trace whose every figure the browser tests know. */
#include "support/paper.h"
#include "support/support.h"
#include <stdio.h>
#include <string.h>

static uint32_t define_counter(paper *p, const char *name, const char *unit, OTF2_MetricMode mode)
{
    uint32_t member = rks_define_metric_member(paper_defs(p), name, unit, mode, RKS_TYPE_UINT64);
    return rks_define_metric(paper_defs(p), &member, 1, OTF2_METRIC_ASYNCHRONOUS);
}

static void sample(paper *p, uint32_t location, uint64_t time, uint32_t metric, uint64_t value)
{
    PAPER_EVENT(p, location, time, METRIC, metric, 1, OTF2_TYPE_UINT64, value);
}

/* Ten seconds of four ranks; rank 1 has a second thread, and waits 3 s for rank 0. */
static paper *small(void)
{
    paper *p = paper_open(4);
    uint32_t thread = paper_thread(p, 1, OTF2_LOCATION_TYPE_CPU_THREAD);
    uint32_t flops = define_counter(p, "flops", "#", OTF2_METRIC_ACCUMULATED_START);
    uint32_t power = define_counter(p, "power", "W", OTF2_METRIC_ABSOLUTE_POINT);
    uint32_t offset = rks_define_attribute(paper_defs(p), "offset", RKS_TYPE_UINT64);
    for (uint32_t rank = 0; rank < 4; rank++)
        paper_enter(p, rank, "main", 0);

    sample(p, 0, 0, flops, 0);
    sample(p, 0, 0, power, 80);
    paper_enter(p, 0, "solve", 0);
    paper_call(p, 0, "kernel", 1000, 2000);
    paper_leave(p, 0, "solve", 4000);
    paper_send(p, 0, 4000, 4500, 1, 7, 2048);
    sample(p, 0, 5000, flops, 5000);
    sample(p, 0, 5000, power, 120);
    paper_recv(p, 1, 1000, 5000, 0, 7, 2048);
    paper_call(p, thread, "!$omp barrier", 2000, 6000);
    paper_enter(p, 2, "MPI_File_write", 2000);
    paper_attach(p, 2, offset, RKS_TYPE_UINT64, 4096);
    paper_leave(p, 2, "MPI_File_write", 4000);
    paper_call(p, 2, "solve", 5000, 6000);
    paper_call(p, 3, "<img src=x onerror=alert(1)>", 1000, 3000);
    paper_call(p, 3, "solve", 5000, 7000);

    static const uint64_t arrivals[] = {8000, 6000, 7000, 7000};
    for (uint32_t rank = 0; rank < 4; rank++) {
        paper_collective(p, rank, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, arrivals[rank], 9000,
                         RKS_NONE, 0, 0);
        if (rank == 0) sample(p, 0, 10000, flops, 25000);
        paper_leave(p, rank, "main", 10000);
    }
    return p;
}

/* Too many calls for one picture: 16 ranks make one every 100 microseconds for 6 s. Ranks 0 to 7
 * spend 60% of the first 3 s in MPI; otherwise it is 20%. */
static paper *dense(void)
{
    enum { RANKS = 16, CALLS = 60000, PERIOD = 100, LONE_RANK = 11, LONE_CALL = 45000 };
    paper *p = paper_open(RANKS);
    rks_define_clock(paper_defs(p), 1000000, 0, 0, 0);
    uint32_t flops = define_counter(p, "flops", "#", OTF2_METRIC_ACCUMULATED_START);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        paper_enter(p, rank, "main", 0);
        for (uint64_t call = 0; call < CALLS; call++) {
            uint64_t enter = call * PERIOD + 10;
            uint64_t leave = enter + (rank < RANKS / 2 && call < CALLS / 2 ? 60 : 20);
            if (rank < 4) sample(p, rank, enter, flops, call * 300);
            if (rank == 0)
                paper_send(p, rank, enter, leave, 1, 0, 8);
            else if (rank == 1)
                paper_recv(p, rank, enter, leave, 0, 0, 8);
            else
                paper_call(p, rank, "MPI_Wait", enter, leave);
            if (rank == LONE_RANK && call == LONE_CALL)
                paper_call(p, rank, "checkpoint", leave + 10, leave + 50);
        }
        paper_leave(p, rank, "main", (uint64_t)CALLS * PERIOD);
    }
    return p;
}

/* A call of 3 ns, at a tick that no double can hold. */
static paper *far(void)
{
    const uint64_t late = UINT64_C(1) << 60;
    paper *p = paper_open(1);
    rks_define_clock(paper_defs(p), 1000000000, 0, 0, 0);
    paper_enter(p, 0, "main", 0);
    paper_call(p, 0, "MPI_Wait", late + 1, late + 4);
    paper_leave(p, 0, "main", late + 1000);
    return p;
}

/* One thread that is always in MPI, and 60 meters, of which only the last reads anything. */
static paper *metered(void)
{
    paper *p = paper_open(1);
    uint32_t power = define_counter(p, "power", "W", OTF2_METRIC_ABSOLUTE_POINT);
    uint32_t meter = 0;
    for (int i = 0; i < 60; i++)
        meter = paper_thread(p, 0, OTF2_LOCATION_TYPE_METRIC);
    paper_call(p, 0, "MPI_Wait", 0, 10000);
    sample(p, meter, 0, power, 80);
    sample(p, meter, 10000, power, 90);
    return p;
}

/* Ten seconds of four ranks, with what real tracers get wrong. Rank 0's send has no receive, rank 1
 * never leaves `lost` and is then sampled in `solve`, and rank 0's meter calls its power a running
 * total. Rank 2 has 50 functions and 7 counters. Rank 3 has a counter and many events, for a test
 * to cut off. */
static paper *flawed(void)
{
    static const uint64_t watts[] = {100000000, 512345678, 300000000, 200000000};
    paper *p = paper_open(4);
    uint32_t meter = paper_thread(p, 0, OTF2_LOCATION_TYPE_METRIC);
    uint32_t power = define_counter(p, "power", "#", OTF2_METRIC_ACCUMULATED_START);
    for (uint64_t i = 0; i < RKS_COUNT(watts); i++)
        sample(p, meter, 3000 * i, power, watts[i]);
    for (uint32_t rank = 0; rank < 4; rank++)
        paper_enter(p, rank, "main", 0);
    paper_send(p, 0, 1000, 2000, 1, 9, 33547048);
    paper_enter(p, 1, "outer", 1000);
    paper_enter(p, 1, "lost", 2000);
    paper_leave(p, 1, "outer", 5000);
    const uint64_t sampled = rks_define_region(paper_defs(p), "solve", OTF2_PARADIGM_SAMPLING,
                                               OTF2_REGION_ROLE_FUNCTION, NULL, 0);
    PAPER_EVENT(p, 1, 6000, ENTER, sampled);
    PAPER_EVENT(p, 1, 8000, LEAVE, sampled);
    sample(p, 3, 0, define_counter(p, "heat", "K", OTF2_METRIC_ABSOLUTE_POINT), 300);
    for (int i = 0; i < 7; i++)
        sample(p, 2, 0,
               define_counter(p, test_format("gauge %d", i), "#", OTF2_METRIC_ABSOLUTE_POINT), 1);
    for (uint64_t i = 0; i < 50; i++)
        paper_call(p, 2, test_format("f%d", (int)i), 100 * i, 100 * i + 50);
    for (uint64_t i = 0; i < 100; i++)
        paper_call(p, 3, "step", 100 * i, 100 * i + 90);
    for (uint32_t rank = 0; rank < 4; rank++)
        paper_leave(p, rank, "main", 10000);
    return p;
}

/* Rank 3 spends 5 s in `slow`. Ranks 2, 1 and 0 in turn wait for the rank above, and pass its
 * message on. Before that, rank r spends r / 10 s in `setup`, but rank 1 a whole second. */
static paper *relay(void)
{
    paper *p = paper_open(4);
    for (uint32_t rank = 0; rank < 4; rank++) {
        uint64_t sends = 5300 + 200 * (3 - (uint64_t)rank);
        uint64_t ready = rank == 1 ? 1000 : 100 * (uint64_t)rank;
        paper_enter(p, rank, "main", 0);
        paper_call(p, rank, "setup", 0, ready);
        if (rank == 3)
            paper_call(p, rank, "slow", ready, sends);
        else
            paper_recv(p, rank, ready, sends - 100, rank + 1, 0, 8);
        if (rank > 0) paper_send(p, rank, sends, sends + 10, rank - 1, 0, 8);
        paper_leave(p, rank, "main", rank == 0 ? 10000 : sends + 20);
    }
    return p;
}

/* A grid of 5 by 7 without a topology, in which place i has the rank 11 i mod 35. */
static paper *shuffled(void)
{
    enum { WIDTH = 7, RANKS = 35, STRIDE = 11 };
    paper *p = paper_open(RANKS);
    for (uint32_t place = 0; place < RANKS; place++) {
        const uint32_t others[] = {place % WIDTH < WIDTH - 1 ? place + 1 : RANKS, place + WIDTH};
        for (uint64_t i = 0; i < RKS_COUNT(others); i++) {
            uint64_t time = 10 * (2 * (uint64_t)place + i);
            uint32_t from = place * STRIDE % RANKS;
            uint32_t to = others[i] * STRIDE % RANKS;
            if (others[i] >= RANKS) continue;
            paper_send(p, from, time, time + 5, to, 0, 64);
            paper_recv(p, to, time, time + 8, from, 0, 64);
        }
    }
    return p;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        paper *(*write)(void);
    } traces[] = {{"small", small},   {"dense", dense}, {"far", far},          {"metered", metered},
                  {"flawed", flawed}, {"relay", relay}, {"shuffled", shuffled}};
    for (size_t i = 0; argc == 3 && i < sizeof traces / sizeof *traces; i++) {
        if (strcmp(argv[1], traces[i].name) != 0) continue;
        paper_save(traces[i].write(), argv[2]);
        return 0;
    }
    (void)fputs("usage: viewer_traces small|dense|far|metered|flawed|relay|shuffled FOLDER\n",
                stderr);
    return 2;
}
