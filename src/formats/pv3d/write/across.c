/* Ranks the j-th call of each rank among the j-th calls of all ranks.
 *
 * A round takes a range of j. Each process turns its ranks' times into one line per j, the lines
 * are shared out to be ranked, and their records go back the same way. */
#include "base/pages.h"
#include "base/parallel.h"
#include "base/team.h"
#include "formats/pv3d/write/ranking.h"
#include "formats/pv3d/write/scratch.h"
#include <stdlib.h>

enum {
    STRIP = 16,  /* ranks that are turned at a time: two cache lines of each line */
    PIECE = 256, /* and lines */
    TASK_CELLS = 8192,
    CACHED_CELLS = 1 << 19,
    PAGE_CELLS = 80000, /* fit the one huge page that the rounds take at least */
};

struct worker {
    rks_v3_ranker *ranker;
    uint64_t *keys;       /* five lists of the width of a line */
    uint8_t *percentiles; /* the same */
    uint64_t *strip;      /* the starts, ends or records of a few ranks */
};

/* A rank with calls in this round. */
struct member {
    uint64_t calls;
    uint32_t rank; /* in its process */
};

struct round {
    rks_v3_job *job;
    rks_v3_scratch *scratches;
    struct worker *workers;
    unsigned me, size;
    uint64_t most_cells; /* per process */
    struct member *members;
    uint32_t *member_starts; /* per process, and the end */
    size_t width;            /* members of this process */
    uint64_t first, count;   /* of j */
    uint64_t shortest;       /* the least calls of a member */
    uint64_t own_first, own_count;
    size_t piece_lines, pieces;
    /* A line is the members' starts, then their ends. One more line has the next starts. */
    uint64_t *lines;
    uint64_t *records;
    size_t room;                 /* of `lines` and `records` together, in bytes */
    const uint64_t **lines_from; /* per process: its part of the lines that this one ranks */
    uint64_t **records_for;
    const void **parts;
    uint64_t *sizes;
};

static size_t width_of(const struct round *round, unsigned process)
{
    return round->member_starts[process + 1] - round->member_starts[process];
}

static const rks_v3_chunk *chunk_with(const rks_v3_job *job, const rks_v3_rank *rank, uint64_t j)
{
    const rks_v3_chunk *chunk = job->chunks + rank->first_chunk;
    for (size_t left = rank->call_chunks; left > 1; left -= left / 2)
        chunk += chunk[left / 2].index <= j ? left / 2 : 0;
    return chunk;
}

static rks_status read_times(const rks_v3_job *job, const rks_v3_rank *rank, uint64_t j,
                             uint64_t end, uint64_t *starts, uint64_t *ends,
                             rks_v3_scratch *scratch, rks_error *err)
{
    end = RKS_MIN(end, rank->calls);
    for (const rks_v3_chunk *chunk = chunk_with(job, rank, j); j < end; chunk++) {
        size_t count = RKS_MIN(end, chunk->index + chunk->count) - j;
        RKS_TRY(rks_v3_load(job, chunk, chunk->head_size, scratch, err));
        rks_narrow column = rks_v3_column(scratch->chunk, RKS_PV3D_STARTS);
        column.add -= job->origin;
        rks_narrow_copy(starts, sizeof *starts, &column, j - chunk->index, count);
        column = rks_v3_column(scratch->chunk, RKS_PV3D_ENDS);
        column.add -= job->origin;
        rks_narrow_copy(ends, sizeof *ends, &column, j - chunk->index, count);
        j += count;
        starts += count;
        ends += count;
    }
    return RKS_OK;
}

/* A task of turning: a few members, and some of the lines. */
struct patch {
    const struct member *members;
    size_t first_member, member_count;
    size_t first_line, line_count;
};

static struct patch patch_of(const struct round *round, size_t task, size_t lines)
{
    struct patch patch = {.first_member = task / round->pieces * STRIP,
                          .first_line = task % round->pieces * round->piece_lines};
    patch.members = round->members + round->member_starts[round->me] + patch.first_member;
    patch.member_count = RKS_MIN(round->width - patch.first_member, (size_t)STRIP);
    bool is_last = task % round->pieces == round->pieces - 1;
    patch.line_count = is_last ? lines - patch.first_line : round->piece_lines;
    return patch;
}

static rks_status fill_lines(void *state, size_t task, unsigned worker, rks_error *err)
{
    struct round *round = state;
    struct patch patch = patch_of(round, task, round->count + 1);
    size_t lines = patch.line_count;
    uint64_t *strip = round->workers[worker].strip;
    uint64_t j = round->first + patch.first_line;
    for (size_t m = 0; m < patch.member_count; m++)
        RKS_TRY(read_times(round->job, &round->job->ranks[patch.members[m].rank], j, j + lines,
                           strip + 2 * m * lines, strip + (2 * m + 1) * lines,
                           &round->scratches[worker], err));
    size_t width = round->width;
    uint64_t *to = round->lines + 2 * width * patch.first_line + patch.first_member;
    for (size_t line = 0; line < lines; line++, to += 2 * width) {
        for (size_t m = 0; m < patch.member_count; m++) {
            to[m] = strip[2 * m * lines + line];
            to[width + m] = strip[(2 * m + 1) * lines + line];
        }
    }
    return RKS_OK;
}

static rks_status store_records(void *state, size_t task, unsigned worker, rks_error *err)
{
    struct round *round = state;
    struct patch patch = patch_of(round, task, round->count);
    uint64_t *strip = round->workers[worker].strip;
    uint64_t j = round->first + patch.first_line;
    size_t width = round->width;
    const uint64_t *from = round->records + width * patch.first_line + patch.first_member;
    size_t stride = patch.line_count + 1;
    for (size_t line = 0; line < patch.line_count; line++, from += width) {
        for (size_t m = 0; m < patch.member_count; m++)
            strip[m * stride + line] = from[m];
    }
    for (size_t m = 0; m < patch.member_count; m++, strip += stride) {
        const rks_v3_rank *rank = &round->job->ranks[patch.members[m].rank];
        if (j >= rank->calls) continue;
        size_t count = RKS_MIN(rank->calls - j, patch.line_count);
        if (j + count == rank->calls) strip[count++] = 0;
        RKS_TRY(rks_store_write(round->job->store, rank->percentiles + j * RKS_V3_PCT_RECORD, strip,
                                count * RKS_V3_PCT_RECORD, err));
    }
    return RKS_OK;
}

enum { LISTS = RKS_V3_PCT_GAP_LENGTH + 1 };

RKS_CLONED static void take_keys(const uint64_t *restrict line, size_t width,
                                 uint64_t *restrict keys, size_t stride)
{
    for (size_t m = 0; m < width; m++)
        keys[RKS_V3_PCT_ENTER * stride + m] = line[m];
    for (size_t m = 0; m < width; m++)
        keys[RKS_V3_PCT_LEAVE * stride + m] = line[width + m];
    for (size_t m = 0; m < width; m++)
        keys[RKS_V3_PCT_DURATION * stride + m] = line[width + m] - line[m];
    for (size_t m = 0; m < width; m++)
        keys[RKS_V3_PCT_GAP_LENGTH * stride + m] = line[2 * width + m] - line[width + m];
}

RKS_CLONED static void give_records(const uint8_t *restrict percentiles, size_t stride,
                                    uint64_t *restrict records, size_t width)
{
    for (size_t m = 0; m < width; m++) {
        uint32_t low = 0;
        for (unsigned list = 0; list < LISTS - 1; list++)
            low |= (uint32_t)percentiles[list * stride + m] << (8 * list);
        records[m] = low | (uint64_t)percentiles[(LISTS - 1) * stride + m] << (8 * (LISTS - 1));
    }
}

/* Ranks a list among the members with more than `j` calls. The others get 0. */
static void rank_some(const struct round *round, struct worker *self, unsigned list, uint64_t j)
{
    size_t total = round->member_starts[round->size];
    uint64_t *keys = self->keys + list * total;
    uint8_t *percentiles = self->percentiles + list * total;
    size_t count = total;
    if (j >= round->shortest) {
        count = 0;
        for (size_t m = 0; m < total; m++)
            if (round->members[m].calls > j) keys[count++] = keys[m];
    }
    rks_v3_rank_keys(self->ranker, keys, count, percentiles);
    for (size_t m = total; m > count; m--)
        percentiles[m - 1] = round->members[m - 1].calls > j ? percentiles[--count] : 0;
}

static void rank_line(const struct round *round, struct worker *self, size_t line)
{
    size_t total = round->member_starts[round->size];
    uint64_t j = round->first + round->own_first + line;
    for (unsigned p = 0; p < round->size; p++) {
        size_t width = width_of(round, p);
        if (width)
            take_keys(round->lines_from[p] + 2 * width * line, width,
                      self->keys + round->member_starts[p], total);
    }
    /* A gap starts where its call ends, so only the last calls make the two differ. */
    bool has_last = j + 1 >= round->shortest;
    if (has_last) {
        memcpy(self->keys + RKS_V3_PCT_GAP_ENTER * total, self->keys + RKS_V3_PCT_LEAVE * total,
               total * sizeof *self->keys);
        rank_some(round, self, RKS_V3_PCT_GAP_ENTER, j + 1);
    }
    rank_some(round, self, RKS_V3_PCT_ENTER, j);
    rank_some(round, self, RKS_V3_PCT_LEAVE, j);
    rank_some(round, self, RKS_V3_PCT_DURATION, j);
    rank_some(round, self, RKS_V3_PCT_GAP_LENGTH, j + 1);
    if (!has_last)
        memcpy(self->percentiles + RKS_V3_PCT_GAP_ENTER * total,
               self->percentiles + RKS_V3_PCT_LEAVE * total, total);
    for (unsigned p = 0; p < round->size; p++) {
        size_t width = width_of(round, p);
        if (width)
            give_records(self->percentiles + round->member_starts[p], total,
                         round->records_for[p] + width * line, width);
    }
}

static size_t lines_per_task(const struct round *round)
{
    return TASK_CELLS / round->member_starts[round->size] + 1;
}

static rks_status rank_lines(void *state, size_t task, unsigned worker, rks_error *err)
{
    (void)err;
    struct round *round = state;
    size_t step = lines_per_task(round);
    for (size_t line = task * step; line < RKS_MIN((task + 1) * step, round->own_count); line++)
        rank_line(round, &round->workers[worker], line);
    return RKS_OK;
}

static rks_status rank_own_lines(struct round *round, rks_error *err)
{
    size_t step = lines_per_task(round);
    return rks_parallel(round->job->ctx, round->job->budget.threads,
                        (round->own_count + step - 1) / step, rank_lines, round, err);
}

static rks_status rank_in_team(struct round *round, rks_error *err)
{
    rks_context *ctx = round->job->ctx;
    for (unsigned p = 0; p < round->size; p++) {
        uint64_t first = rks_team_share(round->count, p, round->size);
        uint64_t count = rks_team_share(round->count, p + 1, round->size) - first;
        round->parts[p] = round->lines + 2 * round->width * first;
        round->sizes[p] = count ? (2 * count + 1) * round->width * sizeof(uint64_t) : 0;
    }
    rks_parcels lines = {0};
    rks_parcels records = {0};
    RKS_TRY(rks_team_exchange(ctx, round->parts, round->sizes, &lines, err));
    uint64_t *ranked = calloc(round->own_count * round->member_starts[round->size] + 1, 8);
    for (unsigned p = 0; ranked && p < round->size; p++) {
        round->lines_from[p] = (const void *)(lines.bytes + lines.starts[p]);
        round->parts[p] = round->records_for[p] =
            ranked + round->own_count * round->member_starts[p];
        round->sizes[p] = round->own_count * width_of(round, p) * sizeof *ranked;
    }
    rks_status st = ranked ? rank_own_lines(round, err) : rks_fail_memory(err);
    rks_parcels_release(&lines);
    if (st == RKS_OK) st = rks_team_exchange(ctx, round->parts, round->sizes, &records, err);
    if (st == RKS_OK && round->width)
        memcpy(round->records, records.bytes, round->count * round->width * sizeof *ranked);
    rks_parcels_release(&records);
    free(ranked);
    return st;
}

/* Drops the members that have ended, and chooses the lines. False if none is left. */
static bool plan_round(struct round *round)
{
    size_t kept = 0;
    size_t widest = 0;
    uint64_t longest = 0;
    round->shortest = UINT64_MAX;
    for (size_t p = 0, m = 0; p < round->size; p++) {
        size_t first = kept;
        for (; m < round->member_starts[p + 1]; m++) {
            struct member member = round->members[m];
            if (member.calls <= round->first) continue;
            round->members[kept++] = member;
            round->shortest = RKS_MIN(round->shortest, member.calls);
            longest = RKS_MAX(longest, member.calls);
        }
        round->member_starts[p] = (uint32_t)first;
        widest = RKS_MAX(widest, kept - first);
    }
    round->member_starts[round->size] = (uint32_t)kept;
    if (widest == 0) return false;
    round->width = width_of(round, round->me);
    round->count = RKS_MIN(RKS_MAX(round->most_cells / widest, 1), longest - round->first);
    round->own_first = rks_team_share(round->count, round->me, round->size);
    round->own_count = rks_team_share(round->count, round->me + 1, round->size) - round->own_first;
    round->pieces = (round->count + round->piece_lines - 1) / round->piece_lines;
    round->records = round->lines + 2 * (round->count + 1) * round->width;
    return true;
}

static rks_status run_rounds(struct round *round, rks_error *err)
{
    rks_v3_job *job = round->job;
    uint64_t longest = 0;
    for (size_t m = 0; m < round->member_starts[round->size]; m++)
        longest = RKS_MAX(longest, round->members[m].calls);
    rks_progress_begin(job->ctx, "Comparing ranks", longest);
    for (; plan_round(round); round->first += round->count) {
        size_t tasks = (round->width + STRIP - 1) / STRIP * round->pieces;
        RKS_TRY(rks_parallel(job->ctx, job->budget.threads, tasks, fill_lines, round, err));
        round->lines_from[0] = round->lines;
        round->records_for[0] = round->records;
        RKS_TRY(round->size > 1 ? rank_in_team(round, err) : rank_own_lines(round, err));
        RKS_TRY(rks_parallel(job->ctx, job->budget.threads, tasks, store_records, round, err));
        rks_progress_add(job->ctx, round->count);
    }
    return RKS_OK;
}

/* Gives each rank room for its records, and learns every process's ranks. */
static rks_status list_members(struct round *round, rks_error *err)
{
    rks_v3_job *job = round->job;
    size_t count = 0;
    for (uint32_t r = 0; r < job->rank_count; r++) {
        rks_v3_rank *rank = &job->ranks[r];
        if (rank->calls == 0) continue;
        round->members[count].calls = rank->calls;
        round->members[count++].rank = r;
        RKS_TRY(rks_store_reserve(job->store, (rank->calls + 1) * RKS_V3_PCT_RECORD,
                                  &rank->percentiles, err));
    }
    rks_parcels all = {0};
    RKS_TRY(
        rks_team_gather_all(job->ctx, round->members, count * sizeof *round->members, &all, err));
    memcpy(round->members, all.bytes, all.starts[round->size]);
    for (unsigned p = 0; p <= round->size; p++)
        round->member_starts[p] = (uint32_t)(all.starts[p] / sizeof *round->members);
    rks_parcels_release(&all);
    return RKS_OK;
}

/* Rounds that fit the cache are quickest, unless each costs a read of every rank from the disk. */
static rks_status size_rounds(struct round *round, rks_error *err)
{
    rks_v3_job *job = round->job;
    size_t total = round->member_starts[round->size];
    uint64_t cells = job->budget.work / (round->size > 1 ? 64 : 32);
    bool has_spilled = rks_v3_has_spilled(job);
    uint64_t lines = has_spilled ? RKS_V3_CHUNK_ROWS : 32;
    cells = RKS_MIN(cells, RKS_MAX(RKS_MIN(RKS_MAX(job->calls / 8, RKS_MIN(job->calls, PAGE_CELLS)),
                                           CACHED_CELLS),
                                   total * lines));
    uint64_t inverted = ~cells;
    RKS_TRY(rks_team_max(job->ctx, &inverted, 1, err));
    round->most_cells = ~inverted;
    round->piece_lines = has_spilled ? RKS_V3_CHUNK_ROWS : PIECE;
    size_t width = width_of(round, round->me);
    round->room = (3 * RKS_MAX(round->most_cells, width) + 2 * width + 1) * sizeof(uint64_t);
    round->room = rks_align(round->room, 2 << 20); /* whole huge pages */
    if (!(round->lines = rks_pages_alloc(round->room))) return rks_fail_memory(err);
    for (struct worker *w = round->workers; w < round->workers + job->budget.threads; w++) {
        w->ranker = rks_v3_ranker_open(total);
        w->keys = calloc(LISTS * total + 1, sizeof *w->keys);
        w->percentiles = calloc(LISTS * total + 1, sizeof *w->percentiles);
        w->strip = calloc((round->piece_lines + 1) * 2 * STRIP, sizeof *w->strip);
        if (!w->ranker || !w->keys || !w->percentiles || !w->strip) return rks_fail_memory(err);
    }
    return RKS_OK;
}

rks_status rks_v3_rank_across(rks_v3_job *job, rks_error *err)
{
    unsigned size = rks_team_size(job->ctx);
    struct round round = {
        .job = job,
        .me = rks_team_rank(job->ctx),
        .size = size,
        .scratches = rks_v3_scratches(job),
        .workers = calloc(job->budget.threads, sizeof *round.workers),
        .members = calloc(job->defs->location_count, sizeof *round.members),
        .member_starts = calloc(size + (size_t)1, sizeof *round.member_starts),
        .lines_from = calloc(size, sizeof *round.lines_from),
        .records_for = calloc(size, sizeof *round.records_for),
        .parts = calloc(size, sizeof *round.parts),
        .sizes = calloc(size, sizeof *round.sizes),
    };
    bool has_room = round.scratches && round.workers && round.members && round.member_starts &&
                    round.lines_from && round.records_for && round.parts && round.sizes;
    rks_status st = has_room ? list_members(&round, err) : rks_fail_memory(err);
    if (st == RKS_OK) st = size_rounds(&round, err);
    if (st == RKS_OK) st = run_rounds(&round, err);
    for (unsigned w = 0; round.workers && w < job->budget.threads; w++) {
        free(round.workers[w].ranker);
        free(round.workers[w].keys);
        free(round.workers[w].percentiles);
        free(round.workers[w].strip);
    }
    rks_pages_release(round.lines, round.room);
    free(round.scratches);
    free(round.workers);
    free(round.members);
    free(round.member_starts);
    free(round.lines_from);
    free(round.records_for);
    free(round.parts);
    free(round.sizes);
    return st;
}
