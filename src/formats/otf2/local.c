#include "formats/otf2/local.h"
#include <math.h>
#include <otf2/OTF2_IdMap.h>
#include <stdlib.h>

enum { MAPPING_TABLE = 5, CLOCK_OFFSET = 6 };

static int by_local_id(const void *left, const void *right)
{
    uint64_t a = ((const rks_id_pair *)left)->local;
    uint64_t b = ((const rks_id_pair *)right)->local;
    return (a > b) - (a < b);
}

static bool read_table(rks_local *local, rks_cursor *in)
{
    uint64_t type = rks_cursor_uint(in, 1);
    uint64_t count = rks_otf2_integer(in, 8);
    bool is_dense = rks_cursor_uint(in, 1) == OTF2_ID_MAP_DENSE;
    if (count > rks_cursor_left(in)) in->overrun = true;
    if (type >= OTF2_MAPPING_MAX || in->overrun || count == 0) return true;
    if (!rks_array_reserve(&local->pairs, count)) return false;
    rks_id_pair *pairs = local->pairs.items + local->pairs.count;
    bool ascends = true;
    for (size_t at = 0; at < count; at++) {
        pairs[at].local = is_dense ? at : rks_otf2_integer(in, 8);
        pairs[at].global = rks_otf2_integer(in, 8);
        ascends = ascends && (at == 0 || pairs[at - 1].local < pairs[at].local);
    }
    if (in->overrun) return true;
    if (!ascends) qsort(pairs, count, sizeof *pairs, by_local_id);
    local->tables[type] = (struct rks_id_table){local->pairs.count, count};
    local->pairs.count += count;
    return true;
}

static bool read_offset(rks_local *local, rks_cursor *in)
{
    rks_clock_offset next;
    next.time = rks_cursor_uint(in, 8);
    next.offset = (int64_t)rks_otf2_integer(in, 8);
    size_t count = local->offsets.count;
    if (count > 0 && next.time <= local->offsets.items[count - 1].time) in->overrun = true;
    return in->overrun || rks_array_push(&local->offsets, next);
}

bool rks_local_read(rks_local *local, rks_chunks *file)
{
    memset(local->tables, 0, sizeof local->tables);
    local->pairs.count = local->offsets.count = local->interval = local->latest = 0;
    unsigned type;
    rks_cursor body;
    while (rks_chunks_next_type(file, &type) && rks_chunks_record(file, &body)) {
        if (type == MAPPING_TABLE && !read_table(local, &body)) return false;
        if (type == CLOCK_OFFSET && !read_offset(local, &body)) return false;
        if (body.overrun) rks_chunks_damage(file, RKS_CHUNKS_CORRUPT);
    }
    return true;
}

void rks_local_release(rks_local *local)
{
    free(local->pairs.items);
    free(local->offsets.items);
}

uint32_t rks_local_index(const rks_local *local, const rks_defs *defs, rks_type space, uint64_t id)
{
    /* OTF2 numbers its mapping types in the order of its reference types. */
    unsigned mapping = space - RKS_TYPE_STRING;
    if (mapping < OTF2_MAPPING_MAX && local->tables[mapping].count > 0) {
        const rks_id_pair *pairs = local->pairs.items + local->tables[mapping].first;
        size_t count = local->tables[mapping].count;
        const rks_id_pair *pair =
            id < count && pairs[id].local == id
                ? &pairs[id]
                : bsearch(&(rks_id_pair){.local = id}, pairs, count, sizeof *pairs, by_local_id);
        if (pair) id = pair->global;
    }
    return rks_defs_index(defs, space, id);
}

/* As in libotf2, the offset is linear between two measurements and goes on so beyond the first and
 * the last. A single measurement is not used. */
static size_t interval_of(const rks_local *local, uint64_t time)
{
    size_t at = local->interval;
    while (at + 2 < local->offsets.count && time > local->offsets.items[at + 1].time)
        at++;
    return at;
}

static double slope_after(const rks_clock_offset *from)
{
    int64_t drift = (int64_t)((uint64_t)from[1].offset - (uint64_t)from[0].offset);
    return (double)drift / (double)(from[1].time - from[0].time);
}

static uint64_t correct(const rks_clock_offset *from, double slope, uint64_t time)
{
    double since = time >= from->time ? (double)(time - from->time) : -(double)(from->time - time);
    double drift = fmax(-0x1p62, fmin(rint(slope * since), 0x1p62));
    int64_t offset = (int64_t)((uint64_t)from->offset + (uint64_t)(int64_t)drift);
    uint64_t moved;
    if (__builtin_add_overflow(time, offset, &moved)) return offset < 0 ? 0 : UINT64_MAX;
    return moved;
}

uint64_t rks_local_correct_time(const rks_local *local, uint64_t time)
{
    if (local->offsets.count < 2) return time;
    const rks_clock_offset *from = &local->offsets.items[interval_of(local, time)];
    return correct(from, slope_after(from), time);
}

/* Adding 1.5 * 2^52 converts between small integers and doubles, and rounds as rint() does, with
 * instructions that every vector unit has. */
static void correct_nearby(uint64_t *times, size_t count, uint64_t begin, uint64_t offset,
                           double slope)
{
    const double magic = 0x1.8p52;
    const uint64_t magic_bits = 0x4338000000000000;
    for (size_t at = 0; at < count; at++) {
        double since = rks_double_of_bits(times[at] - begin + magic_bits) - magic;
        times[at] += offset + rks_bits_of_double(slope * since + magic) - magic_bits;
    }
}

static bool is_nearby(uint64_t time, uint64_t begin)
{
    return (time > begin ? time - begin : begin - time) < (uint64_t)1 << 50;
}

static void correct_interval(rks_local *local, uint64_t *times, size_t count)
{
    const rks_clock_offset *from = &local->offsets.items[local->interval];
    double slope = slope_after(from);
    uint64_t first = correct(from, slope, times[0]);
    uint64_t last = correct(from, slope, times[count - 1]);
    if (fabs(slope) < 0.25 && first >= local->latest && first > 0 && last < UINT64_MAX &&
        is_nearby(times[0], from->time) && is_nearby(times[count - 1], from->time)) {
        correct_nearby(times, count, from->time, (uint64_t)from->offset, slope);
        local->latest = last;
        return;
    }
    for (size_t at = 0; at < count; at++) {
        uint64_t time = correct(from, slope, times[at]);
        times[at] = local->latest = RKS_MAX(local->latest, time);
    }
}

void rks_local_correct_times(rks_local *local, uint64_t *times, size_t count)
{
    while (local->offsets.count >= 2 && count > 0) {
        local->interval = interval_of(local, times[0]);
        uint64_t end = local->offsets.items[local->interval + 1].time;
        size_t within = count;
        if (local->interval + 2 < local->offsets.count && times[count - 1] > end)
            for (within = 1; times[within] <= end;)
                within++;
        correct_interval(local, times, within);
        times += within;
        count -= within;
    }
}
