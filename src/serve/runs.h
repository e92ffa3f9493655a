/* The runs that the arguments of `view` stand for. */
#ifndef RKS_SERVE_RUNS_H
#define RKS_SERVE_RUNS_H

#include "base/arena.h"
#include "serve/served.h"

enum { RKS_MOST_RUNS = 64 };

/* Starts as {0}. */
typedef struct rks_runs {
    rks_served items[RKS_MOST_RUNS];
    size_t count;
    bool compares;
    rks_cache cache;
    rks_input all; /* of every argument, whatever its kind */
    rks_arena names;
} rks_runs;

/* Each argument is a run, except that the files of a kind that joins them are one. The runs work
 * under copies of `work`, and warn `user`. Release `*runs` also after a failure. */
rks_status rks_runs_open(rks_runs *runs, rks_context *work, rks_context *user,
                         const char *const *names, size_t count, rks_error *err);
void rks_runs_release(rks_runs *runs);

/* The diff of two runs that are compared. */
rks_status rks_runs_diff(rks_runs *runs, rks_context *ctx, rks_report **report, rks_error *err);

#endif
