/* The k-th send of a key pairs with its k-th receive, unless the rank has bare receives, which left
 * no record of their key. A key with more sends than receives lost the difference to those. So
 * while it has such a surplus, a send is passed over if a bare receive ended between it and the
 * receive that is next.
 *
 *     sends      a        b        c           `a` went to the bare receive,
 *     receives     bare     recv     recv      so the two others pair with `b` and `c`
 */
#include "trace/match_join.h"
#include <stdlib.h>

/* The ends of one side of a part. */
typedef struct run_reader {
    rks_shuffled *run;
    size_t width;
    size_t next; /* the word where the next end begins */
    uint64_t origin;
    uint64_t time;
} run_reader;

static inline run_reader start_run(rks_shuffled *first, size_t width, uint64_t origin)
{
    return (run_reader){first, width, RKS_RUN_HEAD, origin, origin};
}

static inline bool has_more(const run_reader *reader)
{
    return reader->next < reader->run->count;
}

static inline void next_run(run_reader *reader)
{
    rks_shuffle_next(reader->run);
    *reader = start_run(reader->run, reader->width, reader->origin);
}

/* Sets the locations that all ends of the run share, in an `end` that has its rank. Returns where
 * they are completed. */
static inline uint32_t locate(const run_reader *reader, const rks_defs *defs, rks_message_end *end)
{
    const uint64_t mask = (1U << RKS_THREAD_BITS) - 1;
    const uint32_t *locations = defs->ranks[end->rank].locations;
    uint64_t threads = reader->run->words[RKS_RUN_THREADS];
    end->location = locations[threads & mask];
    end->start_location = locations[threads >> RKS_THREAD_BITS & mask];
    return locations[threads >> 2 * RKS_THREAD_BITS];
}

/* Sets the rest of the next end, and returns its words. */
static inline const uint64_t *take_end(run_reader *reader, uint32_t finish_location,
                                       rks_message_end *end)
{
    const uint64_t *words = reader->run->words + reader->next;
    uint64_t time = rks_unfold_difference(words[RKS_END_TIME], reader->time);
    reader->next += reader->width;
    end->time = reader->time = time;
    if (reader->width == RKS_END_START_ENTER) return words;
    end->start_enter = rks_unfold_difference(words[RKS_END_START_ENTER], time);
    end->finish_location = RKS_NONE;
    end->finish = (rks_message_call){0};
    if (!words[RKS_END_FINISH_LABEL]) return words;
    end->finish_location = finish_location;
    end->finish.enter = rks_unfold_difference(words[RKS_END_FINISH_ENTER], time);
    end->finish.leave = rks_unfold_difference(words[RKS_END_FINISH_LEAVE], time);
    end->finish.label = (uint32_t)(words[RKS_END_FINISH_LABEL] - 1);
    return words;
}

static const rks_message_end missing = {.location = RKS_NONE,
                                        .rank = RKS_NONE,
                                        .start_location = RKS_NONE,
                                        .finish_location = RKS_NONE};

/* Sets the ranks, communicator and tag from a run, which holds sends or receives. */
static inline void read_key(const rks_shuffled *run, bool is_send, rks_message *message)
{
    uint64_t channel = run->words[RKS_RUN_CHANNEL] - RKS_CHANNEL_FIRST;
    message->send.rank = (uint32_t)channel;
    message->receive.rank = run->bucket;
    message->communicator = (uint32_t)(channel >> 32);
    message->tag = (uint32_t)run->words[RKS_RUN_TAG];
    if (run->words[RKS_RUN_CHANNEL] != RKS_CHANNEL_NOWHERE) return;
    message->communicator = RKS_NONE;
    message->send.rank = is_send ? run->bucket : RKS_NONE;
    message->receive.rank = is_send ? RKS_NONE : run->bucket;
}

/* Negative if the send's key comes first, 0 if the two belong together. */
static int compare_keys(const rks_shuffled *send, const rks_shuffled *receive)
{
    if (send->bucket != receive->bucket) return send->bucket < receive->bucket ? -1 : 1;
    for (int word = RKS_RUN_CHANNEL; word <= RKS_RUN_TAG; word++)
        if (send->words[word] != receive->words[word])
            return send->words[word] < receive->words[word] ? -1 : 1;
    return send->words[RKS_RUN_CHANNEL] == RKS_CHANNEL_NOWHERE;
}

static rks_status hand_out(const rks_join *join, const rks_message *message, rks_error *err)
{
    return join->take(join->user, join->source->worker, join->part, message, err);
}

static rks_status hand_out_unmatched(const rks_join *join, run_reader *ends, bool is_send,
                                     rks_error *err)
{
    rks_message message = {missing, missing};
    read_key(ends->run, is_send, &message);
    rks_message_end *end = is_send ? &message.send : &message.receive;
    uint32_t finish = locate(ends, join->source->defs, end);
    while (has_more(ends)) {
        message.bytes = take_end(ends, finish, end)[RKS_END_BYTES];
        ++*(is_send ? &join->totals->unmatched_sends : &join->totals->unmatched_receives);
        RKS_TRY(hand_out(join, &message, err));
    }
    return RKS_OK;
}

/* Goes on until one of the two runs ends. `pair` holds the pair before. */
static rks_status hand_out_pairs(const rks_join *join, run_reader *sends, run_reader *receives,
                                 rks_message *pair, rks_error *err)
{
    const uint32_t key[] = {pair->send.rank, pair->receive.rank, pair->communicator, pair->tag};
    const uint32_t starts[] = {pair->send.start_location, pair->receive.start_location};
    read_key(sends->run, true, pair);
    uint32_t send_finish = locate(sends, join->source->defs, &pair->send);
    uint32_t receive_finish = locate(receives, join->source->defs, &pair->receive);
    join->totals->ordered_by_time +=
        (starts[0] != pair->send.start_location || starts[1] != pair->receive.start_location) &&
        key[0] == pair->send.rank && key[1] == pair->receive.rank && key[2] == pair->communicator &&
        key[3] == pair->tag;

    while (has_more(sends) && has_more(receives)) {
        pair->bytes = take_end(sends, send_finish, &pair->send)[RKS_END_BYTES];
        const uint64_t *received = take_end(receives, receive_finish, &pair->receive);
        pair->overtaken = receives->width == RKS_END_WORDS &&
                          pair->send.time < rks_unfold_difference(received[RKS_END_EARLIER_LEAVE],
                                                                  pair->receive.time);
        join->totals->matched++;
        RKS_TRY(hand_out(join, pair, err));
    }
    return RKS_OK;
}

/* The state of a part that may have bare receives. */
typedef struct bare_join {
    RKS_ARRAY(int64_t) surpluses; /* per key that has both sends and receives, in order */
    size_t keys;                  /* how many of them were begun */
    rks_shuffled key;             /* a run of the latest */
    RKS_ARRAY(uint64_t) times;    /* of the bare receives of `rank`, ascending */
    uint32_t rank;
    size_t unused; /* the first of them that took no message of this key */
} bare_join;

static rks_status add_bare_receive(bare_join *bare, const rks_shuffled *mark, rks_error *err)
{
    if (bare->rank != mark->bucket) bare->times.count = 0;
    bare->rank = mark->bucket;
    return rks_array_push(&bare->times, mark->words[RKS_RUN_TAG]) ? RKS_OK : rks_fail_memory(err);
}

/* Whether a bare receive that the key has not used yet ended from `sent` on and before `next`. */
static bool use_bare_receive(bare_join *bare, uint64_t sent, uint64_t next)
{
    size_t low = 0;
    for (size_t high = bare->times.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (bare->times.items[middle] < sent)
            low = middle + 1;
        else
            high = middle;
    }
    low = RKS_MAX(low, bare->unused);
    if (low == bare->times.count || bare->times.items[low] > next) return false;
    bare->unused = low + 1;
    return true;
}

/* A reader that ends after the next end of `reader`. `run` holds its words. */
static run_reader only_next(const run_reader *reader, rks_shuffled *run)
{
    run_reader one = *reader;
    *run = *reader->run;
    run->count = (uint32_t)(reader->next + reader->width);
    one.run = run;
    return one;
}

static void pass_end(run_reader *reader, const run_reader *one)
{
    reader->next = one->next;
    reader->time = one->time;
}

/* Hands out the next send, alone or with the next receive. */
static rks_status hand_out_among_bare(const rks_join *join, bare_join *bare, run_reader *sends,
                                      run_reader *receives, rks_message *pair, rks_error *err)
{
    if (bare->keys == 0 || compare_keys(&bare->key, receives->run) != 0) {
        bare->key = *sends->run;
        bare->keys++;
        bare->unused = 0;
    }
    int64_t *surplus = &bare->surpluses.items[bare->keys - 1];
    if (*surplus <= 0 || bare->rank != receives->run->bucket)
        return hand_out_pairs(join, sends, receives, pair, err);
    const uint64_t *send = sends->run->words + sends->next;
    const uint64_t *receive = receives->run->words + receives->next;
    bool is_taken = use_bare_receive(bare, rks_unfold_difference(send[RKS_END_TIME], sends->time),
                                     rks_unfold_difference(receive[RKS_END_TIME], receives->time));
    rks_shuffled run;
    run_reader one = only_next(sends, &run);
    *surplus -= is_taken;
    RKS_TRY(is_taken ? hand_out_unmatched(join, &one, true, err)
                     : hand_out_pairs(join, &one, receives, pair, err));
    pass_end(sends, &one);
    return RKS_OK;
}

static run_reader read_side(const rks_join *join, bool is_send)
{
    const rks_run_writer *source = join->source;
    rks_shuffle *shuffle = is_send ? source->sends : source->receives;
    return start_run(rks_shuffle_read(shuffle, source->worker, join->part),
                     rks_end_width(source->omits_calls, is_send), source->defs->origin);
}

/* Steps over the runs that have the key of `key`, and counts their ends. */
static int64_t count_ends(run_reader *reader, const rks_shuffled *key)
{
    size_t count = 0;
    for (; compare_keys(key, reader->run) == 0; next_run(reader))
        count += (reader->run->count - RKS_RUN_HEAD) / reader->width;
    return (int64_t)count;
}

static rks_status count_surpluses(const rks_join *join, bare_join *bare, rks_error *err)
{
    run_reader sends = read_side(join, true);
    run_reader receives = read_side(join, false);
    uint32_t blind_rank = RKS_NONE;
    while (sends.run->bucket != RKS_SHUFFLE_END && receives.run->bucket != RKS_SHUFFLE_END) {
        if (receives.run->words[RKS_RUN_CHANNEL] == RKS_CHANNEL_BLIND)
            blind_rank = receives.run->bucket;
        int order = receives.run->bucket == blind_rank ? 1 : compare_keys(sends.run, receives.run);
        if (order != 0) {
            next_run(order < 0 ? &sends : &receives);
            continue;
        }
        const rks_shuffled key = *sends.run;
        int64_t surplus = count_ends(&sends, &key) - count_ends(&receives, &key);
        if (!rks_array_push(&bare->surpluses, surplus)) return rks_fail_memory(err);
    }
    RKS_TRY(rks_shuffle_check(sends.run, err));
    return rks_shuffle_check(receives.run, err);
}

static rks_status join_sides(const rks_join *join, bare_join *bare, rks_error *err)
{
    run_reader sends = read_side(join, true);
    run_reader receives = read_side(join, false);
    rks_message pair = {missing, missing};
    uint32_t blind_rank = RKS_NONE;

    while (sends.run->bucket != RKS_SHUFFLE_END || receives.run->bucket != RKS_SHUFFLE_END) {
        int order = compare_keys(sends.run, receives.run);
        if (order == 0 && receives.run->bucket == blind_rank) order = -1;
        if (order == 0 && join->has_bare_receives)
            RKS_TRY(hand_out_among_bare(join, bare, &sends, &receives, &pair, err));
        else if (order == 0)
            RKS_TRY(hand_out_pairs(join, &sends, &receives, &pair, err));
        else if (order > 0 && receives.run->words[RKS_RUN_CHANNEL] == RKS_CHANNEL_BARE)
            RKS_TRY(add_bare_receive(bare, receives.run, err));
        else if (order > 0 && receives.run->words[RKS_RUN_CHANNEL] == RKS_CHANNEL_BLIND)
            blind_rank = receives.run->bucket;
        else
            RKS_TRY(hand_out_unmatched(join, order < 0 ? &sends : &receives, order < 0, err));
        if (order <= 0 && !has_more(&sends)) next_run(&sends);
        if (order >= 0 && !has_more(&receives)) next_run(&receives);
    }
    RKS_TRY(rks_shuffle_check(sends.run, err));
    return rks_shuffle_check(receives.run, err);
}

rks_status rks_join_part(const rks_join *join, rks_error *err)
{
    bare_join bare = {.rank = RKS_NONE};
    rks_status st = join->has_bare_receives ? count_surpluses(join, &bare, err) : RKS_OK;
    if (st == RKS_OK) st = join_sides(join, &bare, err);
    free(bare.surpluses.items);
    free(bare.times.items);
    return st;
}
