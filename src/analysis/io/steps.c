#include "analysis/io/steps.h"

#include <math.h>
#include <stdlib.h>

/* Until the steps are found, delays count from the start of the first log given. */
void rks_io_place_log(rks_io_job *job, rks_io_log *part, const rks_darshan_job *head)
{
    double start = (double)head->start_s + (double)head->start_ns * 1e-9;
    if (part == job->logs) job->id = head->jobid;
    job->ids_differ |= head->jobid != job->id;
    if (head->start_s > 0) {
        if (job->start == 0) job->start = start;
        part->delay = start - job->start;
    }
    part->run_time = head->run_time > 0 ? head->run_time : NAN;
    /* The run time of an old log is rounded up to the second after its end. */
    part->sure_time = (double)head->end_s + (double)head->end_ns * 1e-9 - start;
    part->ranks = RKS_MAX(1, RKS_MIN(head->nprocs, INT32_MAX));
    /* Each rank of a killed MPI job leaves a log, under its own number. */
    bool numbered = head->compression == RKS_DARSHAN_UNCOMPRESSED && part->ranks > 1;
    part->first_rank = numbered ? 0 : job->processes;
    job->processes = RKS_MAX(job->processes, part->first_rank + part->ranks);
}

static int earliest_first(const void *left, const void *right)
{
    const rks_io_log *a = *(const rks_io_log *const *)left;
    const rks_io_log *b = *(const rks_io_log *const *)right;
    if (a->delay != b->delay) return a->delay < b->delay ? -1 : 1;
    return a < b ? -1 : a > b;
}

/* The time between runs with different job ids belongs to neither, and is taken out. */
static void line_up(rks_io_job *job, rks_io_log *const *order)
{
    double skipped = order[0]->delay;
    double step_start = 0;
    double step_end = 0;
    double origin = job->start;
    job->start += skipped;
    job->step_count = 1;
    for (size_t i = 0; i < job->log_count; i++) {
        rks_io_log *part = order[i];
        part->delay -= skipped;
        if (!isnan(job->run_time) && part->delay > step_start && part->delay >= step_end) {
            double gap = job->ids_differ ? fmax(0, part->delay - job->run_time) : 0;
            skipped += gap;
            part->delay -= gap;
            step_start = part->delay;
            job->step_count++;
        }
        part->step = job->step_count - 1;
        rks_io_step *step = &job->steps[part->step];
        step->logs++;
        step->processes = RKS_MIN(step->processes + part->ranks, job->processes);
        step_end = fmax(step_end, part->delay + part->sure_time);
        job->run_time = isnan(job->run_time + part->run_time)
                            ? NAN
                            : fmax(job->run_time, part->delay + part->run_time);
    }
    job->end = origin + skipped + job->run_time;
}

rks_status rks_io_find_steps(rks_io_job *job, rks_error *err)
{
    rks_io_log **order = rks_arena_alloc(&job->arena, job->log_count, sizeof(rks_io_log *));
    job->steps = rks_arena_alloc(&job->arena, job->log_count, sizeof *job->steps);
    if (!order || !job->steps) return rks_fail_memory(err);
    for (size_t i = 0; i < job->log_count; i++)
        order[i] = &job->logs[i];
    qsort(order, job->log_count, sizeof(rks_io_log *), earliest_first);
    line_up(job, order);
    return RKS_OK;
}
