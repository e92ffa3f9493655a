/* The traced requests of each file and rank: one process after another, each in order of time. */
#include "record/job.h"

#include <stdlib.h>

enum { BATCH = 256 };

/* Requests that were whole when they were counted. */
typedef struct run {
    const rks_counters *process;
    const rks_mapped_request *requests;
    size_t count;
} run;

typedef RKS_ARRAY(run) run_list;

/* A kill, or a signal handler that never returned, leaves a request without its end. */
static bool add_runs_backwards(run_list *runs, const rks_counters *process,
                               const rks_mapped_trace *block, uint64_t *total)
{
    const rks_mapped_request *requests = (const rks_mapped_request *)(block + 1);
    uint64_t taken = block->taken;
    for (size_t end = RKS_MIN(taken, block->capacity); end > 0;) {
        size_t start = end;
        while (start > 0 && requests[start - 1].end)
            start--;
        if (start < end && !rks_array_push(runs, (run){process, requests + start, end - start}))
            return false;
        *total += end - start;
        end = start ? start - 1 : 0;
    }
    return true;
}

static bool add_runs(run_list *runs, const rks_recorded_job *job, uint32_t use, rks_way way,
                     uint64_t *total)
{
    for (uint32_t end = rks_next_rank(job, use); use != end; use = job->uses.items[use].next) {
        const rks_counters *process = rks_process_of(job, use);
        const rks_mapped_flow *flow =
            RKS_BLOCK(process, rks_mapped_flow, job->uses.items[use].file->flows[way]);
        const rks_mapped_trace *block =
            flow ? rks_counters_trace(process, flow->newest_trace) : NULL;
        size_t low = runs->count;
        for (; block; block = rks_counters_trace(process, block->older))
            if (!add_runs_backwards(runs, process, block, total)) return false;
        for (size_t high = runs->count; low + 1 < high; low++) {
            run swapped = runs->items[--high];
            runs->items[high] = runs->items[low];
            runs->items[low] = swapped;
        }
    }
    return true;
}

static rks_status write_run(const run *from, rks_darshan_writer *writer, rks_error *err)
{
    rks_darshan_segment batch[BATCH];
    for (size_t done = 0; done < from->count; done += BATCH) {
        size_t count = RKS_MIN(from->count - done, (size_t)BATCH);
        for (size_t i = 0; i < count; i++) {
            const rks_mapped_request *request = &from->requests[done + i];
            batch[i] = (rks_darshan_segment){
                request->offset, request->length,
                (double)rks_counters_time(from->process, request->start) / 1e9,
                (double)rks_counters_time(from->process, request->end) / 1e9};
        }
        RKS_TRY(rks_darshan_write_segments(writer, batch, count, err));
    }
    return RKS_OK;
}

static rks_status write_rank(const rks_recorded_job *job, uint64_t id, uint32_t use, run_list *runs,
                             rks_darshan_writer *writer, rks_error *err)
{
    const rks_counters *process = rks_process_of(job, use);
    rks_darshan_record record = {id, rks_rank_of(process), .host = process->header.host};
    runs->count = 0;
    if (!add_runs(runs, job, use, RKS_WAY_WRITE, &record.write_count) ||
        !add_runs(runs, job, use, RKS_WAY_READ, &record.read_count))
        return rks_fail_memory(err);
    if (runs->count) RKS_TRY(rks_darshan_write(writer, &record, err));
    for (size_t i = 0; i < runs->count; i++)
        RKS_TRY(write_run(&runs->items[i], writer, err));
    return RKS_OK;
}

rks_status rks_record_dxt_module(const rks_recorded_job *job, rks_layer layer,
                                 rks_darshan_writer *writer, rks_error *err)
{
    run_list runs = {0};
    rks_status st = RKS_OK;
    for (size_t i = 0; i < job->files.count; i++) {
        const rks_recorded_file *file = &job->files.items[i];
        for (uint32_t use = file->first_use[layer]; st == RKS_OK && use != RKS_NONE;
             use = rks_next_rank(job, use))
            st = write_rank(job, file->id, use, &runs, writer, err);
    }
    free(runs.items);
    return st;
}
