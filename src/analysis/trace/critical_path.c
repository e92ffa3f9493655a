/* Books the pieces of the critical path to the call paths that ran in them. */
#include "analysis/trace/steps.h"
#include "base/team.h"
#include <stdlib.h>

/* Only words. */
struct critical_sums {
    uint64_t startup;
    uint64_t elsewhere;
    uint64_t useful;
    uint64_t outside_mpi;
    uint64_t tracer;
};

struct booker {
    rks_work *work;
    rks_sums *by_path;
    struct critical_sums sums;
    uint32_t location;
    rks_timeline_reader timeline;
};

static void add(struct booker *b, uint32_t path, bool outside_work, uint64_t ticks)
{
    if (ticks)
        rks_sum_for(b->by_path, b->location, RKS_SUM_CRITICAL, path, outside_work)->amount += ticks;
}

static void book(struct booker *b, uint32_t path, uint64_t begin, uint64_t end)
{
    const rks_study *study = b->work->study;
    const rks_location_sums *sums = &study->locations[b->location];
    uint8_t traits = study->profile.path_traits[path];
    uint64_t ticks = rks_scope_overlap(&study->scope, begin, end);
    uint64_t of_work = rks_scope_overlap(&study->scope, RKS_MAX(begin, sums->work_begin),
                                         RKS_MIN(end, sums->work_end));
    if (!rks_scope_has(&study->scope, study->defs, b->location)) {
        b->sums.elsewhere += ticks;
    } else if (traits & (RKS_TRAIT_INIT | RKS_TRAIT_FINALIZE)) {
        add(b, path, true, ticks);
    } else {
        add(b, path, false, of_work);
        b->sums.startup += ticks - of_work;
    }
    if (traits & RKS_TRAIT_TRACER)
        b->sums.tracer += of_work;
    else if (!(traits & RKS_TRAIT_MPI))
        b->sums.outside_mpi += of_work;
    if (study->profile.path_accounts[path] == RKS_USEFUL) b->sums.useful += of_work;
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
    rks_shuffled *record = rks_shuffle_read(b->work->critical, worker, part);
    const rks_piece_of_path *piece = RKS_RECORD(rks_piece_of_path, record);
    while (record->bucket != RKS_SHUFFLE_END) {
        b->location = record->bucket;
        rks_timeline_read(&b->timeline, b->work->timelines, b->location);
        for (; record->bucket == b->location; rks_shuffle_next(record))
            book_piece(b, piece->begin, piece->begin + piece->length);
    }
    RKS_TRY(rks_timeline_check(&b->timeline, err));
    return rks_shuffle_check(record, err);
}

static rks_status book_all(rks_work *work, struct booker *bookers, rks_error *err)
{
    rks_study *study = work->study;
    for (unsigned worker = 0; worker < work->workers; worker++) {
        bookers[worker].work = work;
        bookers[worker].by_path = &work->tallies[worker].sums;
    }
    RKS_TRY(rks_for_parts(work, work->critical, book_part, bookers, err));
    struct critical_sums sums = {0};
    for (struct booker *b = bookers; b < bookers + work->workers; b++)
        rks_add_words(&sums, &b->sums, RKS_WORDS_OF(sums));
    RKS_TRY(rks_team_sum(work->ctx, (uint64_t *)&sums, RKS_WORDS_OF(sums), err));
    study->critical_startup = sums.startup;
    study->critical_elsewhere = sums.elsewhere;
    study->critical_useful = sums.useful;
    study->critical_outside_mpi = sums.outside_mpi;
    study->critical_tracer = sums.tracer;
    return RKS_OK;
}

rks_status rks_book_critical_path(rks_work *work, rks_error *err)
{
    struct booker *bookers = calloc(work->workers, sizeof *bookers);
    if (!bookers) return rks_fail_memory(err);
    rks_status st = book_all(work, bookers, err);
    free(bookers);
    rks_drop_shuffle(&work->critical);
    rks_timelines_close(work->timelines);
    work->timelines = NULL;
    return st;
}
