/* Collects a table's rows from several workers, and turns them into columns in an order that does
 * not depend on who made them. */
#ifndef RKS_BINDING_ROWS_H
#define RKS_BINDING_ROWS_H

#include "base/context.h"
#include "binding/vectors.h"
#include "trace/defs.h"

/* A moment as all tables give it: seconds from the trace's origin. */
static inline double rks_table_time(const rks_defs *defs, uint64_t time)
{
    return rks_defs_seconds(defs, (double)(int64_t)(time - defs->origin));
}

/* The offset of the 'I' column that holds each row's key. */
#define RKS_ROW_KEY SIZE_MAX

typedef struct rks_row_column {
    const char *name;
    char format;
    size_t offset;
} rks_row_column;

typedef struct rks_row_run {
    size_t key;
    size_t number; /* among the runs of its pile */
    size_t count;
    const char *rows;
    size_t first; /* its place in the columns */
} rks_row_run;

/* One worker's rows of one table. Starts as {0}. */
typedef struct rks_row_pile {
    RKS_ARRAY(rks_row_run) runs;
    RKS_ARRAY(rks_block) blocks;
    size_t used; /* of the last block */
} rks_row_pile;

/* Copies rows. All rows of a key go to one pile. False if memory is short. */
RKS_NODISCARD bool rks_rows_add(rks_row_pile *pile, size_t key, const void *rows, size_t count,
                                size_t row_size);
/* Adds a vector for each column, up to one without a name, with the rows in order of key. */
rks_status rks_rows_to_columns(rks_context *ctx, const rks_row_pile *piles, size_t pile_count,
                               const rks_row_column *columns, size_t row_size, rks_vectors *vectors,
                               rks_error *err);
/* The same for rows that are in one array, and in order. */
rks_status rks_array_to_columns(rks_context *ctx, const void *rows, size_t count,
                                const rks_row_column *columns, size_t row_size,
                                rks_vectors *vectors, rks_error *err);
void rks_rows_release(rks_row_pile *pile);

#endif
