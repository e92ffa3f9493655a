/* Matches operations across ranks, and checks the result.
 *
 * The operations of one group, or the messages from one rank to another with one tag, are cut into
 * segments: by NCCL's sequence number if there is one, else by step. Within a segment the k-th of
 * each rank belong together, provided that all ranks have the same operations with the same sizes.
 * Then the clocks are aligned, and nobody may leave a collective before all have entered it. What
 * fails stays unmatched, and gets no records in the trace. */
#include "formats/chrome/meetings.h"

#include <stdlib.h>
#include <xxhash.h>

/* How far a check forgives clocks that drift, in nanoseconds. */
enum { CLOCK_TOLERANCE = 100000 };

typedef struct matcher {
    rks_chrome_run *run;
    RKS_ARRAY(rks_chrome_part) candidates;
    rks_chrome_meetings meetings;
} matcher;

static int by_place_in_segment(const void *left, const void *right, void *run)
{
    const rks_chrome_part *a = left, *b = right;
    const rks_chrome_file *files = ((const rks_chrome_run *)run)->files;
    RKS_RETURN_ORDER(a->channel, b->channel);
    RKS_RETURN_ORDER(a->segment, b->segment);
    RKS_RETURN_ORDER(a->side, b->side);
    RKS_RETURN_ORDER(a->operation->issued + files[a->operation->file].base,
                     b->operation->issued + files[b->operation->file].base);
    RKS_RETURN_ORDER(a->operation->file, b->operation->file);
    return a->operation < b->operation ? -1 : 1;
}

static bool agree(const rks_chrome_operation *a, const rks_chrome_operation *b)
{
    if (a->op == RKS_CHROME_UNKNOWN_OP || (a->op != b->op && !rks_chrome_is_message(a)))
        return false;
    bool sizes_vary = a->op == OTF2_COLLECTIVE_OP_ALLTOALL || a->op == OTF2_COLLECTIVE_OP_GATHER ||
                      a->op == OTF2_COLLECTIVE_OP_SCATTER;
    return sizes_vary || !a->elements || !b->elements || a->elements == b->elements;
}

/* `parts` are those of one segment, by side. */
static bool pair_segment(matcher *m, const rks_chrome_part *parts, size_t count)
{
    const rks_chrome_operation *first = parts->operation;
    size_t sides = rks_chrome_is_message(first) ? 2 : m->run->groups.items[first->group].present;
    if (!sides || count % sides) return true;
    size_t each = count / sides;
    /* If several ranks send to a receive from any source, their order is not known. */
    for (size_t at = 0; at < count; at++)
        if ((at && (parts[at].side != parts[at - 1].side) != (at % each == 0)) ||
            parts[at].rank != parts[at - at % each].rank ||
            !agree(parts[at % each].operation, parts[at].operation))
            return true;

    rks_chrome_meetings *meetings = &m->meetings;
    if (!rks_array_reserve(&meetings->parts, count) || !rks_array_reserve(&meetings->all, each))
        return false;
    for (size_t k = 0; k < each; k++) {
        meetings->all.items[meetings->all.count++] =
            (rks_chrome_meeting){meetings->parts.count, (uint32_t)sides};
        for (size_t side = 0; side < sides; side++)
            meetings->parts.items[meetings->parts.count++] = parts[side * each + k];
    }
    return true;
}

/* Replaces the meetings with those that the candidates make. */
static bool pair_candidates(matcher *m)
{
    rks_chrome_part *parts = m->candidates.items;
    size_t count = m->candidates.count;
    m->candidates.count = m->meetings.parts.count = m->meetings.all.count = 0;
    if (count) qsort_r(parts, count, sizeof *parts, by_place_in_segment, m->run);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && parts[end].channel == parts[first].channel &&
               parts[end].segment == parts[first].segment)
            end++;
        if (!pair_segment(m, parts + first, end - first)) return false;
    }
    return true;
}

static int64_t arrival_of(const matcher *m, const rks_chrome_part *part)
{
    return rks_chrome_common_time(&m->meetings, part, rks_chrome_arrival(part->operation));
}

static int64_t end_of(const matcher *m, const rks_chrome_part *part)
{
    return rks_chrome_common_time(&m->meetings, part, part->operation->end);
}

static bool is_in_order(const matcher *m, const rks_chrome_meeting *meeting)
{
    const rks_chrome_part *parts = m->meetings.parts.items + meeting->first;
    uint8_t op = parts->operation->op;
    if (op == RKS_CHROME_SEND)
        return end_of(m, &parts[1]) + CLOCK_TOLERANCE >= arrival_of(m, &parts[0]);
    /* A rank that gets no data in an all-to-all may leave early. */
    if (!rks_chrome_couples(op) || op == OTF2_COLLECTIVE_OP_ALLTOALL) return true;
    int64_t last_arrival = INT64_MIN, first_end = INT64_MAX;
    for (uint32_t at = 0; at < meeting->count; at++) {
        last_arrival = RKS_MAX(last_arrival, arrival_of(m, &parts[at]));
        first_end = RKS_MIN(first_end, end_of(m, &parts[at]));
    }
    return first_end + CLOCK_TOLERANCE >= last_arrival;
}

/* Where no rank names the root: that of a broadcast was there before anybody left, and that of a
 * reduction leaves last. */
static const rks_chrome_part *guess_root(const matcher *m, const rks_chrome_part *parts,
                                         uint32_t count, bool root_sends)
{
    const rks_chrome_part *root = parts;
    for (const rks_chrome_part *part = parts; part < parts + count; part++)
        if ((end_of(m, part) < end_of(m, root)) == root_sends) root = part;
    int64_t first_end = end_of(m, root);
    for (const rks_chrome_part *part = parts; root_sends && part < parts + count; part++)
        if (arrival_of(m, part) <= first_end && arrival_of(m, part) > arrival_of(m, root))
            root = part;
    return root;
}

static uint32_t find_root(const matcher *m, const rks_chrome_part *parts, uint32_t count)
{
    const rks_chrome_operation *first = parts->operation;
    if (rks_chrome_couples(first->op) || first->peer != RKS_NONE) return first->peer;
    const rks_chrome_group *group = &m->run->groups.items[first->group];
    bool sends = first->op == OTF2_COLLECTIVE_OP_BCAST || first->op == OTF2_COLLECTIVE_OP_SCATTER;
    uint32_t rank = guess_root(m, parts, count, sends)->rank;
    for (uint32_t at = 0; count > 1 && at < group->size; at++)
        if (group->members[at] == rank) return at;
    return RKS_NONE;
}

static void accept(matcher *m, const rks_chrome_meeting *meeting)
{
    const rks_chrome_part *parts = m->meetings.parts.items + meeting->first;
    bool is_message = rks_chrome_is_message(parts->operation);
    uint32_t root = is_message ? RKS_NONE : find_root(m, parts, meeting->count);
    int64_t last_arrival = INT64_MIN;
    for (uint32_t at = 0; at < meeting->count; at++)
        last_arrival = RKS_MAX(last_arrival, arrival_of(m, &parts[at]));
    for (uint32_t at = 0; at < meeting->count; at++) {
        rks_chrome_operation *operation = parts[at].operation;
        int64_t own = last_arrival - rks_chrome_common_time(&m->meetings, &parts[at], 0);
        operation->is_matched = true;
        operation->all_arrived = own <= operation->end ? own : rks_chrome_arrival(operation);
        operation->peer = is_message ? parts[1 - at].rank : root;
        m->run->matching.in_assumed_groups +=
            !is_message && meeting->count > 1 && m->run->groups.items[operation->group].is_assumed;
    }
}

/* If more than a quarter of a channel fails, the rest has passed by chance. */
static void accept_sound_meetings(matcher *m)
{
    const rks_chrome_meeting *all = m->meetings.all.items;
    const rks_chrome_part *parts = m->meetings.parts.items;
    for (size_t first = 0, end = 0; first < m->meetings.all.count; first = end) {
        size_t failed = 0;
        for (; end < m->meetings.all.count &&
               parts[all[end].first].channel == parts[all[first].first].channel;
             end++)
            failed += !is_in_order(m, &all[end]);
        for (size_t at = first; at < end && 4 * failed <= end - first; at++)
            if (is_in_order(m, &all[at])) accept(m, &all[at]);
    }
}

static bool is_assumed(const matcher *m, const rks_chrome_operation *operation)
{
    return operation->group != RKS_NONE && m->run->groups.items[operation->group].is_assumed;
}

/* If most operations contradict the assumption of their groups, it is no ground for the rest. */
static void test_assumed_groups(matcher *m)
{
    rks_chrome_run *run = m->run;
    uint64_t assumed = 0;
    for (rks_chrome_file *file = run->files; file < run->files + run->file_count; file++)
        for (size_t at = 0; at < file->operations.count; at++)
            assumed += is_assumed(m, &file->operations.items[at]);
    if (run->present_ranks < 2 || 2 * run->matching.in_assumed_groups >= assumed) return;
    run->matching.in_assumed_groups = 0;
    for (size_t at = 0; at < m->meetings.parts.count; at++)
        if (is_assumed(m, m->meetings.parts.items[at].operation))
            m->meetings.parts.items[at].operation->is_matched = false;
}

static bool list_collectives(matcher *m)
{
    for (rks_chrome_file *file = m->run->files; file < m->run->files + m->run->file_count; file++) {
        for (size_t at = 0; at < file->operations.count; at++) {
            rks_chrome_operation *each = &file->operations.items[at];
            bool is_numbered = each->sequence != RKS_NONE;
            each->all_arrived = rks_chrome_arrival(each);
            if (each->group == RKS_NONE || rks_chrome_is_message(each) ||
                (each->issuing_row == RKS_NONE && !is_numbered))
                continue;
            uint32_t rank = file->rows.items[each->row].rank;
            rks_chrome_part part = {each, (uint64_t)each->group << 1 | is_numbered,
                                    is_numbered ? each->sequence : each->step, rank, rank};
            if (!rks_array_push(&m->candidates, part)) return false;
        }
    }
    return true;
}

/* Gloo counts peers within a group that it does not name. `attempt` picks one of the rank's. */
static uint32_t global_peer(const rks_chrome_run *run, const rks_chrome_file *file,
                            const rks_chrome_operation *message, size_t attempt)
{
    if (message->peer == RKS_NONE) return run->world_size == 2 ? file->rank == 0 : RKS_NONE;
    if (message->mark != RKS_MARK_GLOO || attempt >= file->groups.count) return message->peer;
    const rks_chrome_listed_group *group = &file->groups.items[attempt];
    if (!group->size) return message->peer;
    return message->peer < group->size ? group->members[message->peer] : RKS_NONE;
}

static bool is_from_any_source(const rks_chrome_operation *message)
{
    return message->op == RKS_CHROME_RECEIVE && message->peer == RKS_NONE &&
           message->tag != RKS_NONE;
}

/* With `any_source`, the receives that name no sender meet the sends that are left. */
static bool list_messages(matcher *m, size_t attempt, bool by_step, bool any_source)
{
    for (rks_chrome_file *file = m->run->files; file < m->run->files + m->run->file_count; file++) {
        for (size_t at = 0; at < file->operations.count; at++) {
            rks_chrome_operation *each = &file->operations.items[at];
            if (!rks_chrome_is_message(each) || each->is_matched || each->issuing_row == RKS_NONE)
                continue;
            uint32_t rank = file->rows.items[each->row].rank;
            uint32_t peer = global_peer(m->run, file, each, attempt);
            bool receives = each->op == RKS_CHROME_RECEIVE;
            uint32_t sender = any_source ? RKS_NONE : receives ? peer : rank;
            const uint32_t ends[] = {sender, receives ? rank : peer, each->tag, each->group,
                                     each->mark};
            rks_chrome_part part = {each, XXH3_64bits(ends, sizeof ends), by_step ? each->step : 0,
                                    rank, receives};
            bool takes_part = any_source && receives ? is_from_any_source(each) : peer != RKS_NONE;
            if (takes_part && !rks_array_push(&m->candidates, part)) return false;
        }
    }
    return true;
}

static bool match_messages(matcher *m)
{
    enum { MOST_ATTEMPTS = 16 };
    size_t attempts = 1;
    for (size_t at = 0; at < m->run->file_count; at++)
        attempts = RKS_MAX(attempts, RKS_MIN(m->run->files[at].groups.count, MOST_ATTEMPTS));
    for (size_t round = 0; round < 4 * attempts; round++) {
        bool any_source = round >= 2 * attempts;
        if (!list_messages(m, round / 2 % attempts, round % 2, any_source) || !pair_candidates(m))
            return false;
        accept_sound_meetings(m);
    }
    return true;
}

static void finish(matcher *m)
{
    rks_chrome_run *run = m->run;
    bool keeps_clocks = rks_setting(run->ctx, "raw-clocks");
    for (uint32_t rank = 0; !keeps_clocks && rank < run->rank_count; rank++) {
        uint64_t size = (uint64_t)llabs(m->meetings.shifts[rank]);
        run->matching.shifted_ranks += size > 0;
        run->matching.largest_shift = RKS_MAX(run->matching.largest_shift, size);
    }
    for (rks_chrome_file *file = run->files; file < run->files + run->file_count; file++) {
        if (!keeps_clocks && file->rows.count) file->base += m->meetings.shifts[file->rank];
        run->matching.operations += file->operations.count;
        for (size_t at = 0; at < file->operations.count; at++)
            run->matching.unmatched += !file->operations.items[at].is_matched;
    }
}

static rks_status match_all(matcher *m, rks_error *err)
{
    if (!m->meetings.shifts || !list_collectives(m) || !pair_candidates(m))
        return rks_fail_memory(err);
    /* The processes of one file share its clock. */
    if (m->run->file_count > 1) RKS_TRY(rks_chrome_estimate_shifts(&m->meetings, err));
    accept_sound_meetings(m);
    test_assumed_groups(m);
    if (!match_messages(m)) return rks_fail_memory(err);
    finish(m);
    return RKS_OK;
}

rks_status rks_chrome_match(rks_chrome_run *run, rks_error *err)
{
    matcher m = {run, .meetings = {run, .shifts = calloc(run->rank_count, sizeof(int64_t))}};
    rks_status status = match_all(&m, err);
    free(m.candidates.items);
    free(m.meetings.parts.items);
    free(m.meetings.all.items);
    free(m.meetings.shifts);
    return status;
}
