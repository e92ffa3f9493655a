#include "record/archive/placement.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A world may be this much larger than what was recorded of it. */
enum { MOST_ABSENT = 4096, ABSENT_PER_PRESENT = 64 };

static int32_t rank_of(const rks_part_head *head)
{
    return head->process.rank >= 0 ? head->process.rank : head->process.launch_rank;
}

static int32_t size_of(const rks_part_head *head)
{
    return head->process.rank >= 0 ? head->process.ranks : head->process.launch_ranks;
}

static bool is_rank(const rks_part_head *head)
{
    bool uses_mpi = head->began_mpi || head->process.notes & RKS_RAW_FOREIGN_MPI;
    return uses_mpi && rank_of(head) >= 0 && rank_of(head) < size_of(head);
}

static int64_t wall_start(const rks_part_head *head)
{
    return (int64_t)((uint64_t)head->first_anchor.unix_ns + head->process.start -
                     head->first_anchor.monotonic_ns);
}

static int by_rank_and_start(const void *left, const void *right)
{
    const rks_part_head *a = &((const rks_process_part *)left)->head;
    const rks_part_head *b = &((const rks_process_part *)right)->head;
    if (rank_of(a) != rank_of(b)) return rank_of(a) < rank_of(b) ? -1 : 1;
    if (wall_start(a) != wall_start(b)) return wall_start(a) < wall_start(b) ? -1 : 1;
    return (a->process.pid > b->process.pid) - (a->process.pid < b->process.pid);
}

/* The first free seat for this rank in a world of this size, or NULL. */
static rks_seat *find_seat(const rks_placement *placement, int32_t rank, int32_t size)
{
    rks_seat *seats = placement->seats.items;
    for (size_t at = 0; at < placement->seats.count; at += seats[at].world_size)
        if (seats[at].world_size == (uint32_t)size && rank >= 0 && rank < size &&
            !seats[at + (size_t)rank].part)
            return &seats[at + (size_t)rank];
    return NULL;
}

static rks_status place_ranks(const rks_process_part *parts, size_t count, const char *name,
                              rks_placement *placement, rks_error *err)
{
    for (const rks_process_part *part = parts; part < parts + count; part++) {
        if (!is_rank(&part->head)) continue;
        int32_t size = size_of(&part->head);
        rks_seat *seat = find_seat(placement, rank_of(&part->head), size);
        if (!seat) {
            uint32_t start = (uint32_t)placement->seats.count;
            if ((uint64_t)start + (uint64_t)size > MOST_ABSENT + count * ABSENT_PER_PRESENT)
                return rks_fail(err, RKS_ERR_FORMAT,
                                "%s: holds %zu processes of a job with %d ranks; put the recording "
                                "where all nodes see it",
                                name, count, size);
            if (!rks_array_reserve(&placement->seats, size)) return rks_fail_memory(err);
            for (int32_t rank = 0; rank < size; rank++)
                placement->seats.items[placement->seats.count++] =
                    (rks_seat){NULL, start, (uint32_t)size};
            seat = &placement->seats.items[start + (uint32_t)rank_of(&part->head)];
        }
        seat->part = part;
    }
    /* A rank that has not come to MPI_Init is the last process that its launcher's rank started. */
    for (size_t at = count; at-- > 0;) {
        const rks_part_head *head = &parts[at].head;
        rks_seat *seat = is_rank(head) ? NULL : find_seat(placement, rank_of(head), size_of(head));
        if (seat) seat->part = &parts[at];
    }
    return RKS_OK;
}

static uint64_t process_key(const rks_raw_process *process, int32_t pid)
{
    return XXH3_64bits_withSeed(process->host, strlen(process->host), (uint32_t)pid);
}

static uint64_t life_of(const rks_process_part *part)
{
    return part->head.process.end - part->head.process.start;
}

/* Per part, how long its children lived in all. False if memory is short. */
static bool sum_children(const rks_process_part *parts, size_t count, uint64_t *sums)
{
    /* A process that replaced its program has several parts. They share the sum of the last. */
    rks_map by_process = {0};
    bool fits = true;
    for (size_t at = 0; at < count && fits; at++) {
        const rks_raw_process *process = &parts[at].head.process;
        fits = rks_map_put(&by_process, process_key(process, process->pid), (uint32_t)at);
    }
    for (size_t at = 0; at < count && fits; at++) {
        const rks_raw_process *process = &parts[at].head.process;
        uint32_t parent = rks_map_get(&by_process, process_key(process, process->parent_pid));
        if (parent != RKS_NONE) sums[parent] += life_of(&parts[at]);
    }
    for (size_t at = 0; at < count && fits; at++) {
        const rks_raw_process *process = &parts[at].head.process;
        sums[at] = sums[rks_map_get(&by_process, process_key(process, process->pid))];
    }
    rks_map_release(&by_process);
    return fits;
}

/* The brief helpers of a script are left out too. */
static rks_status place_others(const rks_process_part *parts, size_t count,
                               rks_placement *placement, rks_error *err)
{
    enum { IDLE_SHARE = 20, BRIEF_SHARE = 100 };
    uint64_t *children = calloc(count + 1, sizeof *children);
    bool fits = children && sum_children(parts, count, children);
    uint64_t longest = 0;
    for (size_t at = 0; at < count; at++)
        longest = RKS_MAX(longest, life_of(&parts[at]));
    for (int pass = 0; pass < 2 && placement->seats.count == 0; pass++) {
        for (size_t at = 0; at < count && fits; at++) {
            uint64_t life = life_of(&parts[at]);
            bool only_waits = children[at] > life / 2 && parts[at].head.cpu_ns < life / IDLE_SHARE;
            if (life >= longest / BRIEF_SHARE && (pass == 1 || !only_waits))
                fits = rks_array_push(&placement->seats,
                                      (rks_seat){&parts[at], (uint32_t)placement->seats.count, 1});
        }
    }
    free(children);
    return fits ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_place(rks_process_part *parts, size_t count, const char *name,
                     rks_placement *placement, rks_error *err)
{
    qsort(parts, count, sizeof *parts, by_rank_and_start);
    RKS_TRY(place_ranks(parts, count, name, placement, err));
    placement->has_mpi = placement->seats.count > 0;
    return placement->has_mpi ? RKS_OK : place_others(parts, count, placement, err);
}
