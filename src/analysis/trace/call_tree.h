/* Call paths: each is a region under a parent path. */
#ifndef RKS_ANALYSIS_TRACE_CALL_TREE_H
#define RKS_ANALYSIS_TRACE_CALL_TREE_H

#include "base/context.h"
#include "base/map.h"

enum {
    RKS_ROOT_PATH = 0,      /* the time outside any region */
    RKS_DEEPEST_PATH = 512, /* deeper calls stand side by side at this depth */
    RKS_MOST_PATHS = 1 << 22,
};

typedef struct rks_call_path {
    uint32_t parent; /* RKS_NONE for the root */
    uint32_t region;
    uint32_t depth; /* 0 for the root */
    uint64_t calls;
    uint64_t exclusive; /* ticks */
    uint64_t inclusive;
} rks_call_path;

/* A parent always stands before its children. Starts as {0}. */
typedef struct rks_call_tree {
    RKS_ARRAY(rks_call_path) paths;
    rks_map children;
} rks_call_tree;

/* Finds or adds a path; the first must be the root. RKS_NONE on failure. */
uint32_t rks_call_tree_child(rks_call_tree *tree, uint32_t parent, uint32_t region, rks_error *err);

/* Adds the paths of `from`, without their figures. `map`, unless NULL, gets their new indices. */
rks_status rks_call_tree_add(rks_call_tree *tree, const rks_call_path *from, size_t count,
                             uint32_t *map, rks_error *err);
/* Adds the paths of the whole team, and numbers all in depth-first order with siblings by region,
 * so that the numbers do not depend on who met a path first. Figures are lost. */
rks_status rks_call_tree_unify(rks_context *ctx, rks_call_tree *tree, rks_error *err);

void rks_call_tree_release(rks_call_tree *tree);

#endif
