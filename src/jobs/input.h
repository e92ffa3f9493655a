/* The inputs of one job: unpacked where they are archives, with their kinds found and the kinds'
 * options checked. */
#ifndef RKS_JOBS_INPUT_H
#define RKS_JOBS_INPUT_H

#include "base/alias.h"
#include "base/arena.h"
#include "jobs/kinds.h"

typedef struct rks_input {
    const rks_kind *kind; /* of the first path */
    const char *const *paths;
    size_t count;
    /* These are NULL in an input that is put together from plain paths. */
    const char *const *names; /* as given: the same pointer as the path, but for a copy */
    const rks_kind *const *kinds;
    rks_context *ctx;
    const char *folder; /* of the copies: unpacked archives and snapshots; or NULL */
    rks_arena arena;
} rks_input;

/* The inputs must be of one kind; without any it is Darshan's, which looks for logs itself. `names`
 * must outlive `*input`. Release that also after a failure. */
rks_status rks_input_open(rks_context *ctx, rks_job job, const char *const *names, size_t count,
                          rks_input *input, rks_error *err);
/* The same for inputs of any kinds. */
rks_status rks_input_open_mixed(rks_context *ctx, rks_job job, const char *const *names,
                                size_t count, rks_input *input, rks_error *err);
/* Removes what was unpacked. */
void rks_input_release(rks_input *input);

static inline bool rks_input_is_unpacked(const rks_input *input, size_t index)
{
    return input->names && input->names[index] != input->paths[index];
}

/* Visits the user's files that make up the inputs. */
rks_status rks_input_each_file(const rks_input *input, rks_file_fn *visit, void *user,
                               rks_error *err);
/* The same, but of an unfinished input it visits the snapshot, which does not change. */
rks_status rks_input_each_settled_file(const rks_input *input, rks_file_fn *visit, void *user,
                                       rks_error *err);

/* Completes the analysis of the input's trace with what else the input holds. */
rks_status rks_input_add_findings(rks_context *ctx, const rks_input *input, const rks_trace *trace,
                                  rks_report *report, rks_error *err);

#endif
