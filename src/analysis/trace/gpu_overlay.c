/* The study lets a rank's first stream stand for its host and all of its GPUs. For the overlay,
 * this puts each wait, cause and piece of the critical path back on the thread or stream where it
 * happened, as `work->gpu_places` tells. A timeline can only be read forwards, so a wait travels to
 * its causer, in the order of the causes' times, and then back. */
#include "analysis/trace/gpu_steps.h"

/* By causer. */
typedef struct sent_link {
    uint64_t cause_time;
    uint64_t waiter;
    rks_link link;
} sent_link;

typedef struct place_reader {
    uint32_t location; /* that stands in */
    uint32_t pace_setter;
    uint32_t nccl_stream;
    uint64_t until;
    rks_timeline_reader line;
} place_reader;

typedef struct mover mover;
typedef void move_fn(const mover *m, unsigned worker, place_reader *places,
                     const rks_shuffled *record);

struct mover {
    rks_work *work;
    rks_shuffle *from;
    rks_shuffle *to;
    move_fn *move;
};

/* For each location, `time` must not go back. */
static void read_places(place_reader *reader, const rks_work *work, uint32_t location,
                        uint64_t time)
{
    if (location != reader->location) {
        reader->location = reader->pace_setter = reader->nccl_stream = location;
        reader->until = rks_stands_for_gpus(work->study, location) ? 0 : UINT64_MAX;
        if (!reader->until) rks_timeline_read(&reader->line, work->gpu_places, location);
    }
    while (reader->until <= time && reader->until < UINT64_MAX) {
        if (!rks_timeline_next(&reader->line)) {
            reader->until = UINT64_MAX;
            return;
        }
        reader->pace_setter = reader->line.label;
        reader->until = reader->line.end;
        reader->nccl_stream = (uint32_t)rks_timeline_next_word(&reader->line);
    }
}

static void move_wait(const mover *m, unsigned worker, place_reader *places,
                      const rks_shuffled *record)
{
    const rks_link *link = RKS_RECORD(rks_link, record);
    read_places(places, m->work, record->bucket, link->end - (link->length + 1) / 2);
    const sent_link sent = {link->cause_time, places->nccl_stream, *link};
    RKS_PUT(m->to, worker, link->causer ? (uint32_t)link->causer - 1 : record->bucket, &sent);
}

static void move_cause(const mover *m, unsigned worker, place_reader *places,
                       const rks_shuffled *record)
{
    sent_link sent = *RKS_RECORD(sent_link, record);
    read_places(places, m->work, record->bucket, sent.cause_time);
    if (sent.link.causer) sent.link.causer = places->pace_setter + 1;
    RKS_PUT(m->to, worker, (uint32_t)sent.waiter, &sent.link);
}

static void move_piece(const mover *m, unsigned worker, place_reader *places,
                       const rks_shuffled *record)
{
    const rks_piece_of_path *whole = RKS_RECORD(rks_piece_of_path, record);
    for (uint64_t begin = whole->begin, end = begin + whole->length; begin < end;) {
        read_places(places, m->work, record->bucket, begin);
        const rks_piece_of_path piece = {begin, RKS_MIN(places->until, end) - begin};
        RKS_PUT(m->to, worker, places->pace_setter, &piece);
        begin += piece.length;
    }
}

static rks_status move_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    const mover *m = job;
    place_reader places;
    places.location = RKS_NONE;
    places.line.failure.status = RKS_OK;
    rks_shuffled *record = rks_shuffle_read(m->from, worker, part);
    for (; record->bucket != RKS_SHUFFLE_END; rks_shuffle_next(record)) {
        m->move(m, worker, &places, record);
        RKS_TRY(rks_timeline_check(&places.line, err));
    }
    return rks_shuffle_check(record, err);
}

/* The caller closes `*to`, even after a failure. */
static rks_status move_all(rks_work *work, move_fn *move, rks_shuffle *from, rks_shuffle **to,
                           rks_error *err)
{
    RKS_TRY(rks_open_by_location(work, 16, to, err));
    RKS_TRY(rks_for_parts(work, from, move_part, &(mover){work, from, *to, move}, err));
    return rks_shuffle_seal(*to, err);
}

rks_status rks_place_gpu_overlay(rks_work *work, rks_shuffle **critical, rks_error *err)
{
    rks_shuffle *by_causer = NULL;
    rks_status status = move_all(work, move_wait, work->links, &by_causer, err);
    rks_drop_shuffle(&work->links);
    if (status == RKS_OK) status = move_all(work, move_cause, by_causer, &work->links, err);
    rks_shuffle_close(by_causer);
    return status == RKS_OK ? move_all(work, move_piece, work->critical, critical, err) : status;
}
