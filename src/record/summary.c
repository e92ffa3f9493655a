/* Makes the supplement of a gathered job: what its log has no counter for. */
#include "record/account.h"
#include "record/job.h"
#include "record/wall.h"
#include <stdlib.h>

enum { PAGE = 4096 };

/* What is added up for each process before its row is made. */
typedef struct process_sums {
    rks_seen seen;
    uint64_t bytes[RKS_WAYS]; /* on recorded storage */
    uint64_t last_call;
} process_sums;

static double seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

static bool is_lowest(const rks_mapped_file *file)
{
    return file->layer == RKS_LAYER_POSIX || file->layer == RKS_LAYER_STDIO;
}

/* Calls about names and attributes dirty pages too. */
static uint64_t other_calls(const rks_counters *process, const rks_mapped_file *file)
{
    const rks_mapped_calls *calls = RKS_BLOCK(process, rks_mapped_calls, file->extra);
    uint64_t count = file->opens + file->stats;
    for (int kind = 0; calls && kind < RKS_SUPPLEMENT_CALLS; kind++)
        if (kind != RKS_CALL_MSYNC) count += calls->kinds[kind].count;
    return count;
}

static void add_use(process_sums *sums, const rks_counters *process, const rks_mapped_file *file)
{
    uint64_t last_transfer = 0;
    uint64_t others = other_calls(process, file);
    for (int way = 0; way < RKS_WAYS; way++) {
        const rks_mapped_flow *flow = RKS_BLOCK(process, rks_mapped_flow, file->flows[way]);
        if (!(file->flags & RKS_FILE_MAPPED)) sums->seen.storage_bytes[way] += others * PAGE;
        if (!flow) continue;
        last_transfer = RKS_MAX(last_transfer, flow->span.last_end);
        sums->seen.call_bytes[way] += flow->bytes;
        if (file->flags & RKS_FILE_NOT_STORAGE) continue;
        sums->bytes[way] += flow->bytes;
        /* A call that is not aligned, or is synced on its own, costs a page more. */
        sums->seen.storage_bytes[way] +=
            flow->bytes + (flow->calls - RKS_MIN(flow->consecutive, flow->calls)) * PAGE;
    }
    const rks_mapped_rare *rare = RKS_BLOCK(process, rks_mapped_rare, file->rare);
    if (rare)
        sums->seen.storage_bytes[RKS_WAY_WRITE] +=
            (rare->counts[RKS_RARE_SYNCS] + rare->counts[RKS_RARE_DATA_SYNCS]) * PAGE;
    bool aliased = rare && rare->counts[RKS_RARE_ALIASES] + rare->counts[RKS_RARE_DUPS] > 0;
    if (file->layer != RKS_LAYER_POSIX || !file->opens || aliased ||
        file->flags & (RKS_FILE_FOLDER | RKS_FILE_MAPPED))
        return;
    sums->seen.has_silent_file |= !last_transfer;
    sums->seen.has_silent_open |= last_transfer < file->opening.last_end;
}

static void add_to_file_row(rks_supplement_file *row, const rks_counters *process,
                            const rks_mapped_file *file)
{
    row->flags |= file->flags;
    row->truncations += file->truncations;
    const rks_mapped_calls *calls = RKS_BLOCK(process, rks_mapped_calls, file->extra);
    for (int kind = 0; calls && kind < RKS_SUPPLEMENT_CALLS; kind++) {
        row->calls[kind].count += calls->kinds[kind].count;
        row->calls[kind].seconds += seconds(calls->kinds[kind].ns);
    }
}

static rks_status add_files(const rks_recorded_job *job, process_sums *sums, rks_supplement *out,
                            rks_error *err)
{
    for (size_t i = 0; i < job->files.count; i++) {
        rks_supplement_file row = {job->files.items[i].id};
        bool has_calls = false;
        bool ever_storage = false;
        for (int layer = 0; layer < RKS_LAYERS; layer++) {
            for (uint32_t use = job->files.items[i].first_use[layer]; use != RKS_NONE;
                 use = job->uses.items[use].next) {
                const rks_mapped_file *file = job->uses.items[use].file;
                if (!is_lowest(file)) break;
                add_use(&sums[job->uses.items[use].process], rks_process_of(job, use), file);
                add_to_file_row(&row, rks_process_of(job, use), file);
                has_calls |= file->extra != 0;
                ever_storage |= !(file->flags & RKS_FILE_NOT_STORAGE);
            }
        }
        if (ever_storage) row.flags &= ~(uint64_t)RKS_FILE_NOT_STORAGE;
        if ((row.flags || row.truncations || has_calls) && !rks_array_push(&out->files, row))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

static void add_outside(const rks_mapped_thread *thread, rks_supplement_process *row,
                        rks_seen *seen, rks_supplement_excluded excluded[RKS_OUTSIDE_KINDS])
{
    for (int kind = 0; kind < RKS_OUTSIDE_KINDS; kind++) {
        const struct rks_mapped_outside *tally = &thread->outside[kind];
        for (int way = 0; way < RKS_WAYS; way++)
            seen->call_bytes[way] += tally->bytes[way];
        if (kind == RKS_OUTSIDE_NO_STORAGE) continue;
        row->layers.excluded_s += seconds(tally->ns);
        excluded[kind].calls += tally->calls;
        excluded[kind].seconds += seconds(tally->ns);
        for (int way = 0; way < RKS_WAYS; way++) {
            excluded[kind].bytes[way] += tally->bytes[way];
            seen->storage_bytes[way] += tally->bytes[way];
        }
    }
}

static void add_threads(const rks_counters *process, rks_supplement_process *row,
                        process_sums *sums, rks_supplement_excluded excluded[RKS_OUTSIDE_KINDS])
{
    const rks_mapped_thread *thread = NULL;
    uint64_t async_bytes[RKS_WAYS] = {0};
    for (size_t count = 0; (thread = rks_counters_next_thread(process, thread, &count));) {
        const uint64_t *ns = thread->layer_ns;
        row->threads += thread->busy_span.first_start != 0;
        row->layers.system_s += seconds(ns[RKS_LAYER_POSIX]) + seconds(ns[RKS_LAYER_STDIO]);
        row->layers.mpiio_s += seconds(ns[RKS_LAYER_MPIIO]);
        row->layers.hdf5_s += seconds(ns[RKS_LAYER_H5F]) + seconds(ns[RKS_LAYER_H5D]);
        sums->last_call = RKS_MAX(sums->last_call, thread->busy_span.last_end);
        add_outside(thread, row, &sums->seen, excluded);
        for (int way = 0; way < RKS_WAYS; way++) {
            async_bytes[way] += thread->async_bytes[way];
            sums->seen.buffered_bytes[way] += thread->buffered_bytes[way];
        }
    }
    for (int way = 0; way < RKS_WAYS; way++)
        sums->seen.call_bytes[way] -= RKS_MIN(async_bytes[way], sums->seen.call_bytes[way]);
}

static rks_supplement_process process_row(const rks_counters *process, process_sums *sums,
                                          rks_supplement_excluded excluded[RKS_OUTSIDE_KINDS])
{
    const rks_mapped_header *header = &process->header;
    const rks_mapped_usage usage = header->ended ? header->usage : (rks_mapped_usage){0};
    rks_supplement_process row = {
        .rank = rks_rank_of(process),
        .pid = header->pid,
        .parent_pid = header->parent_pid,
        .wall = rks_wall_of(process, 1),
        .user_s = seconds(usage.user_ns),
        .system_s = seconds(usage.system_ns),
        .blocked_s = seconds(usage.blocked_ns),
        .major_faults = usage.major_faults,
    };
    memcpy(row.program, header->program, sizeof header->program);
    add_threads(process, &row, sums, excluded);
    row.start_s = seconds(rks_counters_time(process, header->started));
    row.end_s = seconds(rks_counters_time(
        process, RKS_MAX(header->started, RKS_MAX(header->ended, sums->last_call))));
    sums->seen.processes = 1;
    sums->seen.mapped_bytes = header->mapped_bytes;
    sums->seen.has_ring = header->has_ring;
    rks_unseen unseen = rks_unseen_storage(&sums->seen, usage.storage_bytes);
    row.unseen_causes = unseen.causes;
    memcpy(row.unseen_bytes, unseen.bytes, sizeof row.unseen_bytes);
    memcpy(row.bytes, sums->bytes, sizeof row.bytes);
    memcpy(row.storage_bytes, usage.storage_bytes, sizeof row.storage_bytes);
    return row;
}

/* What a session's processes explain of its account. */
typedef struct session_sums {
    rks_seen calls;
    rks_seen storage;           /* for processes that were killed, or inherited their mappings */
    uint64_t claimed[RKS_WAYS]; /* as direct calls, by the accounts of single processes */
} session_sums;

static void add_to_session(session_sums *sums, const rks_mapped_header *header,
                           const rks_seen *seen, const rks_supplement_process *row)
{
    sums->calls.processes++;
    sums->storage.processes++;
    for (int way = 0; way < RKS_WAYS; way++) {
        sums->calls.buffered_bytes[way] += seen->buffered_bytes[way];
        sums->calls.call_bytes[way] += seen->call_bytes[way];
        sums->storage.storage_bytes[way] += header->ended && (row->unseen_causes || !header->forked)
                                                ? row->storage_bytes[way]
                                                : seen->storage_bytes[way];
    }
    sums->storage.mapped_bytes += seen->mapped_bytes;
    sums->storage.has_ring |= seen->has_ring && !header->ended;
}

static void add_unseen(rks_supplement_job *job, uint64_t causes, const uint64_t bytes[RKS_WAYS])
{
    job->unseen_causes |= causes;
    for (int way = 0; way < RKS_WAYS; way++)
        job->unseen_bytes[way] += bytes[way];
}

/* Direct calls show in both accounts, so of those only the larger figure counts. */
static void check_session(rks_supplement_job *job, const rks_account *account,
                          const session_sums *sums)
{
    job->checked &= account->known != 0;
    /* Of a command that never loaded us we know nothing, whether or not it moved bytes. */
    if (!sums->calls.processes) job->unseen_causes |= RKS_UNSEEN_CALLS;
    if (!account->known) return;
    rks_unseen unseen = rks_unseen_calls(&sums->calls, account->call_bytes);
    rks_unseen stored = rks_unseen_storage(&sums->storage, account->storage_bytes);
    for (int way = 0; way < RKS_WAYS; way++)
        unseen.bytes[way] = RKS_MAX(
            unseen.bytes[way] - RKS_MIN(sums->claimed[way], unseen.bytes[way]), stored.bytes[way]);
    add_unseen(job, unseen.causes | stored.causes, unseen.bytes);
}

static void add_to_rank(rks_supplement_rank *rank, const rks_supplement_process *row)
{
    rank->layers.system_s += row->layers.system_s;
    rank->layers.mpiio_s += row->layers.mpiio_s;
    rank->layers.hdf5_s += row->layers.hdf5_s;
    rank->layers.excluded_s += row->layers.excluded_s;
    for (int way = 0; way < RKS_WAYS; way++)
        rank->bytes[way] += row->bytes[way];
}

typedef struct summary {
    const rks_recorded_job *job;
    rks_supplement *out;
    process_sums *processes;
    session_sums *sessions;
    rks_supplement_excluded excluded[RKS_OUTSIDE_KINDS];
} summary;

/* The processes from `first` up to `end` are those of one rank. */
static rks_status add_rank(summary *state, size_t first, size_t end, rks_error *err)
{
    const rks_counters *processes = state->job->processes.items;
    rks_supplement *out = state->out;
    rks_supplement_rank rank = {rks_rank_of(&processes[first]),
                                rks_wall_of(processes + first, end - first)};
    for (size_t i = first; i < end; i++) {
        const rks_mapped_header *header = &processes[i].header;
        rks_supplement_process row =
            process_row(&processes[i], &state->processes[i], state->excluded);
        session_sums *session = &state->sessions[processes[i].session];
        add_to_session(session, header, &state->processes[i].seen, &row);
        for (int way = 0; row.unseen_causes & RKS_UNSEEN_CALLS && way < RKS_WAYS; way++)
            session->claimed[way] += row.unseen_bytes[way];
        add_to_rank(&rank, &row);
        add_unseen(&out->job, row.unseen_causes, row.unseen_bytes);
        out->job.mapped_bytes += header->mapped_bytes;
        bool shown = row.threads || row.unseen_causes;
        if (shown && !rks_array_push(&out->processes, row)) return rks_fail_memory(err);
    }
    return rks_array_push(&out->ranks, rank) ? RKS_OK : rks_fail_memory(err);
}

static rks_status fill(summary *state, rks_error *err)
{
    const rks_recorded_job *job = state->job;
    const rks_counters *processes = job->processes.items;
    rks_supplement *out = state->out;
    RKS_TRY(add_files(job, state->processes, out, err));
    for (size_t first = 0, end = 0; first < job->processes.count; first = end) {
        while (end < job->processes.count &&
               rks_rank_of(&processes[end]) == rks_rank_of(&processes[first]))
            end++;
        RKS_TRY(add_rank(state, first, end, err));
    }
    out->job.wall = out->ranks.count == 1 ? out->ranks.items[0].wall
                                          : rks_wall_of(processes, job->processes.count);
    for (size_t i = 0; i < job->accounts.count; i++)
        check_session(&out->job, &job->accounts.items[i], &state->sessions[i]);
    for (int kind = 0; kind < RKS_OUTSIDE_KINDS; kind++) {
        rks_supplement_excluded *row = &state->excluded[kind];
        (void)snprintf(row->folder, sizeof row->folder, "%s",
                       rks_outside_folder((rks_outside_kind)kind));
        if (row->calls && !rks_array_push(&out->excluded, *row)) return rks_fail_memory(err);
    }
    rks_supplement_sort(out);
    return RKS_OK;
}

rks_status rks_record_supplement(const rks_recorded_job *job, rks_supplement *out, rks_error *err)
{
    *out = (rks_supplement){true, {.gaps = job->gaps, .checked = true}};
    summary state = {job, out, calloc(job->processes.count + 1, sizeof *state.processes),
                     calloc(job->accounts.count + 1, sizeof *state.sessions)};
    rks_status st = state.processes && state.sessions ? fill(&state, err) : rks_fail_memory(err);
    free(state.processes);
    free(state.sessions);
    return st;
}
