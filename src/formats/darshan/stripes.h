/* Which Lustre storage targets (OSTs) hold which bytes of a log's files. */
#ifndef RKS_FORMATS_DARSHAN_STRIPES_H
#define RKS_FORMATS_DARSHAN_STRIPES_H

#include "formats/darshan/log.h"

typedef struct rks_darshan_striping {
    const rks_darshan_component *components;
    size_t component_count;
    const int64_t *osts; /* `stripe_count` for each component in turn */
    size_t ost_count;
} rks_darshan_striping;

/* Starts as {0}. */
typedef struct rks_darshan_stripes {
    RKS_ARRAY(rks_darshan_striping) files;
    rks_map index;
    rks_arena arena;
} rks_darshan_stripes;

rks_status rks_darshan_stripes_load(rks_darshan_stripes *stripes, rks_darshan *log, rks_error *err);
void rks_darshan_stripes_release(rks_darshan_stripes *stripes);

/* From the file's last Lustre record, or NULL. */
const rks_darshan_striping *rks_darshan_striping_of(const rks_darshan_stripes *stripes,
                                                    uint64_t id);

/* Walks the OSTs that a segment touches, as darshan-dxt-parser lists them. */
typedef struct rks_darshan_ost_walk {
    const rks_darshan_component *component, *last;
    const int64_t *osts;
    uint64_t position, end, listed;
} rks_darshan_ost_walk;

static inline rks_darshan_ost_walk rks_darshan_walk_osts(const rks_darshan_striping *striping,
                                                         const rks_darshan_segment *segment)
{
    bool known = segment->offset >= 0 && segment->length > 0;
    return (rks_darshan_ost_walk){
        .component = striping->components,
        .last = striping->components + striping->component_count,
        .osts = striping->osts,
        .position = (uint64_t)segment->offset,
        .end = known ? (uint64_t)segment->offset + (uint64_t)segment->length : 0};
}

/* NULL after the last. */
const int64_t *rks_darshan_next_ost(rks_darshan_ost_walk *walk);

#endif
