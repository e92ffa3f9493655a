/* Books the pieces of the critical path to the call paths that ran in them. */
#include "analysis/trace/steps.h"
#include "base/team.h"
#include <stdlib.h>

enum { ELSEWHERE, USEFUL, TRACER, SUMS };

struct booker {
    rks_work *work;
    const uint8_t *path_traits;
    rks_spreader by_path;
    uint64_t sums[SUMS];
    uint32_t location;
    rks_timeline_reader timeline;
};

static void book(struct booker *b, uint32_t path, uint64_t begin, uint64_t end)
{
    rks_study *study = b->work->study;
    rks_location_sums *sums = &study->locations[b->location];
    uint64_t ticks = rks_scope_overlap(&study->scope, begin, end);
    if (rks_scope_has(&study->scope, study->defs, b->location)) {
        rks_spreader_add(&b->by_path, path, ticks);
        sums->critical += ticks;
    } else {
        b->sums[ELSEWHERE] += ticks;
    }
    uint64_t of_work = rks_scope_overlap(&study->scope, RKS_MAX(begin, sums->work_begin),
                                         RKS_MIN(end, sums->work_end));
    if (b->path_traits[path] & RKS_TRAIT_TRACER)
        b->sums[TRACER] += of_work;
    else if (!(b->path_traits[path] & RKS_TRAIT_MPI))
        b->sums[USEFUL] += of_work;
}

static void book_piece(struct booker *b, uint64_t begin, uint64_t end)
{
    const uint32_t *final_paths = rks_final_paths(b->work, b->location);
    rks_timeline_reader *stay = &b->timeline;
    while (begin < end) {
        while (stay->end <= begin && rks_timeline_next(stay))
            continue;
        bool inside = stay->begin <= begin && begin < stay->end;
        uint64_t until = inside ? stay->end : begin < stay->begin ? stay->begin : end;
        until = RKS_MIN(until, end);
        book(b, inside ? final_paths[stay->label] : RKS_ROOT_PATH, begin, until);
        begin = until;
    }
}

static rks_status book_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    struct booker *b = (struct booker *)job + worker;
    rks_shuffled *piece = rks_shuffle_read(b->work->critical, worker, part);
    while (piece->bucket != RKS_SHUFFLE_END) {
        b->location = piece->bucket;
        rks_timeline_read(&b->timeline, b->work->timelines, b->location);
        for (; piece->bucket == b->location; rks_shuffle_next(piece))
            book_piece(b, piece->words[RKS_PIECE_BEGIN],
                       piece->words[RKS_PIECE_BEGIN] + piece->words[RKS_PIECE_LENGTH]);
        rks_spreader_end_location(&b->by_path, b->location);
    }
    RKS_TRY(rks_timeline_check(&b->timeline, err));
    return rks_shuffle_check(piece, err);
}

static rks_status book_all(rks_work *work, struct booker *bookers, rks_error *err)
{
    rks_study *study = work->study;
    size_t paths = study->profile.tree.paths.count;
    for (struct booker *b = bookers; b < bookers + work->workers; b++) {
        b->work = work;
        b->path_traits = study->profile.path_traits;
        RKS_TRY(rks_spreader_open(&b->by_path, paths, err));
    }
    RKS_TRY(rks_for_parts(work, work->critical, book_part, bookers, err));
    uint64_t sums[SUMS] = {0};
    for (struct booker *b = bookers; b < bookers + work->workers; b++) {
        rks_spreads_collect(&study->critical, &b->by_path);
        rks_add_words(sums, b->sums, SUMS);
    }
    RKS_TRY(rks_team_sum(work->ctx, sums, SUMS, err));
    study->critical_elsewhere = sums[ELSEWHERE];
    study->critical_useful = sums[USEFUL];
    study->critical_tracer = sums[TRACER];
    return rks_spreads_share(work->ctx, study->critical, paths, err);
}

rks_status rks_book_critical_path(rks_work *work, rks_error *err)
{
    struct booker *bookers = calloc(work->workers, sizeof *bookers);
    if (!bookers) return rks_fail_memory(err);
    rks_status st = book_all(work, bookers, err);
    for (unsigned worker = 0; worker < work->workers; worker++)
        rks_spreader_release(&bookers[worker].by_path);
    free(bookers);
    rks_drop_shuffle(&work->critical);
    rks_timelines_close(work->timelines);
    work->timelines = NULL;
    return st;
}
