#include "base/parallel.h"

#include "base/array.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct pool {
    rks_context *ctx;
    rks_task_fn *task;
    void *job;
    size_t count;
    atomic_size_t next_task;
    atomic_uint next_worker;
    atomic_bool stop;
    pthread_mutex_t failure_lock;
    size_t failed_task;
    rks_error failure;
} pool;

static void work(pool *shared, unsigned worker)
{
    while (!shared->stop) {
        size_t task = shared->next_task++;
        if (task >= shared->count) return;
        rks_error err;
        err.message[0] = '\0';
        rks_status status = rks_check_cancel(shared->ctx, &err);
        if (status == RKS_OK) status = shared->task(shared->job, task, worker, &err);
        if (status == RKS_OK) continue;
        shared->stop = true;
        pthread_mutex_lock(&shared->failure_lock);
        if (task < shared->failed_task) {
            shared->failed_task = task;
            rks_error_set(&shared->failure, status, "%s", err.message);
        }
        pthread_mutex_unlock(&shared->failure_lock);
    }
}

static void *run_thread(void *argument)
{
    pool *shared = argument;
    work(shared, ++shared->next_worker);
    return NULL;
}

rks_status rks_parallel(rks_context *ctx, unsigned threads, size_t count, rks_task_fn *task,
                        void *job, rks_error *err)
{
    pool shared = {.ctx = ctx,
                   .task = task,
                   .job = job,
                   .count = count,
                   .failure_lock = PTHREAD_MUTEX_INITIALIZER,
                   .failed_task = SIZE_MAX};
    size_t wanted = RKS_MIN(threads, count);
    pthread_t *helpers = wanted > 1 ? calloc(wanted - 1, sizeof *helpers) : NULL;
    size_t started = 0;
    /* Login nodes limit threads per user; the work is the same on as many as we get. */
    while (helpers && started < wanted - 1 &&
           pthread_create(&helpers[started], NULL, run_thread, &shared) == 0)
        started++;
    work(&shared, 0);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    if (shared.failure.status != RKS_OK && err) *err = shared.failure;
    return shared.failure.status;
}
