/* Works out whom each thread of an unfinished job was waiting for, and stores that in the
 * definitions as trace/last_state.h says. A rank's main thread is the location of that number. */
#ifndef RKS_RECORD_ARCHIVE_WAIT_GRAPH_H
#define RKS_RECORD_ARCHIVE_WAIT_GRAPH_H

#include "record/archive/interned.h"
#include "record/archive/placement.h"

/* Starts as {table, placement}. A lack of memory is noted in the definitions. */
typedef struct rks_wait_graph {
    rks_interned *table;
    const rks_placement *placement;
    rks_channels channels;
    RKS_ARRAY(struct rks_waiter) waiters;
    RKS_ARRAY(rks_part_wait) waits;
    RKS_ARRAY(rks_channel_id) held_locks; /* of windows */
    rks_map groups_by_wait;
    RKS_ARRAY(uint32_t) members;
} rks_wait_graph;

void rks_wait_graph_add_channels(rks_wait_graph *graph, const rks_part *part);
/* Starts a blocked or polling thread. Its waits follow, with the archive's communicators. */
void rks_wait_graph_add_thread(rks_wait_graph *graph, uint32_t seat, uint32_t location,
                               bool waits_for_any);
void rks_wait_graph_add_wait(rks_wait_graph *graph, rks_part_wait wait);
void rks_wait_graph_define(rks_wait_graph *graph);
void rks_wait_graph_release(rks_wait_graph *graph);

#endif
