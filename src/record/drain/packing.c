/* Events as three sections: their fields, the low bytes of their times, and the rest of those.
 *
 * An event's shape is its path, function, kind and flags. Each event names its shape by the order
 * in which the block first used it, and gives only the fields that differ from the last event of
 * that shape, as differences. In a loop those repeat, even for counters, and DEFLATE removes them.
 *
 * Times are noise to a compressor, so they are kept apart from the fields, and only to 16 ns. Each
 * is a difference from the time before it: seven bits and a flag in the second section, and if the
 * flag is set, the other bits in the third. */
#include "base/varint.h"
#include "record/drain/blocks.h"
#include <stdlib.h>
#include <string.h>

enum { FIELDS, LOW_TIMES, HIGH_TIMES, SECTIONS };
enum { VALUES = 6, HAS_START = 1 << VALUES, HAS_END = 2 << VALUES };
enum { MOST_FIELD_BYTES = (VALUES + 5) * RKS_VARINT_MAX, PLACES = 2 * RKS_BLOCK_EVENTS };

typedef struct shape {
    uint64_t key;
    uint64_t values[VALUES];
} shape;

struct rks_shapes {
    size_t count;
    uint16_t by_hash[PLACES]; /* an index plus 1 */
    shape all[RKS_BLOCK_EVENTS];
};

typedef struct times_out {
    uint8_t *low;
    uint8_t *high;
    uint64_t last;
} times_out;

typedef struct times_in {
    const uint8_t *low;
    const uint8_t *high;
    uint64_t last;
} times_in;

static struct rks_shapes *empty_shapes(rks_codec *codec)
{
    if (!codec->shapes) codec->shapes = malloc(sizeof *codec->shapes);
    if (codec->shapes) codec->shapes->count = 0;
    return codec->shapes;
}

static uint64_t key_of(const rks_raw_event *event)
{
    return (uint64_t)event->path << 32 | (uint32_t)event->function << 16 |
           (uint32_t)event->kind << 8 | event->flags;
}

static shape *put_shape(struct rks_shapes *shapes, uint64_t key, uint8_t **at)
{
    for (uint64_t hash = key * 0x9E3779B97F4A7C15U >> 40;; hash++) {
        uint16_t *place = &shapes->by_hash[hash % PLACES];
        if (*place && shapes->all[*place - 1].key != key) continue;
        *at = rks_varint_put_small(*at, *place);
        if (!*place) {
            *at = rks_varint_put(rks_varint_put(*at, key >> 32), (uint32_t)key);
            shapes->all[shapes->count++] = (shape){key};
            *place = (uint16_t)shapes->count;
        }
        return &shapes->all[*place - 1];
    }
}

/* Times do not fall within a stream, so one that does is stored as the one before it. */
static inline void put_time(times_out *out, uint64_t time)
{
    time >>= RKS_TIME_UNIT_BITS;
    uint64_t step = time > out->last ? time - out->last : 0;
    out->last += step;
    *out->low++ = (uint8_t)((step & 127) | (step > 127 ? 128 : 0));
    if (step > 127) out->high = rks_varint_put_small(out->high, step >> 7);
}

static inline uint64_t take_time(times_in *in)
{
    uint64_t step = *in->low++;
    if (step > 127) step = (step & 127) | rks_varint_take(&in->high) << 7;
    in->last += step;
    return in->last << RKS_TIME_UNIT_BITS;
}

bool rks_events_pack(rks_codec *codec, const rks_raw_event *events, size_t count, rks_bytes *out)
{
    struct rks_shapes *shapes = empty_shapes(codec);
    rks_bytes *columns = codec->columns;
    for (int i = 0; i < SECTIONS; i++)
        columns[i].count = 0;
    if (!shapes || !rks_array_reserve(&columns[FIELDS], count * MOST_FIELD_BYTES) ||
        !rks_array_reserve(&columns[LOW_TIMES], count * 2) ||
        !rks_array_reserve(&columns[HIGH_TIMES], count * 2 * RKS_VARINT_MAX))
        return false;
    memset(shapes->by_hash, 0, sizeof shapes->by_hash);
    uint8_t *at = columns[FIELDS].items;
    times_out times = {columns[LOW_TIMES].items, columns[HIGH_TIMES].items};
    for (const rks_raw_event *event = events; event < events + count; event++) {
        const uint64_t values[VALUES] = {event->bytes,         event->received,
                                         event->object,        (uint64_t)event->peer,
                                         (uint64_t)event->tag, event->request};
        shape *last = put_shape(shapes, key_of(event), &at);
        uint8_t *changes = at++;
        unsigned mask = 0;
        for (int i = 0; i < VALUES; i++) {
            if (values[i] == last->values[i]) continue;
            mask |= 1U << i;
            at = rks_varint_put_small(at, rks_zigzag(values[i] - last->values[i]));
            last->values[i] = values[i];
        }
        if (event->flags & RKS_RAW_TOTAL) {
            at = rks_varint_put(rks_varint_put(at, event->total_count), event->total_ns);
        } else if (!(event->flags & RKS_RAW_DETAIL)) {
            mask |= event->end ? HAS_START | HAS_END : HAS_START;
            put_time(&times, event->start);
            if (event->end) put_time(&times, event->end);
        }
        *changes = (uint8_t)mask;
    }
    const uint8_t *ends[SECTIONS] = {at, times.low, times.high};
    for (int i = 0; i < SECTIONS; i++) {
        columns[i].count = (size_t)(ends[i] - columns[i].items);
        if (!rks_section_pack(codec, &columns[i], out)) return false;
    }
    return true;
}

static shape *take_shape(struct rks_shapes *shapes, const uint8_t **at)
{
    uint64_t number = rks_varint_take_small(at);
    if (number) return number <= shapes->count ? &shapes->all[number - 1] : NULL;
    uint64_t path = rks_varint_take(at);
    shapes->all[shapes->count] = (shape){path << 32 | (uint32_t)rks_varint_take(at)};
    return &shapes->all[shapes->count++];
}

rks_status rks_events_unpack(rks_codec *codec, const uint8_t *at, const uint8_t *end,
                             rks_raw_event *events, size_t count)
{
    struct rks_shapes *shapes = empty_shapes(codec);
    const uint8_t *ends[SECTIONS];
    if (!shapes) return RKS_ERR_MEMORY;
    for (int i = 0; i < SECTIONS; i++) {
        RKS_TRY(rks_section_unpack(codec, &at, end, &codec->columns[i]));
        ends[i] = codec->columns[i].items + codec->columns[i].count;
    }
    at = codec->columns[FIELDS].items;
    times_in times = {codec->columns[LOW_TIMES].items, codec->columns[HIGH_TIMES].items};
    for (rks_raw_event *event = events; event < events + count; event++) {
        shape *last = take_shape(shapes, &at);
        if (!last) return RKS_ERR_FORMAT;
        unsigned mask = *at++;
        for (unsigned left = mask % HAS_START; left; left &= left - 1)
            last->values[__builtin_ctz(left)] += rks_unzigzag(rks_varint_take_small(&at));
        *event = (rks_raw_event){.bytes = last->values[0],
                                 .received = last->values[1],
                                 .path = (uint32_t)(last->key >> 32),
                                 .object = (uint32_t)last->values[2],
                                 .peer = (int32_t)last->values[3],
                                 .tag = (int32_t)last->values[4],
                                 .request = (uint32_t)last->values[5],
                                 .function = (uint16_t)(last->key >> 16),
                                 .kind = (uint8_t)(last->key >> 8),
                                 .flags = (uint8_t)last->key};
        if (event->flags & RKS_RAW_TOTAL) {
            event->total_count = rks_varint_take(&at);
            event->total_ns = rks_varint_take(&at);
        }
        if (mask & HAS_START) event->start = take_time(&times);
        if (mask & HAS_END) event->end = take_time(&times);
        if (at > ends[FIELDS] || times.low > ends[LOW_TIMES] || times.high > ends[HIGH_TIMES])
            return RKS_ERR_FORMAT;
    }
    return RKS_OK;
}
