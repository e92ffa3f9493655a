/* The reading half of a shuffle: a part is sorted in memory, or in runs that are then merged. */
#include "base/shuffle_parts.h"
#include <stdlib.h>

enum { RUN_CHUNK = 16 << 10, PREFETCH_AHEAD = 8, GROUP_SLOTS = 256, MOST_GROUPS = 64 };

struct entry {
    uint64_t key[RKS_SHUFFLE_KEY];
    const uint8_t *record;
};

/* A sorted stretch of a large part, as chunks in the store. */
struct run {
    size_t next_chunk;
    size_t end_chunk;
    const uint8_t *end;
    uint32_t bucket;
    struct entry head;
};

struct rks_shuffle_reader {
    rks_shuffled current;
    rks_shuffle *shuffle;
    rks_error failure;

    RKS_ARRAY(uint8_t) bytes;
    RKS_ARRAY(const uint8_t *) views;
    RKS_ARRAY(const uint8_t *) sorted;
    size_t position;
    RKS_ARRAY(size_t) bucket_ends;
    RKS_ARRAY(struct entry) entries;
    RKS_ARRAY(size_t) breaks;

    rks_pieces chunks;
    RKS_ARRAY(struct run) runs;
    RKS_ARRAY(size_t) heap; /* of runs */
};

typedef struct rks_shuffle_reader reader;

rks_status rks_shuffle_readers_open(rks_shuffle *shuffle, rks_error *err)
{
    shuffle->readers = calloc(shuffle->workers, sizeof(reader *));
    if (!shuffle->readers) return rks_fail_memory(err);
    for (unsigned worker = 0; worker < shuffle->workers; worker++) {
        shuffle->readers[worker] = calloc(1, sizeof(reader));
        if (!shuffle->readers[worker]) return rks_fail_memory(err);
        shuffle->readers[worker]->shuffle = shuffle;
    }
    return RKS_OK;
}

void rks_shuffle_readers_close(rks_shuffle *shuffle)
{
    for (unsigned worker = 0; shuffle->readers && worker < shuffle->workers; worker++) {
        reader *in = shuffle->readers[worker];
        if (!in) continue;
        free(in->bytes.items);
        free((void *)in->views.items);
        free((void *)in->sorted.items);
        free(in->bucket_ends.items);
        free(in->entries.items);
        free(in->breaks.items);
        free(in->chunks.items);
        free(in->runs.items);
        free(in->heap.items);
        free(in);
    }
    free((void *)shuffle->readers);
}

static inline bool precedes(const struct entry *a, const struct entry *b)
{
    if (a->key[0] != b->key[0]) return a->key[0] < b->key[0];
    if (a->key[1] != b->key[1]) return a->key[1] < b->key[1];
    return a->key[2] < b->key[2];
}

static void merge(const struct entry *left, const struct entry *middle, const struct entry *end,
                  struct entry *out)
{
    const struct entry *right = middle;
    while (left < middle && right < end)
        *out++ = precedes(right, left) ? *right++ : *left++;
    out = mempcpy(out, left, (size_t)(middle - left) * sizeof *out);
    memcpy(out, right, (size_t)(end - right) * sizeof *out);
}

/* Records that share the first two words of their key. */
struct group {
    struct entry last;
    size_t count;
};

static int group_order(const void *a, const void *b, void *groups)
{
    const struct group *all = groups;
    return precedes(&all[*(const uint8_t *)a].last, &all[*(const uint8_t *)b].last) ? -1 : 1;
}

/* Sorts in two passes if the records are a few ordered sequences mixed together, as a rank's
 * messages are. Otherwise it soon gives up. `scratch` has room for 9 bytes per record. */
static bool separate_sequences(const uint8_t **records, size_t count, void *scratch)
{
    const uint8_t **copy = scratch;
    uint8_t *group_of = (uint8_t *)(copy + count);
    struct group groups[MOST_GROUPS + 1];
    uint8_t slots[GROUP_SLOTS] = {0};
    uint8_t order[MOST_GROUPS];
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key[RKS_SHUFFLE_KEY];
        rks_unpack(records[i], key, RKS_SHUFFLE_KEY);
        size_t slot = (key[0] + (key[1] << 20)) * 0x9E3779B97F4A7C15U >> 56;
        while (slots[slot] && (groups[slots[slot]].last.key[0] != key[0] ||
                               groups[slots[slot]].last.key[1] != key[1]))
            slot = (slot + 1) % GROUP_SLOTS;
        if (!slots[slot]) {
            if (used == MOST_GROUPS) return false;
            slots[slot] = order[used] = (uint8_t)(used + 1);
            groups[++used] = (struct group){.last.key = {key[0], key[1]}};
        }
        struct group *group = &groups[slots[slot]];
        if (key[2] < group->last.key[2]) return false;
        group->last.key[2] = key[2];
        group->count++;
        group_of[i] = slots[slot];
        copy[i] = records[i];
    }
    qsort_r(order, used, sizeof *order, group_order, groups);
    size_t places[MOST_GROUPS + 1];
    for (size_t i = 0, place = 0; i < used; place += groups[order[i++]].count)
        places[order[i]] = place;
    for (size_t i = 0; i < count; i++)
        records[places[group_of[i]]++] = copy[i];
    return true;
}

/* The end of the ordered stretch that starts at `first`. A falling one is turned around. */
static size_t end_of_stretch(struct entry *entries, size_t first, size_t count)
{
    size_t end = first + 1;
    while (end < count && precedes(&entries[end], &entries[end - 1]))
        end++;
    for (size_t low = first, high = end - 1; low < high; low++, high--) {
        struct entry swapped = entries[low];
        entries[low] = entries[high];
        entries[high] = swapped;
    }
    while (end < count && !precedes(&entries[end], &entries[end - 1]))
        end++;
    return end;
}

/* Merges the stretches that are in order already: producers mostly write in order of time. */
static bool sort_bucket(reader *in, const uint8_t **records, size_t count)
{
    if (count < 2) return true;
    if (!rks_array_reserve(&in->entries, 2 * count) || !rks_array_reserve(&in->breaks, count + 2))
        return false;
    if (count > 4 * (size_t)MOST_GROUPS && separate_sequences(records, count, in->entries.items))
        return true;
    struct entry *from = in->entries.items;
    struct entry *to = from + count;
    size_t *breaks = in->breaks.items;
    size_t stretches = 0;
    for (size_t i = 0; i < count; i++) {
        rks_unpack(records[i], from[i].key, RKS_SHUFFLE_KEY);
        from[i].record = records[i];
    }
    for (size_t i = 0; i < count; i = end_of_stretch(from, i, count))
        breaks[stretches++] = i;
    for (; stretches > 1; stretches = (stretches + 1) / 2) {
        breaks[stretches] = breaks[stretches + 1] = count;
        for (size_t s = 0; s < stretches; s += 2) {
            merge(from + breaks[s], from + breaks[s + 1], from + breaks[s + 2], to + breaks[s]);
            breaks[s / 2] = breaks[s];
        }
        struct entry *merged = to;
        to = from;
        from = merged;
    }
    for (size_t i = 0; i < count; i++)
        records[i] = from[i].record;
    return true;
}

static rks_status view_pieces(reader *in, const rks_piece *pieces, size_t count, rks_error *err)
{
    size_t size = 0;
    size_t records = 0;
    for (size_t i = 0; i < count; i++) {
        size += pieces[i].size + RKS_PACKED_SLACK;
        records += pieces[i].records;
    }
    in->sorted.count = 0;
    if (!rks_array_reserve(&in->bytes, size) || !rks_array_reserve(&in->views, count) ||
        !rks_array_reserve(&in->sorted, records))
        return rks_fail_memory(err);
    uint8_t *scratch = in->bytes.items;
    for (size_t i = 0; i < count; i++) {
        const void *view;
        size = pieces[i].size + RKS_PACKED_SLACK;
        RKS_TRY(rks_store_view(in->shuffle->store, pieces[i].place, size, scratch, &view, err));
        in->views.items[i] = view;
        if (view == scratch) scratch += size;
    }
    in->sorted.count = records;
    return RKS_OK;
}

/* Fills `sorted` from some pieces of a part. */
static rks_status sort_pieces(reader *in, size_t part, const rks_piece *pieces, size_t count,
                              rks_error *err)
{
    uint32_t first = rks_shuffle_part_start(in->shuffle, part);
    size_t buckets = rks_shuffle_part_start(in->shuffle, part + 1) - first;
    RKS_TRY(view_pieces(in, pieces, count, err));
    if (!rks_array_reserve(&in->bucket_ends, buckets + 1)) return rks_fail_memory(err);
    size_t *ends = memset(in->bucket_ends.items, 0, (buckets + 1) * sizeof *ends);

    for (size_t i = 0; buckets > 1 && i < count; i++) {
        const uint8_t *record = in->views.items[i];
        for (uint32_t n = 0; n < pieces[i].records; n++, record += rks_packed_size(record))
            ends[rks_unpack(record, NULL, 0) - first + 1]++;
    }
    for (size_t b = 1; b < buckets; b++)
        ends[b] += ends[b - 1];
    for (size_t i = 0; i < count; i++) {
        const uint8_t *record = in->views.items[i];
        for (uint32_t n = 0; n < pieces[i].records; n++, record += rks_packed_size(record))
            in->sorted.items[ends[rks_unpack(record, NULL, 0) - first]++] = record;
    }
    for (size_t b = 0, start = 0; count && b < buckets; start = ends[b++])
        if (!sort_bucket(in, in->sorted.items + start, ends[b] - start))
            return rks_fail_memory(err);
    return RKS_OK;
}

static rks_status save_run(reader *in, rks_error *err)
{
    uint8_t chunk[RUN_CHUNK] = {0};
    struct run run = {.next_chunk = in->chunks.count};
    for (size_t i = 0; i < in->sorted.count;) {
        rks_piece piece = {0};
        for (; i < in->sorted.count && piece.size < RUN_CHUNK - RKS_PACKED_BYTES; i++) {
            size_t size = rks_packed_size(in->sorted.items[i]);
            memcpy(chunk + piece.size, in->sorted.items[i], size);
            piece.size += (uint32_t)size;
        }
        RKS_TRY(rks_store_put(in->shuffle->store, chunk, piece.size + RKS_PACKED_SLACK,
                              &piece.place, err));
        if (!rks_array_push(&in->chunks, piece)) return rks_fail_memory(err);
    }
    run.end_chunk = in->chunks.count;
    in->sorted.count = 0;
    return rks_array_push(&in->runs, run) ? RKS_OK : rks_fail_memory(err);
}

/* Moves to the run's next record. A run that has ended sinks to the bottom of the heap. */
static rks_status advance_run(reader *in, size_t index, rks_error *err)
{
    struct run *run = &in->runs.items[index];
    if (run->head.record) run->head.record += rks_packed_size(run->head.record);
    if (run->head.record == run->end) {
        run->bucket = RKS_SHUFFLE_END;
        if (run->next_chunk == run->end_chunk) return RKS_OK;
        rks_piece chunk = in->chunks.items[run->next_chunk++];
        const void *view;
        RKS_TRY(rks_store_view(in->shuffle->store, chunk.place, chunk.size + RKS_PACKED_SLACK,
                               in->bytes.items + index * RUN_CHUNK, &view, err));
        run->head.record = view;
        run->end = run->head.record + chunk.size;
    }
    run->bucket = (uint32_t)rks_unpack(run->head.record, run->head.key, RKS_SHUFFLE_KEY);
    return RKS_OK;
}

static bool run_precedes(const struct run *runs, size_t a, size_t b)
{
    if (runs[a].bucket != runs[b].bucket) return runs[a].bucket < runs[b].bucket;
    return a < b ? !precedes(&runs[b].head, &runs[a].head) : precedes(&runs[a].head, &runs[b].head);
}

static void sift_down(reader *in, size_t at)
{
    size_t *heap = in->heap.items;
    size_t moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < in->runs.count; at = child) {
        if (child + 1 < in->runs.count &&
            run_precedes(in->runs.items, heap[child + 1], heap[child]))
            child++;
        if (!run_precedes(in->runs.items, heap[child], moving)) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static rks_status start_merge(reader *in, rks_error *err)
{
    if (!rks_array_reserve(&in->bytes, in->runs.count * RUN_CHUNK) ||
        !rks_array_reserve(&in->heap, in->runs.count))
        return rks_fail_memory(err);
    for (size_t index = in->runs.count; index-- > 0;) {
        RKS_TRY(advance_run(in, index, err));
        in->heap.items[index] = index;
        sift_down(in, index);
    }
    return RKS_OK;
}

static rks_status load_part(reader *in, size_t part, rks_error *err)
{
    const size_t per_record = 2 * sizeof(struct entry) + sizeof(size_t) + sizeof(uint8_t *);
    const rks_pieces *pieces = &in->shuffle->pieces[in->shuffle->first_part + part];
    for (size_t first = 0, end = 0; first < pieces->count; first = end) {
        for (uint64_t need = 0; end < pieces->count; end++) {
            need += pieces->items[end].size + pieces->items[end].records * per_record;
            if (need > in->shuffle->sort_limit && end > first) break;
        }
        RKS_TRY(rks_check_cancel(in->shuffle->ctx, err));
        RKS_TRY(sort_pieces(in, part, pieces->items + first, end - first, err));
        if (end - first < pieces->count) RKS_TRY(save_run(in, err));
    }
    return in->runs.count ? start_merge(in, err) : RKS_OK;
}

static void unpack_current(reader *in, const uint8_t *record)
{
    in->current.count = (uint32_t)rks_packed_count(record);
    in->current.bucket = (uint32_t)rks_unpack(record, in->current.words, in->current.count);
}

static void next_merged(reader *in)
{
    in->current.bucket = RKS_SHUFFLE_END;
    if (!in->runs.count || in->failure.status != RKS_OK) return;
    size_t first = in->heap.items[0];
    if (in->runs.items[first].bucket == RKS_SHUFFLE_END) return;
    unpack_current(in, in->runs.items[first].head.record);
    if (advance_run(in, first, &in->failure) == RKS_OK) sift_down(in, 0);
}

void rks_shuffle_next(rks_shuffled *record)
{
    reader *in = (reader *)record;
    if (in->position == in->sorted.count) {
        next_merged(in);
        return;
    }
    if (in->position + PREFETCH_AHEAD < in->sorted.count)
        __builtin_prefetch(in->sorted.items[in->position + PREFETCH_AHEAD]);
    unpack_current(in, in->sorted.items[in->position++]);
}

rks_shuffled *rks_shuffle_read(rks_shuffle *shuffle, unsigned worker, size_t part)
{
    reader *in = shuffle->readers[worker];
    in->position = in->sorted.count = in->runs.count = in->chunks.count = 0;
    if (load_part(in, part, &in->failure) != RKS_OK) in->sorted.count = 0;
    rks_shuffle_next(&in->current);
    return &in->current;
}

rks_status rks_shuffle_check(const rks_shuffled *record, rks_error *err)
{
    return rks_error_pass(&((const reader *)record)->failure, err);
}
