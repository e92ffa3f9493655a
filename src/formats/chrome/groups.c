/* Finds the process group of each collective.
 *
 * NCCL's operations have named theirs since late 2023. Before that, the n-th stream that a rank
 * uses for NCCL is assumed to serve all ranks, and matching shows whether that holds.
 *
 * Gloo's never do. But each group starts two worker threads when it is made, so a rank with two
 * threads for each of its groups has them in the order of the groups. Otherwise a thread gets the
 * group whose other members most often run a like operation at the same time. */
#include "formats/chrome/run.h"

#include <stdlib.h>
#include <xxhash.h>

enum { WORKERS_PER_GROUP = 2, MOST_WITNESSES = 8, MOST_SAMPLES = 64 };
enum { KEY_NAMED, KEY_ASSUMED, KEY_GLOO, KEY_KINDS };

#define EACH_OPERATION(each, file)                                                                 \
    for (rks_chrome_operation *each = (file)->operations.items;                                    \
         each && each < (file)->operations.items + (file)->operations.count; each++)

static uint32_t size_of_world(const rks_chrome_run *run)
{
    /* A lone rank that communicates has a partner, even if its file does not say so. */
    return RKS_MAX(run->world_size ? run->world_size : 2, run->rank_count);
}

/* `listed` without members stands for all ranks. */
static rks_status find_group(rks_chrome_run *run, rks_chrome_listed_group listed, uint64_t kind,
                             uint32_t *index, rks_error *err)
{
    uint64_t key = XXH3_64bits_withSeed(listed.name, strlen(listed.name), kind);
    key = XXH3_64bits_withSeed(listed.members, listed.size * sizeof *listed.members, key);
    if ((*index = rks_map_get(&run->group_of_key, key)) != RKS_NONE) return RKS_OK;

    rks_chrome_group group = {.name = listed.name,
                              .size = listed.size ? listed.size : size_of_world(run),
                              .is_assumed = kind % KEY_KINDS == KEY_ASSUMED};
    uint32_t *members = rks_arena_alloc(&run->arena, group.size, sizeof *members);
    if (!members) return rks_fail_memory(err);
    for (uint32_t at = 0; at < group.size; at++) {
        uint32_t rank = listed.size ? listed.members[at] : at;
        members[at] = rank < run->rank_count && run->is_present[rank] ? rank : RKS_NONE;
        group.present += members[at] != RKS_NONE;
    }
    group.members = members;
    *index = (uint32_t)run->groups.count;
    return rks_array_push(&run->groups, group) && rks_map_put(&run->group_of_key, key, *index)
               ? RKS_OK
               : rks_fail_memory(err);
}

/* The ranks that use a group's name, for one whose list was cut short. */
static rks_status list_users(rks_chrome_run *run, const rks_chrome_operation *operation,
                             rks_chrome_listed_group *listed, rks_error *err)
{
    uint32_t *members = rks_arena_alloc(&run->arena, operation->group_size, sizeof *members);
    if (!members) return rks_fail_memory(err);
    memset(members, 0xFF, operation->group_size * sizeof *members);
    uint32_t count = 0;
    for (rks_chrome_file *file = run->files; file < run->files + run->file_count; file++) {
        bool uses = false;
        EACH_OPERATION(each, file)
        if ((uses = each->group_name == operation->group_name)) break;
        if (uses && count < operation->group_size && (!count || members[count - 1] != file->rank))
            members[count++] = file->rank;
    }
    listed->members = members;
    listed->size = operation->group_size;
    return RKS_OK;
}

static rks_status find_named_group(rks_chrome_run *run, const rks_chrome_file *file,
                                   rks_chrome_operation *operation, rks_error *err)
{
    rks_chrome_listed_group listed = {rks_chrome_text(&run->names, operation->group_name)};
    for (size_t at = 0; at < file->groups.count; at++)
        if (strcmp(file->groups.items[at].name, listed.name) == 0)
            return find_group(run, file->groups.items[at], KEY_NAMED, &operation->group, err);
    if (operation->group_ranks != RKS_NONE &&
        !rks_chrome_parse_ranks(rks_chrome_text(&run->names, operation->group_ranks), &run->arena,
                                &listed))
        return rks_fail_memory(err);
    if (!listed.size && operation->group_size && operation->group_size < size_of_world(run))
        RKS_TRY(list_users(run, operation, &listed, err));
    return find_group(run, listed, KEY_NAMED, &operation->group, err);
}

/* A file's operations are ordered by row. This is the first of those of one row. */
typedef struct row_start {
    rks_chrome_operation *first;
    int64_t issued;
} row_start;

static int by_first_launch(const void *left, const void *right)
{
    const row_start *a = left, *b = right;
    RKS_RETURN_ORDER(a->issued, b->issued);
    return a->first < b->first ? -1 : 1;
}

static bool is_unnamed_nccl(const rks_chrome_operation *each)
{
    return each->mark == RKS_MARK_NCCL_KERNEL && each->group_name == RKS_NONE &&
           each->issuing_row != RKS_NONE && !rks_chrome_is_message(each);
}

static rks_status group_nccl(rks_chrome_run *run, rks_chrome_file *file, rks_map *known,
                             row_start *streams, rks_error *err)
{
    size_t count = 0;
    EACH_OPERATION(each, file)
    {
        if (is_unnamed_nccl(each) && (!count || streams[count - 1].first->row != each->row))
            streams[count++] = (row_start){each, each->issued};
        if (each->mark != RKS_MARK_NCCL_KERNEL || each->group_name == RKS_NONE) continue;
        if ((each->group = rks_map_get(known, each->group_name)) != RKS_NONE) continue;
        RKS_TRY(find_named_group(run, file, each, err));
        if (!rks_map_put(known, each->group_name, each->group)) return rks_fail_memory(err);
    }
    if (!count) return RKS_OK;
    qsort(streams, count, sizeof *streams, by_first_launch);
    rks_chrome_operation *end = file->operations.items + file->operations.count;
    for (size_t at = 0; at < count; at++) {
        uint32_t group;
        RKS_TRY(find_group(run, (rks_chrome_listed_group){"all ranks (assumed)"},
                           at * KEY_KINDS + KEY_ASSUMED, &group, err));
        for (rks_chrome_operation *each = streams[at].first;
             each < end && each->row == streams[at].first->row; each++)
            if (is_unnamed_nccl(each)) each->group = group;
    }
    return RKS_OK;
}

static bool is_gloo_collective(const rks_chrome_operation *each)
{
    return each->mark == RKS_MARK_GLOO && each->issuing_row != RKS_NONE &&
           !rks_chrome_is_message(each);
}

static int64_t first_end(const rks_chrome_file *file)
{
    EACH_OPERATION(each, file)
    if (is_gloo_collective(each)) return each->end;
    return 0;
}

static bool overlap(const rks_chrome_operation *a, const rks_chrome_operation *b, int64_t b_ahead)
{
    return a->issued + b_ahead <= b->end && b->issued <= a->end + b_ahead;
}

/* 2 if the witness ran a like operation at the same time, 1 if only in the same step, else 0. The
 * clocks are not aligned yet, so the offset of the first collectives is tried too. */
static unsigned testimony(const rks_chrome_file *witness, const rks_chrome_file *file,
                          const rks_chrome_operation *operation)
{
    unsigned best = 0;
    EACH_OPERATION(each, witness)
    {
        if (!is_gloo_collective(each) || each->step != operation->step ||
            each->op != operation->op || each->elements != operation->elements)
            continue;
        if (overlap(operation, each, file->base - witness->base) ||
            overlap(operation, each, first_end(witness) - first_end(file)))
            return 2;
        best = 1;
    }
    return best;
}

static uint64_t weigh_group(const rks_chrome_run *run, const rks_chrome_file *file, uint32_t row,
                            const rks_chrome_group *group, const uint32_t *file_of_rank)
{
    uint64_t weight = 0;
    size_t samples = 0;
    EACH_OPERATION(each, file)
    {
        if (each->row != row || !is_gloo_collective(each)) continue;
        if (samples++ == MOST_SAMPLES) break;
        unsigned least = 2;
        for (uint32_t at = 0; at < group->size; at += group->size / (MOST_WITNESSES + 1) + 1) {
            if (group->members[at] == RKS_NONE || group->members[at] == file->rank) continue;
            unsigned said = testimony(&run->files[file_of_rank[group->members[at]]], file, each);
            least = RKS_MIN(least, said);
        }
        weight += least;
    }
    return weight;
}

typedef struct gloo_worker {
    const char *tid;
    uint32_t row;
    uint32_t group;
} gloo_worker;

static int by_tid(const void *left, const void *right)
{
    return strverscmp(((const gloo_worker *)left)->tid, ((const gloo_worker *)right)->tid);
}

typedef struct gloo_rank {
    rks_chrome_file *file;
    RKS_ARRAY(gloo_worker) workers;
    RKS_ARRAY(uint32_t) groups;
    rks_map worker_of_row;
} gloo_rank;

static rks_status list_workers_and_groups(rks_chrome_run *run, gloo_rank *rank, rks_error *err)
{
    const rks_chrome_file *file = rank->file;
    EACH_OPERATION(each, file)
    if (is_gloo_collective(each) && rks_map_get(&rank->worker_of_row, each->row) == RKS_NONE &&
        !(rks_map_put(&rank->worker_of_row, each->row, 0) &&
          rks_array_push(&rank->workers,
                         (gloo_worker){file->rows.items[each->row].tid, each->row})))
        return rks_fail_memory(err);
    if (!rank->workers.count) return RKS_OK;
    qsort(rank->workers.items, rank->workers.count, sizeof *rank->workers.items, by_tid);
    if (!rks_array_reserve(&rank->groups, file->groups.count + 1)) return rks_fail_memory(err);
    for (size_t at = 0; at < file->groups.count; at++)
        if (file->groups.items[at].uses_gloo)
            RKS_TRY(find_group(run, file->groups.items[at], KEY_GLOO,
                               &rank->groups.items[rank->groups.count++], err));
    if (rank->groups.count) return RKS_OK;
    return find_group(run, (rks_chrome_listed_group){"all ranks, over gloo (assumed)"}, KEY_ASSUMED,
                      &rank->groups.items[rank->groups.count++], err);
}

/* Of two groups that fit alike the larger wins, since its ranks agree on more. */
static uint32_t likeliest_group(const rks_chrome_run *run, const gloo_rank *rank, size_t worker,
                                const uint32_t *file_of_rank)
{
    uint32_t best = RKS_NONE;
    uint64_t best_weight = 0;
    for (size_t at = 0; at < rank->groups.count; at++) {
        const rks_chrome_group *group = &run->groups.items[rank->groups.items[at]];
        if (worker >= WORKERS_PER_GROUP &&
            rank->workers.items[worker - WORKERS_PER_GROUP].group == rank->groups.items[at])
            continue;
        uint64_t weight =
            weigh_group(run, rank->file, rank->workers.items[worker].row, group, file_of_rank);
        weight = (group->size > 1 ? weight << 32 : 0) | group->size;
        if (weight <= best_weight) continue;
        best = rank->groups.items[at];
        best_weight = weight;
    }
    return best;
}

static rks_status group_gloo(rks_chrome_run *run, gloo_rank *rank, const uint32_t *file_of_rank,
                             rks_error *err)
{
    RKS_TRY(list_workers_and_groups(run, rank, err));
    for (size_t at = 0; at < rank->workers.count; at++) {
        gloo_worker *worker = &rank->workers.items[at];
        if (rank->groups.count == 1)
            worker->group = rank->groups.items[0];
        else if (rank->workers.count == WORKERS_PER_GROUP * rank->groups.count)
            worker->group = rank->groups.items[at / WORKERS_PER_GROUP];
        else
            worker->group = likeliest_group(run, rank, at, file_of_rank);
        if (!rks_map_put(&rank->worker_of_row, worker->row, (uint32_t)at))
            return rks_fail_memory(err);
    }
    EACH_OPERATION(each, rank->file)
    if (rank->workers.count && is_gloo_collective(each))
        each->group = rank->workers.items[rks_map_get(&rank->worker_of_row, each->row)].group;
    return RKS_OK;
}

static rks_status group_file(rks_chrome_run *run, rks_chrome_file *file,
                             const uint32_t *file_of_rank, rks_error *err)
{
    rks_map known = {0};
    gloo_rank rank = {file};
    row_start *streams = calloc(file->rows.count + 1, sizeof *streams);
    rks_status status =
        streams ? group_nccl(run, file, &known, streams, err) : rks_fail_memory(err);
    if (status == RKS_OK) status = group_gloo(run, &rank, file_of_rank, err);
    free(streams);
    free(rank.workers.items);
    free(rank.groups.items);
    rks_map_release(&rank.worker_of_row);
    rks_map_release(&known);
    return status;
}

rks_status rks_chrome_find_groups(rks_chrome_run *run, rks_error *err)
{
    uint32_t *file_of_rank = calloc(run->rank_count, sizeof *file_of_rank);
    if (!file_of_rank) return rks_fail_memory(err);
    for (size_t at = run->rows.count; at-- > 0;)
        file_of_rank[run->rows.items[at]->rank] = run->rows.items[at]->file;
    rks_status status = RKS_OK;
    for (size_t at = 0; status == RKS_OK && at < run->file_count; at++)
        if (run->files[at].operations.count)
            status = group_file(run, &run->files[at], file_of_rank, err);
    free(file_of_rank);
    return status;
}
