/* Brings the members of each collective, OpenMP barrier and thread team together. */
#include "analysis/trace/steps.h"
#include <stdlib.h>

enum {
    WORD_GROUP, /* the communicator, and for a thread team the rank too */
    WORD_NUMBER,
    WORD_POSITION,
    WORD_LOCATION,
    WORD_COMMUNICATOR,
    WORD_OP,
    WORD_ROOT, /* plus 1 */
    WORD_PATH,
    WORD_END,
    WORD_LENGTH,
    WORD_SENT,
    WORD_RECEIVED,
    WORDS,
};

static void write_part(const rks_part *part, uint64_t *words)
{
    words[WORD_LOCATION] = part->location;
    words[WORD_COMMUNICATOR] = part->communicator;
    words[WORD_OP] = part->op;
    words[WORD_ROOT] = (uint32_t)(part->root + 1);
    words[WORD_PATH] = part->path;
    words[WORD_END] = part->end;
    words[WORD_LENGTH] = part->end - part->begin;
    words[WORD_SENT] = part->sent;
    words[WORD_RECEIVED] = part->received;
}

static rks_part read_part(const uint64_t *words)
{
    return (rks_part){.location = (uint32_t)words[WORD_LOCATION],
                      .communicator = (uint32_t)words[WORD_COMMUNICATOR],
                      .op = (uint32_t)words[WORD_OP],
                      .root = (uint32_t)(words[WORD_ROOT] - 1),
                      .path = (uint32_t)words[WORD_PATH],
                      .begin = words[WORD_END] - words[WORD_LENGTH],
                      .end = words[WORD_END],
                      .sent = words[WORD_SENT],
                      .received = words[WORD_RECEIVED]};
}

static bool is_team_op(uint32_t op)
{
    return op >= RKS_OP_TEAM_BARRIER;
}

static rks_status put_numbered(rks_work *work, unsigned worker, rks_map *counts,
                               const rks_part *part, rks_error *err)
{
    const rks_defs *defs = work->defs;
    const rks_comm *comm = &defs->comms[part->communicator];
    uint64_t group = part->communicator;
    if (is_team_op(part->op) || comm->is_self)
        group |= (uint64_t)(defs->locations[part->location].rank + 1) << 32;
    uint32_t number = rks_map_get(counts, group) + 1;
    if (!rks_map_put(counts, group, number)) return rks_fail_memory(err);

    uint64_t words[WORDS] = {[WORD_GROUP] = group, [WORD_NUMBER] = number};
    /* Only a scan depends on the order of its members. */
    bool ordered = part->op == OTF2_COLLECTIVE_OP_SCAN || part->op == OTF2_COLLECTIVE_OP_EXSCAN;
    words[WORD_POSITION] =
        ordered ? rks_members_position(defs, &comm->members, part->location) : part->location;
    write_part(part, words);
    uint64_t mixed = (group + (group >> 32) + ((uint64_t)number << 20)) * 0x9E3779B97F4A7C15U;
    rks_shuffle_put(work->collectives, worker, (uint32_t)(mixed >> 40) % RKS_COLLECTIVE_BUCKETS,
                    words, WORDS);
    return RKS_OK;
}

rks_status rks_add_part(rks_work *work, unsigned worker, rks_map *counts, const rks_part *part,
                        rks_error *err)
{
    const rks_defs *defs = work->defs;
    uint32_t rank = defs->locations[part->location].rank;
    if (part->communicator >= defs->comm_count) {
        work->tallies[worker].totals.partial_collectives += !is_team_op(part->op);
        return RKS_OK;
    }
    if (is_team_op(part->op) || defs->ranks[rank].location_count == 1)
        return put_numbered(work, worker, counts, part, err);
    /* Any thread of the rank may make the next call on a communicator. */
    uint64_t words[WORDS] = {part->begin, part->location};
    write_part(part, words);
    rks_shuffle_put(work->unnumbered, worker, rank, words, WORDS);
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
        rks_part part = read_part(record->words);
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
    rks_wait_kind kind;
};

#define EACH_PART(part, meeting)                                                                   \
    for (const rks_part *part = (meeting)->parts.items;                                            \
         part < (meeting)->parts.items + (meeting)->parts.count; part++)

static rks_wait_kind kind_of(uint32_t op)
{
    switch (op) {
    case OTF2_COLLECTIVE_OP_BARRIER: return RKS_WAIT_BARRIER;
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return RKS_WAIT_NXN;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV: return RKS_WAIT_LATE_BROADCAST;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV: return RKS_WAIT_EARLY_REDUCE;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN: return RKS_WAIT_EARLY_SCAN;
    case RKS_OP_TEAM_BARRIER: return RKS_WAIT_OMP_BARRIER;
    case RKS_OP_TEAM_BEGIN: return RKS_WAIT_FORK;
    default: return RKS_WAIT_NONE;
    }
}

static void wait_for(struct meeting *m, const rks_part *waiter, const rks_part *causer)
{
    if (!causer || causer == waiter) return;
    const rks_study *study = m->work->study;
    uint64_t begin = RKS_MAX(waiter->begin, study->run_begin);
    uint64_t until = RKS_MIN(causer->begin, waiter->end);
    if (m->kind == RKS_WAIT_OMP_BARRIER)
        begin += waiter->sent;
    else if (m->kind != RKS_WAIT_FORK)
        rks_check_clocks(study, m->tally, waiter->location, waiter->end, causer->begin);
    if (until <= begin) return;
    const uint64_t words[RKS_CANDIDATE_WORDS] = {
        [RKS_CANDIDATE_BEGIN] = begin,
        [RKS_CANDIDATE_KIND] = m->kind,
        [RKS_CANDIDATE_CAUSER] = causer->location,
        [RKS_CANDIDATE_LENGTH] = until - begin,
        [RKS_CANDIDATE_PATH] = waiter->path,
    };
    rks_shuffle_put(m->work->candidates, m->worker, waiter->location, words, RKS_CANDIDATE_WORDS);
}

/* All wait for `causer`, and are in step from then on. */
static void couple(struct meeting *m, const rks_part *causer)
{
    EACH_PART (part, m) {
        wait_for(m, part, causer);
        const uint64_t words[RKS_SHUFFLE_KEY] = {
            [RKS_CONTACT_TIME] = RKS_MIN(causer->begin, part->end),
            [RKS_CONTACT_ROLE] = is_team_op(part->op) ? RKS_CONTACT_TEAM : RKS_CONTACT_MPI,
            [RKS_CONTACT_PEER] = part->communicator,
        };
        rks_shuffle_put(m->work->contacts, m->worker, part->location, words, RKS_SHUFFLE_KEY);
    }
}

static const rks_part *later(const rks_part *best, const rks_part *part)
{
    return !best || part->begin > best->begin ? part : best;
}

static void find_waits(struct meeting *m)
{
    const rks_part *latest = NULL;
    const rks_part *latest_sender = NULL;
    const rks_part *root = NULL;
    uint64_t first_end = UINT64_MAX;
    bool moves_bytes = false;
    EACH_PART (part, m) {
        latest = later(latest, part);
        if (part->sent) latest_sender = later(latest_sender, part);
        if (part->root != RKS_NONE &&
            (is_team_op(part->op) || m->work->defs->locations[part->root].rank ==
                                         m->work->defs->locations[part->location].rank))
            root = part;
        first_end = RKS_MIN(first_end, part->end);
        moves_bytes |= part->sent || part->received;
        if (m->kind == RKS_WAIT_EARLY_SCAN) wait_for(m, part, latest_sender);
    }
    if (!latest) return;

    if (m->kind == RKS_WAIT_BARRIER || m->kind == RKS_WAIT_OMP_BARRIER ||
        (m->kind == RKS_WAIT_NXN && moves_bytes && first_end >= latest->begin)) {
        couple(m, latest);
    } else if (m->kind == RKS_WAIT_NXN || m->kind == RKS_WAIT_LATE_BROADCAST) {
        EACH_PART (part, m)
            if (part->received) wait_for(m, part, m->kind == RKS_WAIT_NXN ? latest_sender : root);
    } else if (m->kind == RKS_WAIT_EARLY_REDUCE && root) {
        wait_for(m, root, latest_sender);
    } else if (m->kind == RKS_WAIT_FORK && root) {
        couple(m, root);
    }
}

static void count_collective(struct meeting *m, bool partial)
{
    const rks_study *study = m->work->study;
    bool counted = false;
    EACH_PART (part, m) {
        if (is_team_op(part->op) || !rks_scope_has(&study->scope, study->defs, part->location) ||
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
    const rks_part *first = m->parts.items;
    const rks_comm *comm = &m->work->defs->comms[first->communicator];
    bool agree = true;
    EACH_PART (part, m)
        agree &= part->op == first->op;
    count_collective(m, !agree || m->parts.count < comm->members.count);
    m->kind = kind_of(first->op);
    if (!agree || comm->is_inter) return;
    if (m->kind < RKS_WAIT_KINDS) m->tally->totals.recorded[m->kind]++;
    if (m->parts.count > 1 && m->kind != RKS_WAIT_NONE) find_waits(m);
}

static rks_status judge_part(void *job, size_t task, unsigned worker, rks_error *err)
{
    rks_work *work = job;
    struct meeting meeting = {.work = work, .worker = worker, .tally = &work->tallies[worker]};
    rks_shuffled *record = rks_shuffle_read(work->collectives, worker, task);
    bool enough_memory = true;
    while (enough_memory && record->bucket != RKS_SHUFFLE_END) {
        uint64_t group = record->words[WORD_GROUP];
        uint64_t number = record->words[WORD_NUMBER];
        enough_memory = rks_array_push(&meeting.parts, read_part(record->words));
        rks_shuffle_next(record);
        if (enough_memory &&
            (record->bucket == RKS_SHUFFLE_END || record->words[WORD_GROUP] != group ||
             record->words[WORD_NUMBER] != number)) {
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
