/* Reads this process's locations in parallel, and sums up what the whole trace holds. */
#include "base/parallel.h"
#include "base/team.h"
#include "base/text.h"
#include "formats/pv3d/write/location.h"
#include <pthread.h>
#include <stdlib.h>

/* What is added up over the locations, after the faults. */
enum { EVENTS = RKS_V3_FAULTS, ROWS_OF_KIND, SUMS = ROWS_OF_KIND + RKS_EVENT_LIMIT };
/* What has its maximum taken. The early times are inverted. */
enum { FIRST_START, FIRST_TIME, LAST_TIME, PEAKS };

struct worker {
    rks_v3_collector *collector;
    uint64_t sums[SUMS];
    uint64_t peaks[PEAKS];
};

struct collection {
    rks_v3_job *job;
    bool *is_wait;
    struct worker *workers;
    pthread_mutex_t lock;
    /* Ranks end in any order, so each one's list waits here for those before it. */
    rks_v3_chunk **lists;
    uint32_t listed_ranks;
    RKS_ARRAY(rks_v3_chunk) chunks;
};

static rks_status start_worker(struct collection *all, unsigned worker, rks_error *err)
{
    rks_v3_collector **collector = &all->workers[worker].collector;
    return *collector ? RKS_OK : rks_v3_collector_open(all->job, all->is_wait, collector, err);
}

static rks_status find_first_start(void *state, size_t rank, unsigned worker, rks_error *err)
{
    struct collection *all = state;
    struct worker *self = &all->workers[worker];
    uint64_t start = 0;
    RKS_TRY(start_worker(all, worker, err));
    RKS_TRY(
        rks_v3_first_start(self->collector, all->job->first_rank + (uint32_t)rank, &start, err));
    self->peaks[FIRST_START] = RKS_MAX(self->peaks[FIRST_START], ~start);
    return RKS_OK;
}

static rks_status find_cut(struct collection *all, rks_error *err)
{
    rks_v3_job *job = all->job;
    RKS_TRY(
        rks_parallel(job->ctx, job->budget.threads, job->rank_count, find_first_start, all, err));
    uint64_t inverted = 0;
    for (unsigned w = 0; w < job->budget.threads; w++) {
        inverted = RKS_MAX(inverted, all->workers[w].peaks[FIRST_START]);
        all->workers[w].peaks[FIRST_START] = 0;
    }
    RKS_TRY(rks_team_max(job->ctx, &inverted, 1, err));
    if (inverted) job->cut = ~inverted + RKS_MIN(job->settings.begin_ticks, inverted);
    return RKS_OK;
}

/* Turns the totals of each chunk of calls into those of the chunks before it. */
static void chain_calls(rks_v3_chunk *chunks, rks_v3_rank *rank)
{
    uint64_t waits = 0;
    uint64_t compute = 0;
    for (uint32_t c = 0; c < rank->call_chunks; c++) {
        rks_v3_chunk own = chunks[c];
        if (c > 0) compute += own.first_time - RKS_MIN(chunks[c - 1].last_end, own.first_time);
        chunks[c].index = rank->calls;
        chunks[c].waits = waits;
        chunks[c].compute = compute;
        rank->calls += own.count;
        waits += own.waits;
        compute += own.compute;
    }
}

/* Lists the chunks in the buffer by kind. The caller frees `*list`. */
static rks_status list_chunks(struct worker *self, uint32_t index, rks_v3_rank *rank,
                              rks_v3_chunk **list, rks_error *err)
{
    const rks_v3_chunk_buffer *buffer = &self->collector->buffer;
    uint32_t starts[RKS_EVENT_LIMIT + 1] = {0};
    for (size_t c = 0; c < buffer->chunks.count; c++)
        starts[buffer->chunks.items[c].kind + 1] += buffer->chunks.items[c].count > 0;
    rank->call_chunks = starts[RKS_V3_CALLS + 1];
    for (unsigned kind = 0; kind < RKS_EVENT_LIMIT; kind++)
        starts[kind + 1] += starts[kind];
    rank->chunk_count = starts[RKS_EVENT_LIMIT];
    rks_v3_chunk *chunks = *list = calloc(rank->chunk_count + (size_t)1, sizeof *chunks);
    if (!chunks) return rks_fail_memory(err);
    for (size_t c = 0; c < buffer->chunks.count; c++) {
        rks_v3_chunk chunk = buffer->chunks.items[c];
        if (chunk.count == 0) continue;
        chunk.rank = index;
        chunks[starts[chunk.kind]++] = chunk;
        rank->bytes += chunk.size;
        self->sums[ROWS_OF_KIND + chunk.kind] += chunk.count;
        self->peaks[FIRST_TIME] = RKS_MAX(self->peaks[FIRST_TIME], ~chunk.first_time);
        self->peaks[LAST_TIME] = RKS_MAX(self->peaks[LAST_TIME], chunk.last_time);
    }
    chain_calls(chunks, rank);
    if (rank->calls)
        self->peaks[FIRST_START] = RKS_MAX(self->peaks[FIRST_START], ~chunks[0].first_time);
    return RKS_OK;
}

static rks_status append_lists(struct collection *all, rks_error *err)
{
    rks_v3_job *job = all->job;
    for (rks_v3_chunk **list; *(list = &all->lists[all->listed_ranks]); all->listed_ranks++) {
        rks_v3_rank *rank = &job->ranks[all->listed_ranks];
        if ((all->chunks.count + rank->chunk_count) * sizeof **list > job->budget.index)
            return rks_fail(
                err, RKS_ERR_LIMIT,
                "%s: it has too many events for --memory %s; give it twice that or more",
                rks_trace_name(job->trace), rks_bytes((double)rks_memory(job->ctx)).text);
        if (!rks_array_reserve(&all->chunks, rank->chunk_count + (size_t)1))
            return rks_fail_memory(err);
        rank->first_chunk = all->chunks.count;
        memcpy(all->chunks.items + all->chunks.count, *list, rank->chunk_count * sizeof **list);
        all->chunks.count += rank->chunk_count;
        job->stored_bytes += rank->bytes;
        free(*list);
        *list = NULL;
    }
    return RKS_OK;
}

static rks_status collect_rank(void *state, size_t index, unsigned worker, rks_error *err)
{
    struct collection *all = state;
    struct worker *self = &all->workers[worker];
    rks_v3_rank *rank = &all->job->ranks[index];
    RKS_TRY(start_worker(all, worker, err));
    const rks_v3_collector *collector = self->collector;
    RKS_TRY(rks_v3_read_location(self->collector, all->job->first_rank + (uint32_t)index, err));
    for (unsigned fault = 0; fault < RKS_V3_FAULTS; fault++)
        self->sums[fault] += collector->pairing.faults[fault];
    self->sums[EVENTS] += collector->events;
    self->peaks[LAST_TIME] = RKS_MAX(self->peaks[LAST_TIME], collector->pairing.latest_end);
    if (collector->counters.count) {
        size_t size = collector->counters.count * sizeof *rank->counters;
        if (!(rank->counters = malloc(size))) return rks_fail_memory(err);
        memcpy(rank->counters, collector->counters.members, size);
        rank->counter_count = collector->counters.count;
    }
    rks_v3_chunk *list = NULL;
    RKS_TRY(list_chunks(self, (uint32_t)index, rank, &list, err));
    pthread_mutex_lock(&all->lock);
    all->lists[index] = list;
    rks_status st = append_lists(all, err);
    pthread_mutex_unlock(&all->lock);
    return st;
}

/* Compute time counts from the first call of any rank. */
static void settle_chunks(rks_v3_job *job, uint64_t first_start)
{
    for (rks_v3_chunk *chunk = job->chunks; chunk < job->chunks + job->chunk_count; chunk++) {
        if (chunk->kind == RKS_V3_CALLS)
            chunk->compute +=
                job->chunks[job->ranks[chunk->rank].first_chunk].first_time - first_start;
        job->largest_chunk = RKS_MAX(job->largest_chunk, chunk->size);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(rks_event_layouts[*(const uint8_t *)a].name,
                  rks_event_layouts[*(const uint8_t *)b].name);
}

static void list_sections(rks_v3_job *job, const uint64_t *rows_of_kind)
{
    job->calls = rows_of_kind[RKS_V3_CALLS];
    job->section_count = 1;
    for (unsigned kind = RKS_V3_CALLS + 1; kind < RKS_EVENT_LIMIT; kind++) {
        job->points += rows_of_kind[kind];
        if (rows_of_kind[kind]) job->section_kinds[job->section_count++] = (uint8_t)kind;
    }
    qsort(job->section_kinds + 1, job->section_count - 1, 1, by_name);
    for (uint32_t s = 0; s < job->section_count; s++)
        job->section_of[job->section_kinds[s]] = (uint8_t)s;
}

static rks_status mark_ranks(rks_v3_job *job, rks_error *err)
{
    size_t words = job->defs->location_count / sizeof(uint64_t) + 1;
    uint64_t *marks = rks_arena_alloc(&job->arena, words, sizeof *marks);
    if (!marks) return rks_fail_memory(err);
    job->marks = (uint8_t *)marks;
    for (uint32_t r = 0; r < job->rank_count; r++) {
        uint32_t location = job->first_rank + r;
        if (rks_trace_is_damaged(job->trace, location)) job->marks[location] |= RKS_V3_DAMAGED;
        if (job->ranks[r].calls && !job->ranks[r].counter_count)
            job->marks[location] |= RKS_V3_LACKS_COUNTERS;
    }
    return rks_team_sum(job->ctx, marks, words, err);
}

static rks_status gather_strings(struct collection *all, rks_error *err)
{
    RKS_ARRAY(rks_v3_string_use) uses = {0};
    bool has_room = true;
    for (unsigned w = 0; w < all->job->budget.threads; w++) {
        const rks_v3_collector *collector = all->workers[w].collector;
        for (size_t i = 0; has_room && collector && i < collector->points.uses.count; i++)
            has_room = rks_array_push(&uses, collector->points.uses.items[i]);
    }
    rks_status st = has_room ? rks_v3_number_strings(all->job, uses.items, uses.count, err)
                             : rks_fail_memory(err);
    free(uses.items);
    return st;
}

static rks_status collect(struct collection *all, rks_error *err)
{
    rks_v3_job *job = all->job;
    /* Version 3 defines `iter_index` by these exact names, not by what a region means. */
    for (uint32_t r = 0; r < job->defs->region_count; r++) {
        const char *name = job->defs->regions[r].name;
        all->is_wait[r] = strcmp(name, "MPI_Wait") == 0 || strcmp(name, "MPI_Waitall") == 0;
    }
    rks_progress_begin(job->ctx, "Reading events", job->estimated_events);
    if (job->settings.begin_ticks) RKS_TRY(find_cut(all, err));
    RKS_TRY(rks_parallel(job->ctx, job->budget.threads, job->rank_count, collect_rank, all, err));

    uint64_t sums[SUMS] = {0};
    uint64_t peaks[PEAKS] = {0};
    for (const struct worker *w = all->workers; w < all->workers + job->budget.threads; w++) {
        for (size_t i = 0; i < SUMS; i++)
            sums[i] += w->sums[i];
        for (size_t i = 0; i < PEAKS; i++)
            peaks[i] = RKS_MAX(peaks[i], w->peaks[i]);
    }
    RKS_TRY(rks_team_sum(job->ctx, sums, SUMS, err));
    RKS_TRY(rks_team_max(job->ctx, peaks, PEAKS, err));
    memcpy(job->faults, sums, sizeof job->faults);
    job->events = sums[EVENTS];
    list_sections(job, sums + ROWS_OF_KIND);
    bool is_empty = job->calls + job->points == 0;
    job->first_time = is_empty ? job->defs->origin : ~peaks[FIRST_TIME];
    job->last_time = is_empty ? job->defs->origin : peaks[LAST_TIME];
    job->chunks = all->chunks.items;
    job->chunk_count = all->chunks.count;
    all->chunks.items = NULL;
    if (job->chunks) settle_chunks(job, ~peaks[FIRST_START]);
    RKS_TRY(mark_ranks(job, err));
    return gather_strings(all, err);
}

rks_status rks_v3_collect(rks_v3_job *job, rks_error *err)
{
    struct collection all = {.job = job,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .lists = calloc(job->rank_count + (size_t)1, sizeof(rks_v3_chunk *)),
                             .is_wait =
                                 calloc(job->defs->region_count + (size_t)1, sizeof *all.is_wait),
                             .workers = calloc(job->budget.threads, sizeof *all.workers)};
    job->ranks = calloc(job->rank_count + (size_t)1, sizeof *job->ranks);
    rks_status st = all.lists && all.is_wait && all.workers && job->ranks ? collect(&all, err)
                                                                          : rks_fail_memory(err);
    for (unsigned w = 0; all.workers && w < job->budget.threads; w++)
        rks_v3_collector_close(all.workers[w].collector);
    for (uint32_t r = 0; all.lists && r < job->rank_count; r++)
        free(all.lists[r]);
    free(all.lists);
    free(all.chunks.items);
    free(all.workers);
    free(all.is_wait);
    return st;
}
