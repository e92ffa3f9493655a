#include "trace/pass.h"

#include "base/parallel.h"
#include "base/team.h"
#include <stdlib.h>

typedef struct worker {
    const rks_pass *pass;
    rks_calls *calls; /* NULL if the form is RKS_PASS_INPUT */
    rks_reader *reader;
    rks_visit input; /* for `of_input` */
    char apart[64];  /* keeps the workers off each other's cache lines */
} worker;

typedef struct running {
    rks_context *ctx;
    const rks_pass *pass;
    size_t first_task;
    worker *workers;
} running;

static size_t start_of(const rks_pass *pass, size_t task)
{
    return pass->task_starts ? pass->task_starts[task] : task;
}

static rks_status feed_input(void *user, const rks_batch *batch, rks_error *err)
{
    worker *own = user;
    const rks_consumer *consumer = own->pass->of_input;
    RKS_TRY(consumer->take(consumer->user, &own->input, batch, err));
    own->input.position += batch->count;
    return RKS_OK;
}

static rks_status open_reader(const rks_pass *pass, worker *own, rks_error *err)
{
    own->pass = pass;
    if (pass->form == RKS_PASS_INPUT) {
        RKS_TRY(rks_reader_open(pass->trace, &own->reader, err));
    } else {
        RKS_TRY(rks_calls_open(pass->trace, &own->calls, err));
        if (pass->form == RKS_PASS_CALLS_AND_INPUT) rks_calls_keep_input(own->calls);
        own->reader = rks_calls_reader(own->calls);
    }
    if (pass->of_input) rks_reader_observe(own->reader, feed_input, own);
    return RKS_OK;
}

static rks_status begin(const rks_consumer *consumer, const rks_visit *visit, rks_error *err)
{
    return consumer && consumer->begin ? consumer->begin(consumer->user, visit, err) : RKS_OK;
}

static rks_status end(const rks_consumer *consumer, const rks_visit *visit, rks_error *err)
{
    return consumer && consumer->end ? consumer->end(consumer->user, visit, err) : RKS_OK;
}

static rks_status read_location(worker *own, rks_visit *visit, rks_error *err)
{
    const rks_pass *pass = own->pass;
    own->input = *visit;
    RKS_TRY(own->calls ? rks_calls_start(own->calls, visit->location, err)
                       : rks_reader_start(own->reader, visit->location, err));
    RKS_TRY(begin(pass->of_input, &own->input, err));
    RKS_TRY(begin(&pass->consumer, visit, err));
    if (pass->matcher) rks_matcher_begin(pass->matcher, visit->worker, visit->location);
    while (!visit->has_enough) {
        rks_batch batch;
        RKS_TRY(own->calls ? rks_calls_next(own->calls, &batch, err)
                           : rks_reader_next(own->reader, &batch, err));
        if (batch.count == 0) break;
        if (pass->matcher) rks_matcher_feed(pass->matcher, visit->worker, &batch);
        RKS_TRY(pass->consumer.take(pass->consumer.user, visit, &batch, err));
        visit->position += batch.count;
    }
    for (rks_batch rest = {.count = visit->has_enough}; pass->of_input && rest.count > 0;)
        RKS_TRY(rks_reader_next(own->reader, &rest, err));
    if (pass->matcher) rks_matcher_end(pass->matcher, visit->worker);
    if (own->calls) visit->dropped = rks_calls_dropped(own->calls);
    RKS_TRY(end(pass->of_input, &own->input, err));
    return end(&pass->consumer, visit, err);
}

static rks_status run_task(void *job, size_t number, unsigned thread, rks_error *err)
{
    const running *run = job;
    const rks_pass *pass = run->pass;
    worker *own = &run->workers[thread];
    if (!own->reader) RKS_TRY(open_reader(pass, own, err));
    size_t task = run->first_task + number;
    size_t first = start_of(pass, task);
    size_t after = start_of(pass, task + 1);
    for (size_t index = first; index < after; index++) {
        rks_visit visit = {.worker = thread,
                           .task = task,
                           .index = index,
                           .location = pass->locations ? pass->locations[index] : (uint32_t)index,
                           .begins_task = index == first,
                           .ends_task = index + 1 == after};
        RKS_TRY(read_location(own, &visit, err));
        if (pass->stage) rks_progress_add(run->ctx, 1);
    }
    return RKS_OK;
}

rks_status rks_pass_run(rks_context *ctx, const rks_pass *pass, rks_error *err)
{
    size_t tasks = pass->task_starts ? pass->task_count
                   : pass->locations ? pass->location_count
                                     : rks_trace_defs(pass->trace)->location_count;
    unsigned process = pass->is_shared ? rks_team_rank(ctx) : 0;
    unsigned processes = pass->is_shared ? rks_team_size(ctx) : 1;
    size_t first = rks_team_share(tasks, process, processes);
    size_t after = rks_team_share(tasks, process + 1, processes);
    unsigned threads = pass->threads ? pass->threads : rks_workers(ctx);

    running run = {ctx, pass, first, calloc(threads, sizeof(worker))};
    if (!run.workers) return rks_fail_memory(err);
    if (pass->stage)
        rks_progress_begin(ctx, pass->stage, start_of(pass, after) - start_of(pass, first));
    rks_status st = rks_parallel(ctx, threads, after - first, run_task, &run, err);
    for (worker *own = run.workers; own < run.workers + threads; own++) {
        if (own->calls)
            rks_calls_close(own->calls);
        else
            rks_reader_close(own->reader);
    }
    free(run.workers);
    return st;
}
