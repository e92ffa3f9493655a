/* The functions and constructs that are known by name. Only roles.c uses this. */
#ifndef RKS_TRACE_ROLE_NAMES_H
#define RKS_TRACE_ROLE_NAMES_H

#include "trace/roles.h"

typedef struct rks_named_role {
    rks_role role;             /* RKS_ROLE_LIMIT if the name says nothing */
    OTF2_RegionRole otf2_role; /* what Score-P would give it, or 0 */
    bool is_nonblocking;
} rks_named_role;

rks_named_role rks_role_by_name(const char *name);

#endif
