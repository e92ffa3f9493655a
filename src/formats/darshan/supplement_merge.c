/* The supplement of logs that are merged. */
#include "formats/darshan/supplement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_rank(const void *left, const void *right)
{
    return COMPARE(((const rks_supplement_rank *)left)->rank,
                   ((const rks_supplement_rank *)right)->rank);
}

static int by_rank_and_start(const void *left, const void *right)
{
    const rks_supplement_process *a = left;
    const rks_supplement_process *b = right;
    if (a->rank != b->rank) return COMPARE(a->rank, b->rank);
    return a->start_s != b->start_s ? COMPARE(a->start_s, b->start_s) : COMPARE(a->pid, b->pid);
}

static int by_seconds(const void *left, const void *right)
{
    const rks_supplement_excluded *a = left;
    const rks_supplement_excluded *b = right;
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds)
                                    : strcmp(a->folder, b->folder);
}

#define SORT(array, order)                                                                         \
    do {                                                                                           \
        if ((array).count) qsort((array).items, (array).count, sizeof *(array).items, order);      \
    } while (0)

void rks_supplement_sort(rks_supplement *supplement)
{
    SORT(supplement->ranks, by_rank);
    SORT(supplement->processes, by_rank_and_start);
    SORT(supplement->excluded, by_seconds);
}

/* Only the totals are left, so the two count as independent over the whole run. */
static void add_wall(rks_supplement_wall *sum, rks_supplement_wall wall, double run_s)
{
    double overlap = run_s > 0 ? sum->likely_s * wall.likely_s / run_s : 0;
    sum->least_s = fmax(sum->least_s, wall.least_s);
    sum->most_s = fmax(fmin(sum->most_s + wall.most_s, run_s), sum->least_s);
    sum->likely_s = fmin(fmax(sum->likely_s + wall.likely_s - overlap, sum->least_s), sum->most_s);
}

static void add_job(rks_supplement *sum, const rks_supplement_job *job, double run_s)
{
    if (!sum->present) {
        sum->present = true;
        sum->job = *job;
        return;
    }
    add_wall(&sum->job.wall, job->wall, run_s);
    sum->job.gaps |= job->gaps;
    sum->job.unseen_causes |= job->unseen_causes;
    sum->job.checked &= job->checked;
    sum->job.mapped_bytes += job->mapped_bytes;
    for (int way = 0; way < 2; way++)
        sum->job.unseen_bytes[way] += job->unseen_bytes[way];
}

static bool add_file(rks_supplement *sum, rks_map *index, const rks_supplement_file *file)
{
    uint32_t place = rks_map_get(index, file->id);
    if (place == RKS_NONE)
        return rks_map_put(index, file->id, (uint32_t)sum->files.count) &&
               rks_array_push(&sum->files, *file);
    rks_supplement_file *known = &sum->files.items[place];
    uint64_t never_storage = known->flags & file->flags & RKS_FILE_NOT_STORAGE;
    known->flags = ((known->flags | file->flags) & ~(uint64_t)RKS_FILE_NOT_STORAGE) | never_storage;
    known->truncations += file->truncations;
    for (int kind = 0; kind < RKS_SUPPLEMENT_CALLS; kind++) {
        known->calls[kind].count += file->calls[kind].count;
        known->calls[kind].seconds += file->calls[kind].seconds;
    }
    return true;
}

static bool add_excluded(rks_supplement *sum, const rks_supplement_excluded *folder)
{
    enum { MOST_COMPARED = 64 };
    for (size_t i = 0; i < sum->excluded.count && i < MOST_COMPARED; i++) {
        rks_supplement_excluded *known = &sum->excluded.items[i];
        if (strcmp(known->folder, folder->folder) != 0) continue;
        known->calls += folder->calls;
        known->seconds += folder->seconds;
        for (int way = 0; way < 2; way++)
            known->bytes[way] += folder->bytes[way];
        return true;
    }
    return rks_array_push(&sum->excluded, *folder);
}

rks_status rks_supplement_add(rks_supplement *sum, rks_map *file_index, const rks_supplement *part,
                              const rks_supplement_placing *placing, rks_error *err)
{
    bool fine = true;
    add_job(sum, &part->job, placing->run_s);
    for (size_t i = 0; fine && i < part->ranks.count; i++) {
        rks_supplement_rank rank = part->ranks.items[i];
        rank.rank += placing->rank_shift;
        fine = rks_array_push(&sum->ranks, rank);
    }
    for (size_t i = 0; fine && i < part->processes.count; i++) {
        rks_supplement_process process = part->processes.items[i];
        process.rank += placing->rank_shift;
        process.start_s += placing->delay_s;
        process.end_s += placing->delay_s;
        fine = rks_array_push(&sum->processes, process);
    }
    for (size_t i = 0; fine && i < part->files.count; i++)
        fine = add_file(sum, file_index, &part->files.items[i]);
    for (size_t i = 0; fine && i < part->excluded.count; i++)
        fine = add_excluded(sum, &part->excluded.items[i]);
    return fine ? RKS_OK : rks_fail_memory(err);
}

void rks_supplement_settle(rks_supplement *sum, int64_t ranks)
{
    rks_supplement_sort(sum);
    int64_t next = 0;
    for (size_t i = 0; i < sum->ranks.count; i++) {
        int64_t rank = sum->ranks.items[i].rank;
        if (rank < next || rank >= ranks) {
            rks_supplement_release(sum);
            return;
        }
        next = rank + 1;
    }
    if ((int64_t)sum->ranks.count == ranks) sum->job.gaps &= ~(uint64_t)RKS_GAP_RANKS;
}
