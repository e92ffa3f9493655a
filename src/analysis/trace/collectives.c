/* Brings the members of each collective, barrier of threads and thread team together, and finds who
 * waited for whom.
 *
 * The n-th call of a series on a communicator meets the n-th of all other members. Where the
 * records name the operation and its bytes, its definition says who needs whom. Elsewhere that is
 * inferred from the times. If nobody left before the last arrived, all waited for the last. If
 * somebody did, each member waited for the last one that arrived during its call, provided that it
 * left soon after. The rest of such calls is unknown. */
#include "analysis/trace/collectives.h"
#include "analysis/trace/signals.h"
#include <stdlib.h>

/* A part with the key that it is sorted by. Its times are differences from `arrival`, and
 * RKS_NONE is 0, so that it packs well. */
typedef struct keyed_part {
    uint64_t key[RKS_SHUFFLE_KEY];
    rks_part part;
} keyed_part;

static void put_part(rks_shuffle *shuffle, unsigned worker, uint32_t bucket, keyed_part *record)
{
    rks_part *part = &record->part;
    part->end -= part->begin;
    part->begin -= part->arrival;
    part->root = (uint32_t)(part->root + 1);
    RKS_PUT(shuffle, worker, bucket, record);
}

static rks_part read_part(const rks_shuffled *record)
{
    rks_part part = RKS_RECORD(keyed_part, record)->part;
    part.begin += part.arrival;
    part.end += part.begin;
    part.root = (uint32_t)(part.root - 1);
    return part;
}

static bool is_of_threads(const rks_part *part)
{
    return rks_wait_states[part->kind].within_rank;
}

static rks_status put_numbered(rks_work *work, unsigned worker, rks_map *counts,
                               const rks_part *part, rks_error *err)
{
    const rks_defs *defs = work->defs;
    const rks_comm *comm = part->communicator == RKS_NONE ? NULL : &defs->comms[part->communicator];
    uint64_t group = (uint64_t)(uint32_t)(part->communicator + 1) << 8 | part->series;
    uint32_t number = rks_map_get(counts, group) + 1;
    if (!rks_map_put(counts, group, number)) return rks_fail_memory(err);

    uint64_t instance = number;
    if (is_of_threads(part) || (comm && comm->is_self))
        instance |= (uint64_t)(defs->locations[part->location].rank + 1) << 32;
    /* Only a scan depends on the order of its members. */
    uint64_t position = part->location;
    if (comm && part->kind == RKS_WAIT_EARLY_SCAN)
        position = rks_members_position(defs, &comm->members, (uint32_t)part->location);
    uint64_t mixed = (group + (instance >> 32) + ((uint64_t)number << 20)) * 0x9E3779B97F4A7C15U;
    put_part(work->collectives, worker, (uint32_t)(mixed >> 40) % RKS_COLLECTIVE_BUCKETS,
             &(keyed_part){{group, instance, position}, *part});
    return RKS_OK;
}

_Static_assert(RKS_SERIES_BARE_NONBLOCKING + RKS_ROLE_LIMIT <= 256, "a series takes one byte");

rks_status rks_add_part(rks_work *work, unsigned worker, rks_map *counts, const rks_part *part,
                        rks_error *err)
{
    const rks_defs *defs = work->defs;
    uint32_t rank = defs->locations[part->location].rank;
    bool in_order = defs->ranks[rank].location_count == 1 && part->series != RKS_SERIES_NONBLOCKING;
    if (is_of_threads(part) || in_order) return put_numbered(work, worker, counts, part, err);
    /* Any thread of the rank may make the next call on a communicator, and non-blocking ones may
     * end in any order. */
    put_part(work->unnumbered, worker, rank, &(keyed_part){{part->arrival, part->location}, *part});
    return RKS_OK;
}

static rks_status number_parts(void *job, size_t task, unsigned worker, rks_error *err)
{
    rks_work *work = job;
    rks_map counts = {0};
    rks_status st = RKS_OK;
    rks_shuffled *record = rks_shuffle_read(work->unnumbered, worker, task);
    while (st == RKS_OK && record->bucket != RKS_SHUFFLE_END) {
        uint32_t rank = record->bucket;
        rks_part part = read_part(record);
        st = put_numbered(work, worker, &counts, &part, err);
        rks_shuffle_next(record);
        if (record->bucket != rank) rks_map_release(&counts);
    }
    rks_map_release(&counts);
    return st == RKS_OK ? rks_shuffle_check(record, err) : st;
}

/* One operation. */
struct meeting {
    rks_work *work;
    unsigned worker;
    rks_tally *tally;
    RKS_ARRAY(rks_part) parts;
    rks_wait_kind kind; /* by which it waits */
    unsigned flags;
    bool is_whole; /* all members are in the trace */
    const rks_part *latest;
    const rks_part *latest_sender;
    const rks_part *root;
    uint64_t first_end;
    bool moves_bytes;
};

#define EACH_PART(part, meeting)                                                                   \
    for (const rks_part *part = (meeting)->parts.items;                                            \
         part < (meeting)->parts.items + (meeting)->parts.count; part++)

static void put_in_step(rks_work *work, unsigned worker, uint32_t location, rks_contact_role role,
                        uint64_t communicator, uint64_t time)
{
    const rks_contact contact = {time, role, (uint32_t)(communicator + 1)};
    rks_shuffle_put(work->contacts, worker, location, (const uint64_t *)&contact, RKS_SHUFFLE_KEY);
}

void rks_add_idling(rks_work *work, unsigned worker, uint32_t worker_thread, uint32_t forker,
                    uint64_t begin, uint64_t end)
{
    begin = RKS_MAX(begin, work->study->locations[worker_thread].work_begin);
    rks_add_wait(work, worker,
                 &(rks_found_wait){worker_thread, RKS_WAIT_FORK, begin, end, forker, 0, begin});
}

static rks_wait_kind shown_kind(const rks_part *part)
{
    return part->series == RKS_SERIES_NONBLOCKING ? RKS_WAIT_NONBLOCKING
                                                  : (rks_wait_kind)part->kind;
}

static void wait_for(struct meeting *m, const rks_part *waiter, const rks_part *causer)
{
    if (!causer || causer == waiter) return;
    if (waiter->series == RKS_SERIES_NONBLOCKING &&
        rks_lacked_progress(m->work, RKS_MAX(waiter->begin, causer->arrival), causer->begin,
                            waiter->end))
        rks_add_wait(m->work, m->worker,
                     &(rks_found_wait){(uint32_t)waiter->location, RKS_WAIT_PROGRESS, waiter->begin,
                                       causer->begin, (uint32_t)causer->location, RKS_INFERRED,
                                       waiter->begin});
    if (!is_of_threads(waiter) && !(m->flags & RKS_INFERRED) && m->kind != RKS_WAIT_FINALIZE)
        rks_check_clocks(m->work->study, m->tally, (uint32_t)waiter->location, waiter->end,
                         causer->arrival);
    rks_add_wait(m->work, m->worker,
                 &(rks_found_wait){.location = (uint32_t)waiter->location,
                                   .kind = shown_kind(waiter),
                                   .begin = waiter->begin,
                                   .end = RKS_MIN(causer->arrival, waiter->end),
                                   .causer = (uint32_t)causer->location,
                                   .flags = m->flags,
                                   .since = waiter->begin});
}

static void leave_untold(struct meeting *m, const rks_part *part)
{
    if (part->end - part->begin > m->work->brief)
        rks_add_untold(m->work, m->worker, (uint32_t)part->location, shown_kind(part), part->begin,
                       part->end);
}

/* All wait for `causer`, and are in step from then on. */
static void couple(struct meeting *m, const rks_part *causer)
{
    const rks_study *study = m->work->study;
    bool in_step = true;
    EACH_PART (part, m)
        in_step &= !part->waits_elsewhere;
    if (in_step) m->flags |= RKS_COUPLED;
    EACH_PART (part, m) {
        if (m->kind != RKS_WAIT_FORK)
            wait_for(m, part, causer);
        else if (part != causer)
            rks_add_idling(m->work, m->worker, (uint32_t)part->location, (uint32_t)causer->location,
                           part->begin, RKS_MIN(causer->arrival, part->end));
        /* For GPUs that work in steps, gpu_follow.c says when. */
        uint32_t location = rks_stand_in(study, (uint32_t)part->location);
        if (in_step &&
            !(rks_stands_for_gpus(study, location) && study->locations[location].has_steps))
            put_in_step(m->work, m->worker, location,
                        is_of_threads(part) ? RKS_CONTACT_THREADS : RKS_CONTACT_RANKS,
                        part->communicator, RKS_MIN(causer->arrival, part->end));
    }
}

/* A tracer without records of teams leaves the workers in a region's closing barrier until the
 * next region starts. */
static void find_idling_in_barrier(struct meeting *m)
{
    const rks_part *master = m->parts.items;
    uint32_t location = (uint32_t)master->location;
    if (m->work->defs->locations[location].thread) return;
    EACH_PART (part, m) {
        if (part->end <= master->end + m->work->brief) continue;
        rks_add_idling(m->work, m->worker, (uint32_t)part->location, location, master->end,
                       part->end);
        put_in_step(m->work, m->worker, location, RKS_CONTACT_THREADS, RKS_NONE, part->end);
        put_in_step(m->work, m->worker, (uint32_t)part->location, RKS_CONTACT_THREADS, RKS_NONE,
                    part->end);
    }
}

static int by_arrival(const void *a, const void *b)
{
    const rks_part *x = a;
    const rks_part *y = b;
    if (x->arrival != y->arrival) return x->arrival < y->arrival ? -1 : 1;
    return (x->location > y->location) - (x->location < y->location);
}

static const rks_part *last_arrived_by(const struct meeting *m, uint64_t time)
{
    size_t low = 0;
    for (size_t high = m->parts.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(m->parts.items[middle].arrival <= time ? &low : &high) = middle;
    }
    return &m->parts.items[low];
}

static void infer_from_times(struct meeting *m)
{
    m->flags |= RKS_INFERRED;
    qsort(m->parts.items, m->parts.count, sizeof *m->parts.items, by_arrival);
    const rks_part *latest = &m->parts.items[m->parts.count - 1];
    EACH_PART (part, m) {
        const rks_part *last = last_arrived_by(m, part->end);
        bool saw_all = m->is_whole && last == latest;
        if (saw_all || (last->arrival > part->begin &&
                        rks_ends_soon_after(m->work, part->begin, last->arrival, part->end)))
            wait_for(m, part, last);
        else
            leave_untold(m, part);
    }
}

static const rks_part *later(const rks_part *best, const rks_part *part)
{
    return !best || part->arrival > best->arrival ? part : best;
}

static void survey(struct meeting *m)
{
    const rks_location *locations = m->work->defs->locations;
    m->latest = m->latest_sender = m->root = NULL;
    m->first_end = UINT64_MAX;
    m->moves_bytes = false;
    EACH_PART (part, m) {
        m->latest = later(m->latest, part);
        if (part->sent) m->latest_sender = later(m->latest_sender, part);
        if (part->root != RKS_NONE &&
            (is_of_threads(part) || locations[part->root].rank == locations[part->location].rank))
            m->root = part;
        m->first_end = RKS_MIN(m->first_end, part->end);
        m->moves_bytes |= part->sent || part->received;
    }
}

/* False if the records do not say who needs whom. */
static bool find_by_definition(struct meeting *m)
{
    const rks_part *first = m->parts.items;
    if (m->kind == RKS_WAIT_FORK) {
        if (m->root) couple(m, m->root);
        return true;
    }
    bool all_met = m->first_end >= m->latest->arrival;
    if (m->kind == RKS_WAIT_BARRIER || m->kind == RKS_WAIT_OMP_BARRIER ||
        m->kind == RKS_WAIT_FINALIZE) {
        couple(m, m->latest);
        return true;
    }
    if (!m->moves_bytes || rks_role_of_collective(first->op) == RKS_ROLE_MPI_SOME_TO_SOME)
        return false;
    if (m->kind == RKS_WAIT_NXN && all_met) {
        couple(m, m->latest);
    } else if (m->kind == RKS_WAIT_NXN || (m->kind == RKS_WAIT_LATE_BROADCAST && m->root)) {
        EACH_PART (part, m)
            if (part->received)
                wait_for(m, part, m->kind == RKS_WAIT_NXN ? m->latest_sender : m->root);
    } else if (m->kind == RKS_WAIT_EARLY_REDUCE && m->root) {
        wait_for(m, m->root, m->latest_sender);
    } else if (m->kind == RKS_WAIT_EARLY_SCAN) {
        const rks_part *sender = NULL;
        EACH_PART (part, m) {
            if (part->sent) sender = later(sender, part);
            wait_for(m, part, sender);
        }
    } else {
        return false;
    }
    return true;
}

/* Large data makes a root wait for its receivers, and a sender for its root or for the ranks that
 * pass the data on. A scan that exchanges data in pairs, as MPICH's does, makes a rank wait for
 * higher ones. By definition they do not need them, so this has to be inferred. */
static void infer_held_senders(struct meeting *m)
{
    if (m->kind != RKS_WAIT_LATE_BROADCAST && m->kind != RKS_WAIT_EARLY_REDUCE &&
        m->kind != RKS_WAIT_EARLY_SCAN)
        return;
    m->flags |= RKS_INFERRED;
    qsort(m->parts.items, m->parts.count, sizeof *m->parts.items, by_arrival);
    EACH_PART (part, m) {
        const rks_part *last = last_arrived_by(m, part->end);
        if (last->arrival <= part->begin + m->work->brief ||
            !rks_ends_soon_after(m->work, part->begin, last->arrival, part->end))
            continue;
        rks_add_wait(m->work, m->worker,
                     &(rks_found_wait){(uint32_t)part->location, RKS_WAIT_LATE_RECEIVER,
                                       part->begin, last->arrival, (uint32_t)last->location,
                                       m->flags, part->begin});
    }
}

/* Which call ends one of these is not recorded, so it is found among the signals. It may be let go
 * when the last rank starts, or only when that rank next tests or waits. */
static void signal_last_start(struct meeting *m)
{
    const rks_part *latest = m->latest;
    uint32_t causer = (uint32_t)latest->location;
    EACH_PART (part, m) {
        uint32_t rank = m->work->defs->locations[part->location].rank;
        uint64_t channel = rks_channel(RKS_CHANNEL_ARRIVALS, rank, 0);
        rks_add_signal(m->work, m->worker, channel, causer, RKS_WAIT_NONBLOCKING, latest->arrival,
                       latest->arrival);
        rks_add_signal(m->work, m->worker, channel, causer, RKS_WAIT_NONBLOCKING, latest->begin,
                       latest->begin);
    }
}

static void count_collective(struct meeting *m, bool partial)
{
    const rks_study *study = m->work->study;
    bool counted = false;
    EACH_PART (part, m) {
        if (part->op == RKS_COLLECTIVE_OPS ||
            !rks_scope_has(&study->scope, study->defs, (uint32_t)part->location) ||
            !rks_window_holds(&study->scope, part->begin, part->end))
            continue;
        struct rks_collective_sums *sums = &m->tally->totals.collectives[part->op];
        sums->operations += !counted;
        sums->calls++;
        sums->bytes_sent += part->sent;
        sums->ticks += rks_scope_overlap(&study->scope, part->begin, part->end);
        counted = true;
    }
    m->tally->totals.partial_collectives += counted && partial;
}

static void judge(struct meeting *m)
{
    const rks_defs *defs = m->work->defs;
    const rks_part *first = m->parts.items;
    const rks_comm *comm =
        first->communicator == RKS_NONE ? NULL : &defs->comms[first->communicator];
    bool agree = true;
    EACH_PART (part, m)
        agree &= part->op == first->op && part->kind == first->kind;
    size_t members = comm                   ? comm->members.count + comm->others.count
                     : is_of_threads(first) ? 0
                                            : defs->mpi_rank_count;
    m->kind = (rks_wait_kind)first->kind;
    m->is_whole = agree && m->parts.count >= members;
    bool is_bare = first->series >= RKS_SERIES_BARE && m->kind != RKS_WAIT_FINALIZE;
    m->flags = is_bare ? RKS_INFERRED : 0;
    count_collective(m, !m->is_whole);
    survey(m);

    if (first->series >= RKS_SERIES_BARE_NONBLOCKING) {
        signal_last_start(m);
    } else if (agree && !is_bare && !(comm && comm->is_inter) && find_by_definition(m)) {
        if (!m->is_whole && !is_of_threads(first) && m->kind != RKS_WAIT_FINALIZE)
            EACH_PART (part, m)
                leave_untold(m, part);
        infer_held_senders(m);
    } else if (m->is_whole && m->first_end >= m->latest->arrival &&
               !rks_wait_states[m->kind].point_to_point) {
        m->flags |= RKS_INFERRED;
        couple(m, m->latest);
        if (m->kind == RKS_WAIT_OMP_BARRIER) find_idling_in_barrier(m);
    } else {
        infer_from_times(m);
    }
}

static rks_status judge_part(void *job, size_t task, unsigned worker, rks_error *err)
{
    rks_work *work = job;
    struct meeting meeting = {.work = work, .worker = worker, .tally = &work->tallies[worker]};
    rks_shuffled *record = rks_shuffle_read(work->collectives, worker, task);
    const uint64_t *key = RKS_RECORD(keyed_part, record)->key;
    bool enough_memory = true;
    while (enough_memory && record->bucket != RKS_SHUFFLE_END) {
        uint64_t group = key[0];
        uint64_t instance = key[1];
        enough_memory = rks_array_push(&meeting.parts, read_part(record));
        rks_shuffle_next(record);
        if (enough_memory &&
            (record->bucket == RKS_SHUFFLE_END || key[0] != group || key[1] != instance)) {
            judge(&meeting);
            meeting.parts.count = 0;
        }
    }
    free(meeting.parts.items);
    return enough_memory ? rks_shuffle_check(record, err) : rks_fail_memory(err);
}

rks_status rks_match_collectives(rks_work *work, rks_error *err)
{
    RKS_TRY(rks_shuffle_seal(work->unnumbered, err));
    RKS_TRY(rks_for_parts(work, work->unnumbered, number_parts, work, err));
    rks_drop_shuffle(&work->unnumbered);
    RKS_TRY(rks_shuffle_seal(work->collectives, err));
    RKS_TRY(rks_open_by_location(work, 6, &work->contacts, err));
    RKS_TRY(rks_for_parts(work, work->collectives, judge_part, work, err));
    rks_drop_shuffle(&work->collectives);
    return RKS_OK;
}
