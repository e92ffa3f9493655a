/* The parts that the ranks take in one collective, or the two ends of one message. */
#ifndef RKS_FORMATS_CHROME_MEETINGS_H
#define RKS_FORMATS_CHROME_MEETINGS_H

#include "formats/chrome/run.h"

typedef struct rks_chrome_part {
    rks_chrome_operation *operation;
    uint64_t channel; /* a group, or a sender, receiver and tag */
    int64_t segment;  /* parts pair up in order within it */
    uint32_t rank;
    uint32_t side; /* the rank, or for a message whether it receives */
} rks_chrome_part;

typedef struct rks_chrome_meeting {
    size_t first; /* among the parts; a message's sender comes first */
    uint32_t count;
} rks_chrome_meeting;

typedef struct rks_chrome_meetings {
    const rks_chrome_run *run;
    RKS_ARRAY(rks_chrome_part) parts;
    RKS_ARRAY(rks_chrome_meeting) all;
    int64_t *shifts; /* by rank */
} rks_chrome_meetings;

/* A time of a part on the common clock. */
static inline int64_t rks_chrome_common_time(const rks_chrome_meetings *meetings,
                                             const rks_chrome_part *part, int64_t time)
{
    return time + meetings->run->files[part->operation->file].base + meetings->shifts[part->rank];
}

/* Whether nobody can leave it before all have entered. */
static inline bool rks_chrome_couples(uint8_t op)
{
    return op == OTF2_COLLECTIVE_OP_ALLREDUCE || op == OTF2_COLLECTIVE_OP_ALLGATHER ||
           op == OTF2_COLLECTIVE_OP_REDUCE_SCATTER || op == OTF2_COLLECTIVE_OP_ALLTOALL ||
           op == OTF2_COLLECTIVE_OP_BARRIER;
}

/* Fills in the shifts, which start as 0. */
rks_status rks_chrome_estimate_shifts(rks_chrome_meetings *meetings, rks_error *err);

#endif
