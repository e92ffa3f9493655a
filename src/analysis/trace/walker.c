#include "analysis/trace/walker.h"
#include <stdlib.h>

enum { LEAST_NOTES_TO_CLEAN = 512 };

rks_status rks_walker_open(rks_walker *walker, const rks_work *work, rks_error *err)
{
    walker->work = work;
    return rks_history_open(&walker->history, work->study->profile.tree.paths.count, err);
}

void rks_walker_release(rks_walker *walker)
{
    rks_history_release(&walker->history);
    rks_map_release(&walker->peer_slots);
    free(walker->peers.items);
    free(walker->live.items);
}

void rks_walker_start(rks_walker *walker, uint32_t location)
{
    const rks_work *work = walker->work;
    walker->location = location;
    walker->final_paths = rks_final_paths(work, location);
    walker->now = walker->start = (rks_mark){0};
    const rks_location_sums *sums = &work->study->locations[location];
    walker->work_begin = sums->work_begin > sums->first ? sums->work_begin : 0;
    walker->peers.count = walker->collective_count = 0;
    walker->clean_at = LEAST_NOTES_TO_CLEAN;
    rks_map_release(&walker->peer_slots);
    rks_history_clear(&walker->history);
    rks_timeline_read(&walker->timeline, work->timelines, location);
}

static void work_until(rks_walker *walker, uint64_t time)
{
    rks_timeline_reader *stay = &walker->timeline;
    uint64_t now = walker->now.time;
    if (time <= now) return;
    /* A thread that has been forked, but has not recorded anything yet. */
    if (now && now < stay->begin)
        rks_history_add(&walker->history, RKS_ROOT_PATH, now, now,
                        RKS_MIN(stay->begin, time) - now);
    do {
        uint64_t begin = RKS_MAX(stay->begin, now);
        uint64_t end = RKS_MIN(stay->end, time);
        if (end > begin)
            rks_history_add(&walker->history, walker->final_paths[stay->label], stay->begin, begin,
                            end - begin);
    } while (stay->end < time && rks_timeline_next(stay));
    walker->now.time = time;
}

static bool takes_part(const rks_walker *walker, const struct rks_collective_mark *collective,
                       uint32_t peer)
{
    const rks_defs *defs = walker->work->defs;
    bool same_rank = defs->locations[peer].rank == defs->locations[walker->location].rank;
    const rks_members *members = &defs->comms[collective->communicator].members;
    if (collective->of_threads != same_rank) return false;
    if (same_rank) {
        uint32_t position = rks_members_position(defs, members, peer);
        return members->count == 0 ||
               (position != RKS_NONE && members->locations[position] == peer);
    }
    return defs->locations[peer].thread == 0 &&
           (members->count == defs->mpi_rank_count ||
            rks_members_position(defs, members, peer) != RKS_NONE);
}

static rks_mark meet_peer(rks_walker *walker, uint32_t peer)
{
    rks_mark last = walker->start;
    uint32_t slot = rks_map_get(&walker->peer_slots, peer);
    if (slot != RKS_NONE) {
        if (walker->peers.items[slot].time > last.time) last = walker->peers.items[slot];
        walker->peers.items[slot] = walker->now;
    } else if (!rks_array_push(&walker->peers, walker->now) ||
               !rks_map_put(&walker->peer_slots, peer, (uint32_t)walker->peers.count - 1)) {
        walker->history.out_of_memory = true;
    }
    for (size_t i = 0; i < walker->collective_count; i++) {
        const struct rks_collective_mark *collective = &walker->collectives[i];
        if (collective->mark.time <= last.time) break;
        if (takes_part(walker, collective, peer)) return collective->mark;
    }
    return last;
}

static void meet_communicator(rks_walker *walker, uint32_t communicator, bool of_threads)
{
    struct rks_collective_mark *marks = walker->collectives;
    size_t at = 0;
    while (at < walker->collective_count && marks[at].communicator != communicator)
        at++;
    at = RKS_MIN(at, RKS_REMEMBERED_COLLECTIVES - 1);
    walker->collective_count = RKS_MAX(walker->collective_count, at + 1);
    memmove(marks + 1, marks, at * sizeof *marks);
    marks[0] = (struct rks_collective_mark){communicator, of_threads, walker->now};
}

rks_mark rks_walker_meet(rks_walker *walker, const uint64_t *contact)
{
    uint64_t time = contact[RKS_CONTACT_TIME];
    uint64_t role = contact[RKS_CONTACT_ROLE];
    uint32_t peer = (uint32_t)contact[RKS_CONTACT_PEER];
    uint64_t waited = role == RKS_CONTACT_WAITED ? contact[RKS_CONTACT_LENGTH] : 0;
    if (walker->now.time < walker->work_begin && time - waited >= walker->work_begin) {
        work_until(walker, walker->work_begin);
        walker->start = walker->now;
        rks_history_mark(&walker->history, walker->now.time);
    }
    work_until(walker, time - waited);
    walker->now = (rks_mark){time, walker->now.waits + (waited > 0), walker->now.waited + waited};
    rks_history_mark(&walker->history, time);
    if (role <= RKS_CONTACT_CAUSED) return meet_peer(walker, peer);
    meet_communicator(walker, peer, role == RKS_CONTACT_TEAM);
    return walker->now;
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

rks_status rks_walker_tidy(rks_walker *walker, rks_error *err)
{
    if (walker->history.out_of_memory) return rks_fail_memory(err);
    if (walker->history.notes < walker->clean_at) return RKS_OK;
    if (!rks_array_reserve(&walker->live, walker->peers.count + walker->collective_count + 1))
        return rks_fail_memory(err);
    uint64_t *live = walker->live.items;
    size_t count = 0;
    live[count++] = walker->start.time;
    for (size_t i = 0; i < walker->peers.count; i++)
        live[count++] = walker->peers.items[i].time;
    for (size_t i = 0; i < walker->collective_count; i++)
        live[count++] = walker->collectives[i].mark.time;
    qsort(live, count, sizeof *live, ascending);
    rks_history_keep(&walker->history, live, count);
    walker->clean_at = 2 * walker->history.notes + 4 * count + LEAST_NOTES_TO_CLEAN;
    return RKS_OK;
}
