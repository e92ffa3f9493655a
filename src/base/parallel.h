/* Runs numbered tasks on the context's workers. */
#ifndef RKS_BASE_PARALLEL_H
#define RKS_BASE_PARALLEL_H

#include "base/context.h"

/* `worker` is below the number of threads, so it can index per-thread scratch. */
typedef rks_status rks_task_fn(void *job, size_t task, unsigned worker, rks_error *err);

/* Starts tasks 0 to count - 1 in ascending order on at most `threads` threads, the caller's among
 * them. After a failure or cancellation no more start; the lowest failed task's error is returned.
 */
rks_status rks_parallel(rks_context *ctx, unsigned threads, size_t count, rks_task_fn *task,
                        void *job, rks_error *err);

#endif
