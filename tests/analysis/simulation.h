/* Simulated programs: ranks that compute and then meet in one of many ways. A tick is 1 us. */
#ifndef RKS_TESTS_SIMULATION_H
#define RKS_TESTS_SIMULATION_H

#include "explain.h"

enum { SIM_MOST_RANKS = 12, SIM_MOST_THREADS = 4, SIM_MS = 1000 };

typedef struct sim {
    paper *p;
    uint32_t ranks;
    uint32_t threads; /* of each rank */
    uint64_t seed;
    double noise; /* work takes up to this part longer */
    uint64_t now[SIM_MOST_RANKS];
    uint64_t requests;
    uint32_t window;
    uint32_t locations[SIM_MOST_RANKS][SIM_MOST_THREADS];
    uint32_t teams[SIM_MOST_RANKS];
} sim;

/* All ranks are in `main`, and have left MPI_Init. */
void sim_start(sim *s, uint32_t ranks, uint32_t threads, uint64_t seed, double noise);
/* Ends with MPI_Finalize, and returns the tick at which the last rank entered it. */
uint64_t sim_finish(sim *s);

void sim_work(sim *s, uint32_t rank, const char *region, uint64_t ticks);
/* A blocking message. */
void sim_pass(sim *s, uint32_t from, uint32_t to);

/* A parallel region in which thread t works for `ticks[t]`, and then for `locked` in a critical
 * section. */
void sim_parallel(sim *s, uint32_t rank, const char *region, const uint64_t *ticks,
                  uint64_t locked);

typedef struct sim_meeting {
    const char *name;
    void (*meet)(sim *s);
} sim_meeting;

/* Ends with {0}. */
extern const sim_meeting sim_meetings[];

#endif
