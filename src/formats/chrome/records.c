#include "formats/chrome/records.h"

enum { TIE_BITS = 12, LENGTH_BITS = 64 - TIE_BITS, CLASS_BITS = 8, MARK_BITS = 3 };
enum { PAIR_ROW = RKS_SHUFFLE_KEY, PAIR_BEGIN, PAIR_BODY };

_Static_assert(sizeof(rks_chrome_operation) <= (RKS_SHUFFLE_WORDS - RKS_SHUFFLE_KEY) * 8,
               "a mark fits in a record");

/* Returns how many words it wrote. */
static size_t write_body(const rks_chrome_span *span, uint64_t *words)
{
    size_t count = 0;
    words[count++] = (uint64_t)(span->end - span->begin);
    words[count++] = span->name;
    words[count++] =
        ((uint64_t)span->present << MARK_BITS | span->mark) << CLASS_BITS | span->class;
    for (uint32_t left = span->present; left; left &= left - 1)
        words[count++] = span->details[__builtin_ctz(left)];
    return count;
}

static void read_body(const uint64_t *words, rks_chrome_span *span)
{
    span->end = span->begin + (int64_t)*words++;
    span->name = (uint32_t)*words++;
    uint64_t traits = *words++;
    span->class = (rks_chrome_class)(traits % (1 << CLASS_BITS));
    span->mark = (rks_chrome_mark)((traits >> CLASS_BITS) % (1 << MARK_BITS));
    span->present = (uint32_t)(traits >> (CLASS_BITS + MARK_BITS));
    for (uint32_t left = span->present; left; left &= left - 1)
        span->details[__builtin_ctz(left)] = *words++;
}

/* Of two spans with the same times, the caller must come first. The PyTorch profiler writes it
 * first within a category. Most other tracers write a span when it ends, and so the caller last. */
static uint64_t break_tie(rks_chrome_sink *sink, rks_chrome_class class)
{
    const uint64_t last = (1 << TIE_BITS) - 1;
    switch (class) {
    case RKS_CLASS_ANNOTATION: return 0;
    case RKS_CLASS_OPERATOR: return 1;
    case RKS_CLASS_PLAIN:
    case RKS_CLASS_IO: return last - 1 - sink->serial++ % (last - 2);
    default: return last;
    }
}

void rks_chrome_put_span(rks_chrome_sink *sink, const rks_chrome_span *span)
{
    const uint64_t longest = ((uint64_t)1 << LENGTH_BITS) - 1;
    uint64_t words[RKS_SHUFFLE_WORDS];
    words[0] = span->row;
    words[1] = rks_chrome_time_key(span->begin);
    words[2] = (longest - RKS_MIN((uint64_t)(span->end - span->begin), longest)) << TIE_BITS |
               break_tie(sink, span->class);
    size_t count = RKS_SHUFFLE_KEY + write_body(span, words + RKS_SHUFFLE_KEY);
    uint32_t bucket =
        sink->file * RKS_CHROME_BUCKETS_PER_FILE + span->row % RKS_CHROME_BUCKETS_PER_FILE;
    rks_shuffle_put(sink->run->spans, sink->worker, bucket, words, count);
}

void rks_chrome_take_span(const rks_shuffled *record, rks_chrome_span *span)
{
    span->row = (uint32_t)record->words[0];
    span->begin = (int64_t)rks_chrome_time_key((int64_t)record->words[1]);
    read_body(record->words + RKS_SHUFFLE_KEY, span);
}

void rks_chrome_put_pair(rks_chrome_sink *sink, rks_chrome_pair pair, uint64_t shared,
                         uint64_t order, const rks_chrome_span *span)
{
    uint64_t words[RKS_SHUFFLE_WORDS];
    words[0] = pair;
    words[1] = shared;
    words[2] = order;
    words[PAIR_ROW] = span->row;
    words[PAIR_BEGIN] = (uint64_t)span->begin;
    size_t count = PAIR_BODY + write_body(span, words + PAIR_BODY);
    rks_shuffle_put(sink->run->pairs, sink->worker, sink->file, words, count);
}

void rks_chrome_take_pair(const rks_shuffled *record, rks_chrome_span *span)
{
    span->row = (uint32_t)record->words[PAIR_ROW];
    span->begin = (int64_t)record->words[PAIR_BEGIN];
    read_body(record->words + PAIR_BODY, span);
}

void rks_chrome_put_mark(rks_chrome_sink *sink, rks_chrome_pair pair, uint64_t shared,
                         uint64_t order, const rks_chrome_operation *mark)
{
    uint64_t words[RKS_SHUFFLE_KEY + sizeof *mark / sizeof(uint64_t)] = {pair, shared, order};
    memcpy(words + RKS_SHUFFLE_KEY, mark, sizeof *mark);
    rks_shuffle_put(sink->run->pairs, sink->worker, sink->file, words, RKS_COUNT(words));
}

void rks_chrome_take_mark(const rks_shuffled *record, rks_chrome_operation *mark)
{
    memcpy(mark, record->words + RKS_SHUFFLE_KEY, sizeof *mark);
}
