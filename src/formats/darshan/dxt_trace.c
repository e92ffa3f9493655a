#include "formats/darshan/dxt_trace.h"

#include "base/digits.h"
#include "formats/darshan/dxt_gaps.h"
#include "formats/darshan/dxt_rows.h"
#include "trace/define.h"
#include <inttypes.h>
#include <stdlib.h>

enum { TICKS_PER_SECOND = 1000000000, MOST_RANKS = 1 << 22, MOST_LANES = 64 };

static const struct layer {
    rks_darshan_module module;
    const char *name, *regions[2];
} layers[RKS_DXT_LAYERS] = {
    [RKS_DXT_MPIIO] = {RKS_DARSHAN_DXT_MPIIO, "MPI-IO", {"MPI-IO read", "MPI-IO write"}},
    [RKS_DXT_POSIX] = {RKS_DARSHAN_DXT_POSIX, "POSIX", {"POSIX read", "POSIX write"}},
};

/* One row of a rank's layer, being filled. */
typedef struct lane {
    uint64_t end, requests;
    uint32_t first_page, last_page;
    uint32_t count;
    rks_dxt_request page[RKS_DXT_PAGE];
} lane;

typedef struct builder {
    rks_darshan *log;
    rks_defs *defs;
    rks_dxt_rows *rows;
    rks_dxt_sorter *sorter;
    uint32_t ranks;
    uint32_t layer; /* being read */
    uint64_t requests[RKS_DXT_LAYERS];
    rks_dxt_traced traced;
    uint64_t first, last, strays, shortened;
    rks_map file_index;
    rks_names hosts;
    uint32_t *by_rank; /* its host + 1, or 0; later its first location */
    lane *lanes;
} builder;

/* "BEGIN:STRIPE_SIZE:OST,OST" for each component, joined by ';'. */
static uint32_t define_layout(rks_defs *defs, const rks_darshan_striping *striping)
{
    char *text =
        malloc((2 * striping->component_count + striping->ost_count + 1) * RKS_INTEGER_ROOM);
    if (!text) return RKS_NONE;
    char *at = text;
    const int64_t *ost = striping->osts;
    for (size_t i = 0; i < striping->component_count; i++) {
        const rks_darshan_component *component = &striping->components[i];
        at = rks_write_i64(stpcpy(at, i ? ";" : ""), component->extent_start);
        at = stpcpy(rks_write_i64(stpcpy(at, ":"), component->stripe_size), ":");
        for (int64_t k = 0; k < component->stripe_count; k++)
            at = rks_write_i64(stpcpy(at, k ? "," : ""), *ost++);
    }
    *at = 0;
    uint32_t string = rks_define_string(defs, text);
    free(text);
    return string;
}

/* RKS_NONE if memory is short. */
static uint32_t find_file(builder *b, uint64_t id)
{
    uint32_t index = rks_map_get(&b->file_index, id);
    if (index != RKS_NONE) return index;
    char unnamed[48];
    snprintf(unnamed, sizeof unnamed, "record %" PRIu64, id);
    const char *name = rks_darshan_name_of(b->log, id);
    rks_dxt_file file = {.name = rks_define_string(b->defs, name && *name ? name : unnamed),
                         .striping = rks_darshan_striping_of(&b->rows->stripes, id)};
    if (file.striping && file.striping->component_count == 0) file.striping = NULL;
    if (file.striping) file.layout = define_layout(b->defs, file.striping);
    index = (uint32_t)b->rows->files.count;
    bool added = file.name != RKS_NONE && file.layout != RKS_NONE &&
                 rks_array_push(&b->rows->files, file) && rks_map_put(&b->file_index, id, index);
    return added ? index : RKS_NONE;
}

static uint64_t ticks_of(double seconds)
{
    return seconds > 0 ? (uint64_t)(RKS_MIN(seconds, 4e9) * TICKS_PER_SECOND + 0.5) : 0;
}

static rks_status add_record(void *user, const rks_darshan_record *record,
                             rks_darshan_reader *reader, rks_error *err)
{
    builder *b = user;
    if (record->rank < 0 || record->rank >= b->ranks) {
        b->strays++;
        return RKS_OK;
    }
    uint32_t group = (uint32_t)record->rank * RKS_DXT_LAYERS + b->layer;
    uint32_t file = find_file(b, record->id);
    uint32_t host = rks_names_add(&b->hosts, record->host, strlen(record->host));
    if (file == RKS_NONE || host == RKS_NONE) return rks_fail_memory(err);
    b->by_rank[record->rank] = host + 1;
    b->traced.reads[b->layer] += record->read_count;
    b->traced.writes[b->layer] += record->write_count;

    size_t count = 1;
    for (uint64_t done = 0; count > 0; done += count) {
        const rks_darshan_segment *segments = NULL;
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
        for (size_t i = 0; i < count; i++) {
            rks_dxt_request request = {ticks_of(segments[i].start),
                                       ticks_of(segments[i].end),
                                       segments[i].offset,
                                       segments[i].length,
                                       file,
                                       2 * b->layer + (done < record->write_count)};
            request.end = RKS_MAX(request.end, request.start);
            b->first = RKS_MIN(b->first, request.start);
            b->last = RKS_MAX(b->last, request.end);
            RKS_TRY(rks_dxt_sorter_add(b->sorter, group, &request, err));
        }
        b->requests[b->layer] += count;
    }
    return RKS_OK;
}

static rks_status store_page(rks_dxt_rows *rows, lane *row, rks_error *err)
{
    rks_dxt_page page = {.count = row->count, .next = RKS_NONE};
    if (row->count == 0) return RKS_OK;
    RKS_TRY(
        rks_store_put(rows->store, row->page, row->count * sizeof *row->page, &page.place, err));
    if (!rks_array_push(&rows->pages, page)) return rks_fail_memory(err);
    uint32_t *link =
        row->first_page == RKS_NONE ? &row->first_page : &rows->pages.items[row->last_page].next;
    *link = row->last_page = (uint32_t)rows->pages.count - 1;
    row->requests += row->count;
    row->count = 0;
    return RKS_OK;
}

static void clear_lane(lane *row)
{
    row->end = row->requests = row->count = 0;
    row->first_page = RKS_NONE;
}

/* The first row that is free by `start`, else a new one, else the one that is free soonest. */
static lane *choose_lane(lane *lanes, size_t *used, uint64_t start)
{
    lane *soonest = lanes;
    for (lane *row = lanes; row < lanes + *used; row++) {
        if (row->end <= start) return row;
        if (row->end < soonest->end) soonest = row;
    }
    if (*used == MOST_LANES) return soonest;
    clear_lane(&lanes[*used]);
    return &lanes[(*used)++];
}

static rks_status fill_lanes(builder *b, uint32_t group, size_t *used, rks_error *err)
{
    *used = 1;
    clear_lane(b->lanes);
    RKS_TRY(rks_dxt_sorter_start(b->sorter, group, err));
    for (;;) {
        const rks_dxt_request *request = NULL;
        RKS_TRY(rks_dxt_sorter_next(b->sorter, &request, err));
        if (!request) return RKS_OK;
        lane *row = choose_lane(b->lanes, used, request->start);
        rks_dxt_request *placed = &row->page[row->count++];
        *placed = *request;
        b->shortened += placed->start < row->end;
        placed->start = RKS_MAX(placed->start, row->end);
        row->end = placed->end = RKS_MAX(placed->end, placed->start);
        if (row->count == RKS_DXT_PAGE) RKS_TRY(store_page(b->rows, row, err));
    }
}

/* Ranks without requests get their rows too, so that every row's rank is the job's. */
static rks_status define_rank(builder *b, uint32_t rank, rks_error *err)
{
    char name[48];
    snprintf(name, sizeof name, "MPI Rank %" PRIu32, rank);
    uint32_t process = rks_define_process(b->defs, name, b->by_rank[rank]);
    b->by_rank[rank] = (uint32_t)b->rows->first_pages.count;
    for (uint32_t layer = 0; layer < RKS_DXT_LAYERS; layer++) {
        size_t used = 0;
        if (b->requests[layer]) RKS_TRY(fill_lanes(b, rank * RKS_DXT_LAYERS + layer, &used, err));
        for (size_t i = 0; i < used; i++) {
            RKS_TRY(store_page(b->rows, &b->lanes[i], err));
            snprintf(name, sizeof name, "%s %zu", layers[layer].name, i + 1);
            rks_define_location(b->defs, i ? name : layers[layer].name,
                                OTF2_LOCATION_TYPE_CPU_THREAD, process, 2 * b->lanes[i].requests);
            if (!rks_array_push(&b->rows->first_pages, b->lanes[i].first_page))
                return rks_fail_memory(err);
        }
    }
    return RKS_OK;
}

static void define_vocabulary(builder *b)
{
    const rks_darshan_job *job = &b->log->job;
    bool dated = job->start_s > 0 && job->start_s < 9000000000;
    rks_define_clock(b->defs, TICKS_PER_SECOND, 0, b->last,
                     dated ? (uint64_t)job->start_s * TICKS_PER_SECOND + (uint64_t)job->start_ns
                           : 0);
    rks_define_property(b->defs, "RANKSCOPE::KIND", "darshan");
    rks_define_property(b->defs, "creator", "Darshan DXT");
    rks_define_property(b->defs, "description", job->exe);
    for (size_t region = 0; region < 2 * (size_t)RKS_DXT_LAYERS; region++)
        rks_define_region(b->defs, layers[region / 2].regions[region % 2], OTF2_PARADIGM_USER,
                          OTF2_REGION_ROLE_FILE_IO, NULL, 0);
    rks_define_attribute(b->defs, "offset", RKS_TYPE_INT64);
    rks_define_attribute(b->defs, "size", RKS_TYPE_INT64);
    rks_define_attribute(b->defs, "file", RKS_TYPE_STRING);
    rks_define_attribute(b->defs, "layout", RKS_TYPE_STRING);
    rks_define_attribute(b->defs, "ost", RKS_TYPE_INT64);
    /* Ranks whose host is unknown hang on the machine itself. */
    uint32_t machine = rks_define_node(b->defs, "machine", "machine", RKS_NONE);
    for (size_t host = 0; host < b->hosts.texts.count; host++)
        rks_define_node(b->defs, b->hosts.texts.items[host], "node", machine);
}

static rks_status read_requests(builder *b, rks_error *err)
{
    rks_darshan *log = b->log;
    RKS_TRY(rks_darshan_stripes_load(&b->rows->stripes, log, err));
    for (b->layer = 0; b->layer < RKS_DXT_LAYERS; b->layer++) {
        RKS_TRY(rks_darshan_each(log, layers[b->layer].module, add_record, b, err));
        if (log->regions[layers[b->layer].module].incomplete)
            rks_warn(log->ctx, "%s: the recorder ran out of room, so later %s requests are missing",
                     log->path, layers[b->layer].name);
    }
    if (b->strays)
        rks_warn_damage(log->ctx,
                        "%s: leaving out %" PRIu64 " DXT records of ranks that the job lacks",
                        log->path, b->strays);
    return RKS_OK;
}

static rks_status refuse_untraced(const rks_darshan *log, rks_error *err)
{
    if (rks_darshan_is_damaged(log))
        return rks_fail(err, RKS_ERR_FORMAT, "%s: the log is damaged, and no DXT request is intact",
                        log->path);
    return rks_fail(
        err, RKS_ERR_FORMAT,
        "%s: the log has counters but no DXT trace of single requests; to get one, run the job "
        "with DXT_ENABLE_IO_TRACE=1 or under `rankscope record --dxt`",
        log->path);
}

static rks_status build(rks_context *ctx, const char *path, builder *b, rks_error *err)
{
    RKS_TRY(rks_darshan_open(ctx, path, &b->log, err));
    const rks_darshan *log = b->log;
    if (!log->regions[RKS_DARSHAN_DXT_POSIX].readable &&
        !log->regions[RKS_DARSHAN_DXT_MPIIO].readable)
        return refuse_untraced(log, err);
    if (log->job.nprocs > MOST_RANKS)
        return rks_fail(err, RKS_ERR_LIMIT, "%s: a timeline holds at most %d ranks", path,
                        MOST_RANKS);
    b->ranks = (uint32_t)RKS_MAX(log->job.nprocs, 1);
    b->rows = calloc(1, sizeof *b->rows);
    b->by_rank = calloc(b->ranks, sizeof *b->by_rank);
    b->lanes = malloc(MOST_LANES * sizeof *b->lanes);
    if (!b->rows || !b->by_rank || !b->lanes) return rks_fail_memory(err);
    RKS_TRY(rks_defs_open(&b->defs, err));
    RKS_TRY(rks_store_open(ctx, rks_memory(ctx) / 8, &b->rows->store, err));
    RKS_TRY(rks_dxt_sorter_open(ctx, &b->sorter, err));

    RKS_TRY(read_requests(b, err));
    if (b->first > b->last) return refuse_untraced(log, err);
    define_vocabulary(b);
    RKS_TRY(rks_dxt_note_gaps(b->log, &b->traced, b->defs, err));
    for (uint32_t rank = 0; rank < b->ranks; rank++)
        RKS_TRY(define_rank(b, rank, err));
    if (b->shortened)
        rks_warn(ctx,
                 "%s: a rank had more than %d requests going at once, so %" PRIu64
                 " are drawn as starting later",
                 path, MOST_LANES, b->shortened);
    rks_define_world(b->defs, OTF2_PARADIGM_MPI, b->by_rank, b->ranks);
    return rks_defs_finish(b->defs, err);
}

rks_status rks_dxt_open_trace(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    builder b = {.first = UINT64_MAX};
    rks_status st = build(ctx, path, &b, err);
    free(b.lanes);
    free(b.by_rank);
    rks_names_release(&b.hosts);
    rks_map_release(&b.file_index);
    rks_dxt_sorter_close(b.sorter);
    rks_darshan_close(b.log);
    if (st != RKS_OK) {
        rks_defs_close(b.defs);
        rks_dxt_source.close(b.rows);
        return st;
    }
    RKS_TRY(rks_trace_create(ctx, path, b.defs, &rks_dxt_source, b.rows, out, err));
    rks_trace_set_extent(*out, b.first, b.last);
    return RKS_OK;
}
