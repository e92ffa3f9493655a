/* The inputs of one job, as the user named them, with their kind found and its options checked. */
#ifndef RKS_JOBS_INPUT_H
#define RKS_JOBS_INPUT_H

#include "jobs/kinds.h"

typedef struct rks_input {
    const rks_kind *kind; /* of the first path; the others' have the same name */
    const char *const *paths;
    size_t count;
} rks_input;

/* `paths` must outlive `*input`. Without any, the kind is Darshan's, which looks for logs itself.
 */
rks_status rks_input_open(rks_context *ctx, const char *const *paths, size_t count,
                          rks_input *input, rks_error *err);

/* Visits the files of every path. */
rks_status rks_input_each_file(const rks_input *input, rks_file_fn *visit, void *user,
                               rks_error *err);

#endif
