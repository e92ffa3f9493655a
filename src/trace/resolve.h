/* The steps of rks_defs_finish(). Each returns false if memory is short. */
#ifndef RKS_TRACE_RESOLVE_H
#define RKS_TRACE_RESOLVE_H

#include "trace/defs.h"

/* Sets `defs->array` to one zeroed item for each definition of a space. */
#define RKS_RESOLVE_ARRAY(defs, array, count, SPACE)                                               \
    ((defs)->count = rks_defs_count(defs, RKS_TYPE_##SPACE),                                       \
     (defs)->array = rks_arena_alloc(&(defs)->arena, (defs)->count + 1U, sizeof *(defs)->array))

#define RKS_RESOLVE_FIELDS(defs, Name, SPACE, index)                                               \
    RKS_DEF_FIELDS(Name, rks_defs_record(defs, RKS_TYPE_##SPACE, index))

bool rks_resolve_ranks(rks_defs *defs);
bool rks_resolve_comms(rks_defs *defs);
bool rks_resolve_topologies(rks_defs *defs);

/* The group that says which location is each of a paradigm's ranks, or RKS_NONE. */
uint32_t rks_resolve_world(const rks_defs *defs, uint64_t paradigm);

#endif
