/* Usage: space_traces tiles|tangle FOLDER
 * Writes a trace for the tests of the space view, and lists its events on standard output. */
#include "support/paper.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A location being written. Its two counters grow at rates that the caller gives. */
typedef struct pen {
    paper *paper;
    uint32_t location;
    uint32_t metric;
    uint64_t time;
    uint64_t instructions;
    uint64_t random;
} pen;

enum { CYCLES_PER_TICK = 2000 };

static uint32_t define_counters(paper *p)
{
    uint32_t members[2];
    for (size_t i = 0; i < 2; i++)
        members[i] = rks_define_metric_member(paper_defs(p), i ? "PAPI_TOT_CYC" : "PAPI_TOT_INS",
                                              "#", OTF2_METRIC_ACCUMULATED_START, RKS_TYPE_UINT64);
    return rks_define_metric(paper_defs(p), members, 2, OTF2_METRIC_SYNCHRONOUS_STRICT);
}

static void pass(pen *at, uint64_t ticks, uint64_t instructions_per_tick)
{
    at->time += ticks;
    at->instructions += ticks * instructions_per_tick;
}

static void sample(const pen *at)
{
    PAPER_EVENT(at->paper, at->location, at->time, METRIC, at->metric, 2, OTF2_TYPE_UINT64,
                at->instructions, OTF2_TYPE_UINT64, at->time * CYCLES_PER_TICK);
}

static void step(const pen *at, bool enters, const char *region)
{
    sample(at);
    (enters ? paper_enter : paper_leave)(at->paper, at->location, region, at->time);
    (void)printf("%u %" PRIu64 " %" PRIu64 " %s\n", at->location, at->time, at->instructions,
                 enters ? region : "-");
}

static void call(pen *at, const char *region, uint64_t ticks)
{
    step(at, true, region);
    pass(at, ticks, 0);
    step(at, false, region);
}

/* 20 ranks in 4 rows of 5, for 10 s. Rank r computes for 1 + r / 10 s at r / 10 instructions per
 * cycle, and waits in a barrier until 4 s. From 5 s to 6 s, ranks 0 to 3 are in one call of each
 * class. From 7 s, all are in MPI_Waitall for (r + 1) / 10 s. Rank 7 has a second thread. */
static paper *tiles(void)
{
    static const char *const classes[] = {"MPI_Isend", "MPI_Irecv", "MPI_Waitany", "MPI_Comm_rank"};
    paper *p = paper_open(20);
    rks_define_topology(paper_defs(p), "<b>domain</b>", PAPER_WORLD,
                        (const rks_dimension[]){{"y", 4, false}, {"x", 5, false}}, 2);
    uint32_t metric = define_counters(p);
    for (uint32_t rank = 0; rank < 20; rank++) {
        pen at = {.paper = p, .location = rank, .metric = metric};
        step(&at, true, "main");
        step(&at, true, "<img src=x>");
        pass(&at, 1000 + 100 * (uint64_t)rank, rank * CYCLES_PER_TICK / 10);
        step(&at, false, "<img src=x>");
        paper_collective(p, rank, "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, at.time, 4000,
                         RKS_NONE, 0, 0);
        at.time = 5000;
        call(&at, rank < 4 ? classes[rank] : classes[3], rank < 4 ? 1000 : 1);
        at.time = 7000;
        call(&at, "MPI_Waitall", 100 * ((uint64_t)rank + 1));
        at.time = 10000;
        step(&at, false, "main");
    }
    paper_call(p, paper_thread(p, 7, OTF2_LOCATION_TYPE_CPU_THREAD), "MPI_Probe", 9200, 9800);
    return p;
}

static uint64_t draw(pen *at, uint64_t limit)
{
    at->random = at->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (at->random >> 33) % limit;
}

/* Mostly short, sometimes none, and rarely longer than a slice of the converted file. */
static void linger(pen *at)
{
    uint64_t ticks = draw(at, 4) == 0 ? 0 : draw(at, 40);
    pass(at, draw(at, 1500) == 0 ? 20000 : ticks, draw(at, 5000));
}

// NOLINTNEXTLINE(misc-no-recursion): four deep at most
static void nest(pen *at, unsigned depth, size_t first_name, size_t names)
{
    static const char *const regions[] = {"MPI_Send",      "MPI_Recv", "MPI_Waitall",
                                          "MPI_Allreduce", "solve",    "kernel"};
    const char *region = regions[first_name + draw(at, names)];
    step(at, true, region);
    for (linger(at); depth < 3 && draw(at, 3) == 0; linger(at))
        nest(at, depth + 1, first_name, names);
    step(at, false, region);
}

/* Calls nested at random, MPI in MPI too. Rank 1 has nothing but MPI calls, rank 2 starts late and
 * rank 3 ends early. Rank 4 has a thread that calls MPI, and rank 5 one that does not. */
static paper *tangle(void)
{
    enum { RANKS = 6, END = 300000 };
    paper *p = paper_open(RANKS);
    uint32_t metric = define_counters(p);
    for (uint32_t rank = 4; rank < RANKS; rank++)
        paper_thread(p, rank, OTF2_LOCATION_TYPE_CPU_THREAD);
    for (uint32_t location = 0; location < RANKS + 2; location++) {
        pen at = {p, location, metric, location == 2 ? END / 3 : 0, 0, location + 1};
        bool has_main = location != 1;
        if (has_main) step(&at, true, "main");
        for (; at.time < (location == 3 ? END / 2 : END); linger(&at))
            nest(&at, 0, location == RANKS + 1 ? 4 : 0,
                 location == RANKS + 1 ? 2
                 : has_main            ? 6
                                       : 4);
        call(&at, location < RANKS ? "MPI_Finalize" : "solve", 10);
        if (has_main) step(&at, false, "main");
    }
    return p;
}

int main(int argc, char **argv)
{
    if (argc != 3 || (strcmp(argv[1], "tiles") != 0 && strcmp(argv[1], "tangle") != 0)) {
        (void)fputs("usage: space_traces tiles|tangle FOLDER\n", stderr);
        return 2;
    }
    paper_save(strcmp(argv[1], "tiles") == 0 ? tiles() : tangle(), argv[2]);
    return fflush(stdout) == 0 ? 0 : 1;
}
