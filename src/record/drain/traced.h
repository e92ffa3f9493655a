/* One traced process, as `record` sees it: its mapped file on one side, its raw trace on the other.
 */
#ifndef RKS_RECORD_DRAIN_TRACED_H
#define RKS_RECORD_DRAIN_TRACED_H

#include "base/map.h"
#include "record/drain/writer.h"
#include "record/live_trace.h"

/* The node's clock. Tests give it an offset and a drift, to stand for another node's. */
typedef struct rks_node_clock {
    char name[48];
    int64_t offset_ns;
    double drift;
    uint64_t drift_from;
} rks_node_clock;

/* What we know of the thread in one place of the process's table. */
typedef struct rks_followed {
    bool is_known;
    uint32_t index; /* in the raw trace */
    uint32_t chunk;
    uint32_t taken; /* of its events */
    uint64_t last_sample;
    rks_raw_event blocked; /* a sample off the CPU that still grows, if its ns is not 0 */
    uint32_t blocked_path;
    uint64_t queued_ns; /* the kernel's count when it was last read */
} rks_followed;

typedef struct rks_traced_process {
    int fd;
    rks_live_header *live;
    rks_live_header fixed; /* a checked copy */
    const rks_node_clock *clock;
    rks_raw_writer *writer;
    bool out_of_memory;
    bool had_gap;

    RKS_ARRAY(rks_followed) threads;
    RKS_ARRAY(uint32_t) paths; /* from the process's numbers to the raw trace's */
    rks_map definitions;
    uint32_t last_object[2]; /* the latest look-up there */

    /* For the stacks of blocked threads. */
    rks_space *space;
    rks_walk *walk;
    uint32_t unloads;
    uint32_t notes;
    uint64_t looked_at;

    uint64_t queued_ns;
    uint32_t cores;
    bool was_rank;
} rks_traced_process;

/* clock.c */
void rks_node_clock_start(rks_node_clock *clock);
uint64_t rks_monotonic_ns(void);
rks_raw_anchor rks_node_clock_anchor(const rks_node_clock *clock);

static inline uint64_t rks_node_time(const rks_node_clock *clock, uint64_t monotonic_ns)
{
    if (!clock->drift_from) return monotonic_ns;
    double drifted = clock->drift * (double)(int64_t)(monotonic_ns - clock->drift_from);
    return monotonic_ns + (uint64_t)(clock->offset_ns + (int64_t)drifted);
}

/* traced.c */
/* False if the file is not, or not yet, that of a traced process. */
bool rks_traced_map(rks_traced_process *process, const char *path);
void rks_traced_release(rks_traced_process *process);
bool rks_traced_is_running(const rks_traced_process *process);
/* Takes the final events and the samples. True if there were so many that it should soon again. */
bool rks_traced_take(rks_traced_process *process);
/* Adds the open calls, for a commit. With `is_last`, also the gaps that have not ended. */
void rks_traced_add_open(rks_traced_process *process, bool is_last);
void rks_traced_add_blocked(rks_traced_process *process, rks_followed *thread);

/* numbers.c: from the process's numbers to those of the raw trace; 0 for one that is not sound. */
/* NULL unless the process has made these items. */
void *rks_traced_item(const rks_traced_process *process, rks_region_name name, uint32_t number,
                      uint32_t count);
uint32_t rks_traced_path(rks_traced_process *process, uint32_t number);
uint32_t rks_traced_object(rks_traced_process *process, uint32_t number);

/* blocked.c */
/* Books the time since the last look to each thread that is blocked outside a recorded call. */
void rks_traced_look(rks_traced_process *process);
/* Brings `queued_ns` and `cores` up to date. */
void rks_traced_read_queues(rks_traced_process *process);

#endif
