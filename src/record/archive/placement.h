/* Decides which of a recording's processes the archive shows, and as which ranks.
 *
 * Of a job with MPI it shows the ranks, and not the launchers and scripts around them. A script
 * that runs several MPI jobs gives several worlds, which are numbered one after the other. Without
 * MPI it shows every process but those that only wait for their children. */
#ifndef RKS_RECORD_ARCHIVE_PLACEMENT_H
#define RKS_RECORD_ARCHIVE_PLACEMENT_H

#include "record/archive/part.h"

typedef struct rks_process_part {
    const char *folder;
    rks_part_head head;
} rks_process_part;

typedef struct rks_seat {
    const rks_process_part *part; /* NULL for a rank that left nothing */
    uint32_t world_start;         /* the seat of its rank 0 */
    uint32_t world_size;
} rks_seat;

/* Starts as {0}; the owner frees `seats.items`. */
typedef struct rks_placement {
    RKS_ARRAY(rks_seat) seats;
    bool has_mpi;
} rks_placement;

/* It reorders `parts`, and points into them. `name` is for messages. */
rks_status rks_place(rks_process_part *parts, size_t count, const char *name,
                     rks_placement *placement, rks_error *err);

#endif
