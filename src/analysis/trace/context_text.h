/* Calling contexts and lists of ranks in words, for reports that are made from definitions alone.
 */
#ifndef RKS_ANALYSIS_TRACE_CONTEXT_TEXT_H
#define RKS_ANALYSIS_TRACE_CONTEXT_TEXT_H

#include "report/tree.h"
#include "trace/defs.h"

/* Returned by value, so that it can stand in a printf() call. What does not fit is cut. */
typedef struct rks_words {
    char text[640];
} rks_words;

void rks_words_add(rks_words *words, const char *format, ...) RKS_PRINTF(2, 3);

/* "rank 3", or "ranks 0-2, 5 and 12 more". They must ascend. */
rks_words rks_ranks_words(const uint32_t *ranks, size_t count);

/* A context may be RKS_NONE. "`MPI_Recv` in `exchange` (halo.c:12)" */
rks_words rks_context_place(const rks_defs *defs, uint32_t context);
/* "main (a.c:30) > exchange (halo.c:12) > MPI_Recv" */
rks_words rks_context_stack(const rks_defs *defs, uint32_t context);
/* Adds "region", "path" and "source", for the innermost function of the user's. */
void rks_put_context(rks_node *node, const rks_defs *defs, uint32_t context);

#endif
