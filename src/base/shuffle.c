/* The writing half of a shuffle: buffers are cut into one piece per part and kept in a store. */
#include "base/clones.h"
#include "base/shuffle_parts.h"
#include "base/team.h"
#include <stdlib.h>

enum {
    PARTS = 256,
    LEAST_PARTS_PER_PROCESS = 32,
    LEAST_BUFFER = 16 << 10,
    FIRST_FILL = 128 << 10,
    MOST_BUFFER = 2 << 20,
    COPY_STEP = 32,
};

struct tally {
    uint32_t size;
    uint32_t records;
};

struct rks_shuffle_writer {
    uint8_t *records; /* in the order of arrival */
    uint8_t *grouped; /* the same, by part */
    struct tally *tallies;
    size_t used;
    size_t fill; /* when to flush; it grows, so that a small job touches little memory */
    rks_error failure;
};

static bool cut_into_parts(rks_shuffle *shuffle, uint32_t buckets, unsigned readers)
{
    unsigned processes = rks_team_size(shuffle->ctx);
    uint32_t most = RKS_MAX(PARTS / readers, LEAST_PARTS_PER_PROCESS);
    shuffle->part_starts = calloc((size_t)most * readers + 1, sizeof *shuffle->part_starts);
    shuffle->part_of_bucket = calloc((size_t)buckets + 1, sizeof *shuffle->part_of_bucket);
    shuffle->first_part_of_process = calloc(processes + 1, sizeof(size_t));
    if (!shuffle->part_starts || !shuffle->part_of_bucket || !shuffle->first_part_of_process)
        return false;

    for (unsigned process = 0; process < processes; process++) {
        uint64_t first = rks_team_share(buckets, RKS_MIN(process, readers), readers);
        uint64_t count = rks_team_share(buckets, RKS_MIN(process + 1, readers), readers) - first;
        unsigned parts = (unsigned)RKS_MIN(count, most);
        for (unsigned part = 0; part < parts; part++)
            shuffle->part_starts[shuffle->part_count++] =
                (uint32_t)(first + rks_team_share(count, part, parts));
        shuffle->first_part_of_process[process + 1] = shuffle->part_count;
    }
    shuffle->part_starts[shuffle->part_count] = buckets;
    for (uint32_t part = 0; part < shuffle->part_count; part++)
        for (uint32_t b = shuffle->part_starts[part]; b < shuffle->part_starts[part + 1]; b++)
            shuffle->part_of_bucket[b] = part;

    const size_t *own = &shuffle->first_part_of_process[rks_team_rank(shuffle->ctx)];
    shuffle->first_part = own[0];
    shuffle->own_parts = own[1] - own[0];
    shuffle->pieces = calloc(shuffle->part_count + 1, sizeof *shuffle->pieces);
    return shuffle->pieces != NULL;
}

static rks_status open_shuffle(rks_context *ctx, uint32_t buckets, uint64_t memory, bool gathered,
                               rks_shuffle **out, rks_error *err)
{
    *out = NULL;
    rks_shuffle *shuffle = calloc(1, sizeof *shuffle);
    if (!shuffle) return rks_fail_memory(err);
    pthread_mutex_init(&shuffle->lock, NULL);
    shuffle->ctx = ctx;
    shuffle->workers = rks_workers(ctx);
    /* Half is for records at rest. The other half serves the writers first, then the readers. */
    uint64_t per_worker = memory / 2 / shuffle->workers;
    shuffle->buffer_size = RKS_MIN(RKS_MAX(per_worker / 8, LEAST_BUFFER), MOST_BUFFER);
    unsigned readers = gathered ? rks_shuffle_turn_takers(shuffle) : shuffle->workers;
    shuffle->sort_limit = RKS_MAX(memory / 2 / readers, 16 * LEAST_BUFFER);
    rks_reserve_working(ctx, &shuffle->buffers, memory / 2);
    shuffle->writers = calloc(shuffle->workers, sizeof *shuffle->writers);

    rks_status st = RKS_OK;
    if (!shuffle->writers || !cut_into_parts(shuffle, buckets, gathered ? 1 : rks_team_size(ctx)))
        st = rks_fail_memory(err);
    if (st == RKS_OK) st = rks_store_open(ctx, memory / 2, &shuffle->store, err);
    if (st == RKS_OK)
        *out = shuffle;
    else
        rks_shuffle_close(shuffle);
    return st;
}

rks_status rks_shuffle_open(rks_context *ctx, uint32_t buckets, uint64_t memory, rks_shuffle **out,
                            rks_error *err)
{
    return open_shuffle(ctx, buckets, memory, false, out, err);
}

rks_status rks_shuffle_open_gathered(rks_context *ctx, uint32_t buckets, uint64_t memory,
                                     rks_shuffle **out, rks_error *err)
{
    return open_shuffle(ctx, buckets, memory, true, out, err);
}

static void close_writers(rks_shuffle *shuffle)
{
    for (unsigned worker = 0; shuffle->writers && worker < shuffle->workers; worker++) {
        free(shuffle->writers[worker].records);
        free(shuffle->writers[worker].grouped);
        free(shuffle->writers[worker].tallies);
    }
    free(shuffle->writers);
    shuffle->writers = NULL;
}

void rks_shuffle_close(rks_shuffle *shuffle)
{
    if (!shuffle) return;
    close_writers(shuffle);
    rks_shuffle_readers_close(shuffle);
    for (size_t part = 0; shuffle->pieces && part < shuffle->part_count; part++)
        free(shuffle->pieces[part].items);
    free(shuffle->pieces);
    free(shuffle->part_starts);
    free(shuffle->part_of_bucket);
    free(shuffle->first_part_of_process);
    rks_store_close(shuffle->store);
    rks_reservation_release(&shuffle->buffers);
    pthread_mutex_destroy(&shuffle->lock);
    free(shuffle);
}

/* Leaves each tally's size at the end of its part. Parts lie COPY_STEP apart, so that records can
 * be copied in whole steps. */
static size_t group_by_part(const rks_shuffle *shuffle, struct rks_shuffle_writer *writer)
{
    uint32_t total = 0;
    for (size_t part = 0; part < shuffle->part_count; part++) {
        struct tally *tally = &writer->tallies[part];
        uint32_t room = tally->records ? tally->size + COPY_STEP : 0;
        tally->size = total;
        total += room;
    }
    const uint8_t *end = writer->records + writer->used;
    for (const uint8_t *record = writer->records; record < end;) {
        size_t size = rks_packed_size(record);
        struct tally *tally =
            &writer->tallies[shuffle->part_of_bucket[rks_unpack(record, NULL, 0)]];
        uint8_t *to = writer->grouped + tally->size;
        for (size_t done = 0; done < size; done += COPY_STEP)
            memcpy(to + done, record + done, COPY_STEP);
        tally->size += (uint32_t)size;
        record += size;
    }
    return total;
}

static rks_status flush(rks_shuffle *shuffle, struct rks_shuffle_writer *writer, rks_error *err)
{
    if (!writer->used) return RKS_OK;
    rks_place place;
    size_t size = group_by_part(shuffle, writer);
    RKS_TRY(rks_store_put(shuffle->store, writer->grouped, size, &place, err));

    bool listed = true;
    uint32_t start = 0;
    pthread_mutex_lock(&shuffle->lock);
    for (size_t part = 0; listed && part < shuffle->part_count; part++) {
        struct tally tally = writer->tallies[part];
        if (!tally.records) continue;
        listed = rks_array_push(&shuffle->pieces[part],
                                (rks_piece){place + start, tally.size - start, tally.records});
        start = tally.size + COPY_STEP;
    }
    pthread_mutex_unlock(&shuffle->lock);
    memset(writer->tallies, 0, shuffle->part_count * sizeof *writer->tallies);
    writer->used = 0;
    return listed ? RKS_OK : rks_fail_memory(err);
}

/* False once the writer has failed. */
static bool make_room(rks_shuffle *shuffle, struct rks_shuffle_writer *writer)
{
    if (writer->failure.status != RKS_OK) return false;
    rks_status st = RKS_OK;
    if (writer->records) {
        st = flush(shuffle, writer, &writer->failure);
        writer->fill = RKS_MIN(writer->fill + writer->fill / 8, shuffle->buffer_size);
    } else {
        writer->fill = RKS_MIN((size_t)FIRST_FILL, shuffle->buffer_size);
        size_t size = shuffle->buffer_size + RKS_PACKED_BYTES + COPY_STEP;
        writer->records = calloc(size, 1);
        writer->grouped = calloc(size + shuffle->part_count * COPY_STEP, 1);
        writer->tallies = calloc(shuffle->part_count, sizeof *writer->tallies);
        if (!writer->records || !writer->grouped || !writer->tallies)
            st = rks_fail_memory(&writer->failure);
    }
    if (st != RKS_OK) writer->used = shuffle->buffer_size;
    return st == RKS_OK;
}

RKS_CLONED void rks_shuffle_put(rks_shuffle *shuffle, unsigned worker, uint32_t bucket,
                                const uint64_t *words, size_t count)
{
    struct rks_shuffle_writer *writer = &shuffle->writers[worker];
    if (writer->used >= writer->fill && !make_room(shuffle, writer)) return;
    size_t size = rks_pack(writer->records + writer->used, bucket, words, count);
    struct tally *tally = &writer->tallies[shuffle->part_of_bucket[bucket]];
    writer->used += size;
    tally->size += (uint32_t)size;
    tally->records++;
}

/* Stands before each piece that travels to another process. */
struct label {
    uint32_t part;
    uint32_t size;
    uint32_t records;
};

/* The pieces still to be sent to one process. */
struct outbox {
    size_t part;
    size_t end_part;
    size_t piece;
    RKS_ARRAY(uint8_t) bytes;
};

static rks_status fill_outbox(rks_shuffle *shuffle, struct outbox *box, size_t enough,
                              rks_error *err)
{
    box->bytes.count = 0;
    while (box->part < box->end_part && box->bytes.count < enough) {
        if (box->piece == shuffle->pieces[box->part].count) {
            box->part++;
            box->piece = 0;
            continue;
        }
        rks_piece piece = shuffle->pieces[box->part].items[box->piece++];
        struct label label = {(uint32_t)box->part, piece.size, piece.records};
        size_t size = piece.size + RKS_PACKED_SLACK;
        if (!rks_array_reserve(&box->bytes, sizeof label + size)) return rks_fail_memory(err);
        uint8_t *to = mempcpy(box->bytes.items + box->bytes.count, &label, sizeof label);
        const void *view;
        RKS_TRY(rks_store_view(shuffle->store, piece.place, size, to, &view, err));
        if (view != to) memcpy(to, view, size);
        box->bytes.count += sizeof label + size;
    }
    return RKS_OK;
}

static rks_status keep_arrivals(rks_shuffle *shuffle, const uint8_t *bytes, size_t size,
                                rks_error *err)
{
    rks_place place = 0;
    if (size) RKS_TRY(rks_store_put(shuffle->store, bytes, size, &place, err));
    for (size_t at = 0; at < size;) {
        struct label label;
        memcpy(&label, bytes + at, sizeof label);
        at += sizeof label;
        if (!rks_array_push(&shuffle->pieces[label.part],
                            (rks_piece){place + at, label.size, label.records}))
            return rks_fail_memory(err);
        at += label.size + RKS_PACKED_SLACK;
    }
    return RKS_OK;
}

static rks_status exchange(rks_shuffle *shuffle, rks_error *err)
{
    unsigned processes = rks_team_size(shuffle->ctx);
    struct outbox *boxes = calloc(processes, sizeof *boxes);
    const void **parcels = calloc(processes, sizeof *parcels);
    uint64_t *sizes = calloc(processes, sizeof *sizes);
    rks_status st = boxes && parcels && sizes ? RKS_OK : rks_fail_memory(err);
    for (unsigned p = 0; st == RKS_OK && p < processes; p++) {
        if (p == rks_team_rank(shuffle->ctx)) continue;
        boxes[p].part = shuffle->first_part_of_process[p];
        boxes[p].end_part = shuffle->first_part_of_process[p + 1];
    }
    for (uint64_t more = 1; st == RKS_OK && more;) {
        more = 0;
        for (unsigned p = 0; st == RKS_OK && p < processes; p++) {
            st = fill_outbox(shuffle, &boxes[p], 2 * shuffle->buffer_size / processes + 1, err);
            parcels[p] = boxes[p].bytes.items;
            sizes[p] = boxes[p].bytes.count;
            more |= boxes[p].part < boxes[p].end_part;
        }
        rks_parcels arrived = {0};
        if (st == RKS_OK) st = rks_team_exchange(shuffle->ctx, parcels, sizes, &arrived, err);
        if (st == RKS_OK)
            st = keep_arrivals(shuffle, arrived.bytes, arrived.starts[processes], err);
        rks_parcels_release(&arrived);
        if (st == RKS_OK) st = rks_team_max(shuffle->ctx, &more, 1, err);
    }
    for (unsigned p = 0; boxes && p < processes; p++)
        free(boxes[p].bytes.items);
    free(boxes);
    free((void *)parcels);
    free(sizes);
    return st;
}

rks_status rks_shuffle_seal(rks_shuffle *shuffle, rks_error *err)
{
    for (unsigned worker = 0; worker < shuffle->workers; worker++) {
        struct rks_shuffle_writer *writer = &shuffle->writers[worker];
        RKS_TRY(rks_error_pass(&writer->failure, err));
        RKS_TRY(flush(shuffle, writer, err));
    }
    close_writers(shuffle);
    if (rks_team_size(shuffle->ctx) > 1) RKS_TRY(exchange(shuffle, err));
    return rks_shuffle_readers_open(shuffle, err);
}

size_t rks_shuffle_parts(const rks_shuffle *shuffle)
{
    return shuffle->own_parts;
}

uint32_t rks_shuffle_part_start(const rks_shuffle *shuffle, size_t part)
{
    return shuffle->part_starts[shuffle->first_part + part];
}
