#include "analysis/trace/walker.h"
#include "analysis/trace/gpu_steps.h"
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
    walker->charged = rks_charged_window(work->study, location, RKS_WAIT_LATE_SENDER);
    walker->is_worker = sums->is_worker;
    walker->is_gpu = rks_stands_for_gpus(work->study, location);
    walker->peers.count = walker->collective_count = 0;
    walker->clean_at = LEAST_NOTES_TO_CLEAN;
    rks_map_release(&walker->peer_slots);
    rks_history_clear(&walker->history);
    rks_timeline_read(&walker->timeline, work->timelines, location);
}

static inline void book(rks_walker *walker, const rks_scope *window, rks_measure measure,
                        uint8_t detail, uint32_t path, uint64_t begin, uint64_t end)
{
    uint64_t ticks = rks_scope_overlap(window, begin, end);
    if (ticks)
        rks_sum_for(walker->ledger, walker->location, measure, path, detail)->amount += ticks;
}

static inline void work_in(rks_walker *walker, uint32_t path, uint64_t stay_begin, uint64_t begin,
                           uint64_t end)
{
    rks_history_add(&walker->history, path, stay_begin, begin, end - begin);
    walker->now.busy += end - begin;
    walker->history.paths[path].counted += rks_scope_overlap(&walker->charged, begin, end);
}

/* Kernels and the host go on beside a waiting NCCL kernel. That work must be in the history, or it
 * would look like extra work of the rank that does it later. */
static void work_beside_wait(rks_walker *walker, uint64_t time)
{
    rks_timeline_reader *stay = &walker->timeline;
    const rks_contact *wait = &walker->wait;
    rks_measure measure = wait->flags & RKS_UNTOLD ? RKS_SUM_UNTOLD : RKS_SUM_WAITING;
    do {
        uint64_t begin = RKS_MAX(stay->begin, walker->now.time);
        uint64_t end = RKS_MIN(stay->end, time);
        if (end <= begin) continue;
        bool is_nccl = rks_work_class_of(walker->work->study, stay->label) == RKS_WORK_NCCL;
        if (!is_nccl) work_in(walker, stay->label, stay->begin, begin, end);
        if (walker->ledger)
            book(walker, &walker->charged, measure, (uint8_t)wait->kind,
                 is_nccl ? stay->label : walker->work->nccl_path, begin, end);
    } while (stay->end < time && rks_timeline_next(stay));
}

static void work_until(rks_walker *walker, uint64_t time)
{
    rks_timeline_reader *stay = &walker->timeline;
    uint64_t now = walker->now.time;
    if (time <= now) return;
    /* A thread that has been forked, but has not recorded anything yet. */
    if (now && now < stay->begin && walker->is_worker)
        work_in(walker, RKS_ROOT_PATH, now, now, RKS_MIN(stay->begin, time));
    do {
        uint64_t begin = RKS_MAX(stay->begin, now);
        uint64_t end = RKS_MIN(stay->end, time);
        if (end > begin) work_in(walker, walker->final_paths[stay->label], stay->begin, begin, end);
    } while (stay->end < time && rks_timeline_next(stay));
    walker->now.time = time;
}

/* A wait can span several calls, as polling does, and time without events, as idling does. */
static void book_wait(rks_walker *walker, const rks_contact *contact)
{
    rks_timeline_reader *stay = &walker->timeline;
    uint8_t kind = (uint8_t)contact->kind;
    rks_scope window = rks_charged_window(walker->work->study, walker->location, kind);
    rks_measure measure = contact->flags & RKS_UNTOLD ? RKS_SUM_UNTOLD : RKS_SUM_WAITING;
    uint64_t until = contact->time + contact->length;
    for (uint64_t now = contact->time; now < until;) {
        while (stay->end <= now && rks_timeline_next(stay))
            continue;
        bool inside = stay->begin <= now && now < stay->end;
        uint64_t end = inside ? stay->end : now < stay->begin ? stay->begin : until;
        end = RKS_MIN(end, until);
        book(walker, &window, measure, kind,
             inside ? walker->final_paths[stay->label] : RKS_ROOT_PATH, now, end);
        now = end;
    }
}

static bool takes_part(const rks_walker *walker, const struct rks_collective_mark *collective,
                       uint32_t peer)
{
    const rks_defs *defs = walker->work->defs;
    bool same_rank = defs->locations[peer].rank == defs->locations[walker->location].rank;
    if (collective->of_threads != same_rank) return false;
    bool leads = !defs->locations[peer].thread || rks_stands_for_gpus(walker->work->study, peer);
    if (collective->communicator == RKS_NONE) return same_rank || leads;
    const rks_comm *comm = &defs->comms[collective->communicator];
    const rks_members *members = &comm->members;
    if (same_rank) {
        uint32_t position = rks_members_position(defs, members, peer);
        return members->count == 0 ||
               (position != RKS_NONE && members->locations[position] == peer);
    }
    return leads &&
           (members->count == defs->mpi_rank_count ||
            rks_members_position(defs, members, peer) != RKS_NONE ||
            (comm->is_inter && rks_members_position(defs, &comm->others, peer) != RKS_NONE));
}

/* The mark kept under a key, which starts as that of the start. NULL if memory is short. */
static rks_mark *mark_for(rks_walker *walker, uint64_t key)
{
    uint32_t slot = rks_map_get(&walker->peer_slots, key);
    if (slot != RKS_NONE) return &walker->peers.items[slot];
    slot = (uint32_t)walker->peers.count;
    if (rks_array_push(&walker->peers, walker->start) &&
        rks_map_put(&walker->peer_slots, key, slot))
        return &walker->peers.items[slot];
    walker->history.out_of_memory = true;
    return NULL;
}

static uint64_t one_sided_key(uint32_t peer)
{
    return (uint64_t)1 << 32 | peer;
}

/* A wait puts two locations at the same moment, but not always at the same place in the program:
 * one may have overlapped it with work that the other has yet to do. Such a staggered wait is a
 * start only for the next of its kind. And where all wait for the last, the two are compared since
 * all were last in step. */
static rks_mark meet_peer(rks_walker *walker, const rks_contact *contact)
{
    uint32_t peer = (uint32_t)contact->peer - 1;
    rks_mark last = walker->start;
    if (!(contact->flags & RKS_COUPLED)) {
        rks_mark *mark = mark_for(walker, peer);
        if (mark && mark->time > last.time) last = *mark;
        if (contact->flags & RKS_STAGGERED || rks_wait_states[contact->kind].is_staggered)
            mark = mark_for(walker, ((uint64_t)contact->kind + 1) << 33 | peer);
        if (!mark) return last;
        if (mark->time > last.time) last = *mark;
        *mark = walker->now;
    }
    for (size_t i = 0; i < walker->collective_count; i++) {
        const struct rks_collective_mark *collective = &walker->collectives[i];
        if (collective->mark.time <= last.time) break;
        /* The end of a GPU's step says nothing of a partner in a pipeline. */
        if (walker->is_gpu && collective->communicator == RKS_NONE &&
            !(contact->flags & RKS_COUPLED))
            continue;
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

static void move_to(rks_walker *walker, uint64_t time)
{
    walker->now.time = time;
    rks_history_mark(&walker->history, time);
}

rks_mark rks_walker_end_wait(rks_walker *walker, rks_contact *ended)
{
    *ended = walker->wait;
    if (walker->is_gpu) work_beside_wait(walker, ended->time + ended->length);
    walker->wait.length = 0;
    move_to(walker, ended->time + ended->length);
    if (!ended->peer) return walker->now;
    walker->recent_waits[walker->now.waits++ % RKS_REMEMBERED_WAITS] =
        (rks_stay){ended->time, ended->length};
    walker->now.waited += ended->length;
    if (rks_wait_states[ended->kind].one_sided) return walker->now;
    return meet_peer(walker, ended);
}

rks_mark rks_walker_meet(rks_walker *walker, const rks_contact *contact)
{
    uint32_t peer = (uint32_t)(contact->peer - 1);
    if (!walker->wait.length) {
        if (walker->now.time < walker->work_begin && contact->time >= walker->work_begin) {
            work_until(walker, walker->work_begin);
            move_to(walker, walker->work_begin);
            walker->start = walker->now;
        }
        work_until(walker, contact->time);
    } else if (walker->is_gpu) {
        work_beside_wait(walker, contact->time);
    }
    move_to(walker, contact->time);

    if (contact->role == RKS_CONTACT_WAITED) {
        walker->wait = *contact;
        if (walker->ledger && !walker->is_gpu) book_wait(walker, contact);
    } else if (contact->role == RKS_CONTACT_RANKS || contact->role == RKS_CONTACT_THREADS) {
        meet_communicator(walker, peer, contact->role == RKS_CONTACT_THREADS);
    } else if (contact->role == RKS_CONTACT_CAUSED && !rks_wait_states[contact->kind].one_sided) {
        return meet_peer(walker, contact);
    } else {
        rks_mark *opened = mark_for(walker, one_sided_key(peer));
        if (opened && contact->role == RKS_CONTACT_CAUSED) return *opened;
        if (opened) *opened = walker->now;
    }
    return walker->now;
}

void rks_walker_finish(rks_walker *walker)
{
    work_until(walker, walker->work->study->locations[walker->location].last);
    const rks_path_history *paths = walker->history.paths;
    for (uint32_t path = walker->history.newest; path != RKS_NONE; path = paths[path].older)
        if (paths[path].counted)
            rks_sum_for(walker->ledger, walker->location, RKS_SUM_BUSY, path, 0)->amount +=
                paths[path].counted;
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
