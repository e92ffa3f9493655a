#include "trace/match_runs.h"

typedef struct rks_lane lane;

struct key {
    uint32_t bucket;
    uint64_t channel;
    uint64_t threads;
};

static inline struct key key_of(const rks_defs *defs, const rks_end *end)
{
    const rks_message_end *seen = &end->seen;
    const rks_location *own = &defs->locations[seen->location];
    uint32_t finish = seen->finish_location == RKS_NONE ? seen->location : seen->finish_location;
    struct key key = {
        own->rank, RKS_CHANNEL_NOWHERE,
        own->thread | (uint64_t)defs->locations[seen->start_location].thread << RKS_THREAD_BITS |
            (uint64_t)defs->locations[finish].thread << 2 * RKS_THREAD_BITS};
    uint64_t communicator = end->message.communicator;
    uint32_t peer = rks_comm_peer(defs, communicator, seen->location, end->message.receiver);
    if (peer == RKS_NONE) return key;
    uint32_t other = defs->locations[peer].rank;
    if (end->is_send) key.bucket = other;
    key.channel = RKS_CHANNEL_FIRST + (communicator << 32 | (end->is_send ? own->rank : other));
    return key;
}

static inline void begin_run(const rks_run_writer *writer, lane *run, struct key key,
                             const rks_end *end)
{
    run->bucket = key.bucket;
    run->count = RKS_RUN_HEAD;
    run->is_send = end->is_send;
    run->time = writer->defs->origin;
    run->words[RKS_RUN_CHANNEL] = key.channel;
    run->words[RKS_RUN_TAG] = end->message.msgTag;
    run->words[RKS_RUN_ORDER] = end->order;
    run->words[RKS_RUN_THREADS] = key.threads;
}

static inline void extend_run(lane *run, const rks_end *end, size_t width)
{
    const rks_message_end *seen = &end->seen;
    uint64_t *words = run->words + run->count;
    words[RKS_END_TIME] = rks_fold_difference(seen->time, run->time);
    words[RKS_END_BYTES] = end->message.msgLength;
    run->time = seen->time;
    run->count = (uint8_t)(run->count + width);
    if (width == RKS_END_START_ENTER) return;
    words[RKS_END_START_ENTER] = rks_fold_difference(seen->start_enter, seen->time);
    if (seen->finish_location == RKS_NONE) {
        words[RKS_END_FINISH_LABEL] = words[RKS_END_FINISH_ENTER] = words[RKS_END_FINISH_LEAVE] = 0;
        return;
    }
    words[RKS_END_FINISH_LABEL] = (uint64_t)seen->finish.label + 1;
    words[RKS_END_FINISH_ENTER] = rks_fold_difference(seen->finish.enter, seen->time);
    words[RKS_END_FINISH_LEAVE] = rks_fold_difference(seen->finish.leave, seen->time);
    if (!end->is_send)
        words[RKS_END_EARLIER_LEAVE] = rks_fold_difference(end->earlier_leave, seen->time);
}

static void send_run(const rks_run_writer *writer, const lane *run)
{
    rks_shuffle_put(run->is_send ? writer->sends : writer->receives, writer->worker, run->bucket,
                    run->words, run->count);
}

/* All ends of one key pass through one lane, so their runs never overlap. */
void rks_runs_add(rks_run_writer *writer, const rks_end *end)
{
    struct key key = key_of(writer->defs, end);
    uint64_t tag = end->message.msgTag;
    uint64_t mixed = (key.channel + key.bucket) * 2 + end->is_send + (tag << 22);
    size_t index = mixed * 0x9E3779B97F4A7C15U >> (64 - RKS_LANE_BITS);
    size_t width = rks_end_width(writer->omits_calls, end->is_send);
    lane *run = &writer->lanes[index];
    if (!run->count || run->count + width > RKS_SHUFFLE_WORDS || run->bucket != key.bucket ||
        run->is_send != end->is_send || run->words[RKS_RUN_CHANNEL] != key.channel ||
        run->words[RKS_RUN_TAG] != tag || run->words[RKS_RUN_THREADS] != key.threads ||
        run->words[RKS_RUN_ORDER] < writer->cut) {
        if (run->count) send_run(writer, run);
        writer->busy[index / 64] |= UINT64_C(1) << index % 64;
        begin_run(writer, run, key, end);
    }
    extend_run(run, end, width);
}

void rks_runs_add_late(rks_run_writer *writer, const rks_end *end)
{
    lane run;
    begin_run(writer, &run, key_of(writer->defs, end), end);
    extend_run(&run, end, rks_end_width(writer->omits_calls, end->is_send));
    send_run(writer, &run);
}

void rks_runs_finish_rank(rks_run_writer *writer, uint32_t rank, bool is_blind)
{
    for (size_t word = 0; word < RKS_COUNT(writer->busy); word++) {
        for (uint64_t *busy = &writer->busy[word]; *busy; *busy &= *busy - 1) {
            lane *run = &writer->lanes[64 * word + (size_t)__builtin_ctzll(*busy)];
            send_run(writer, run);
            run->count = 0;
        }
    }
    writer->cut = 0;
    const uint64_t mark[RKS_RUN_HEAD] = {[RKS_RUN_CHANNEL] = RKS_CHANNEL_BLIND};
    if (is_blind) rks_shuffle_put(writer->receives, writer->worker, rank, mark, RKS_RUN_HEAD);
}
