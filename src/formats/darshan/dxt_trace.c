#include "formats/darshan/dxt_trace.h"

#include "base/digits.h"
#include "base/shuffle.h"
#include "formats/darshan/dxt_gaps.h"
#include "formats/darshan/stripes.h"
#include "trace/define.h"
#include "trace/spool.h"
#include <inttypes.h>
#include <stdlib.h>

enum { TICKS_PER_SECOND = 1000000000, MOST_RANKS = 1 << 22, MOST_LANES = 64 };

/* Indices of the definitions, which are made in this order. A region is 2 * layer + 1 for a write.
 */
enum { OFFSET, SIZE, FILE_NAME, LAYOUT, OST, ATTRIBUTES };

static const struct layer {
    rks_darshan_module module;
    const char *name, *regions[2];
} layers[RKS_DXT_LAYERS] = {
    [RKS_DXT_MPIIO] = {RKS_DARSHAN_DXT_MPIIO, "MPI-IO", {"MPI-IO read", "MPI-IO write"}},
    [RKS_DXT_POSIX] = {RKS_DARSHAN_DXT_POSIX, "POSIX", {"POSIX read", "POSIX write"}},
};

/* A log stores requests file by file, so they are sorted by rank, layer and the first members. */
typedef struct request {
    uint64_t start; /* nanoseconds */
    uint64_t duration;
    uint64_t file;
    uint64_t region;
    uint64_t offset;
    uint64_t size;
} request;

typedef struct dxt_file {
    uint32_t name, layout;                /* strings */
    const rks_darshan_striping *striping; /* NULL unless on Lustre */
} dxt_file;

/* One row of a rank's layer, being filled. */
typedef struct lane {
    uint64_t end;
    rks_spool spool;
} lane;

typedef struct builder {
    rks_darshan *log;
    rks_defs *defs;
    rks_spools spools;
    rks_context *alone; /* every process of a team sorts all requests, on one thread */
    rks_shuffle *sorter;
    rks_shuffled *next; /* of the sorted requests */
    size_t next_part;
    rks_darshan_stripes stripes;
    RKS_ARRAY(dxt_file) files;
    uint32_t ranks;
    uint32_t layer; /* being read */
    rks_dxt_traced traced;
    uint64_t requests[RKS_DXT_LAYERS];
    uint64_t first, last, strays, shortened;
    rks_map file_index;
    rks_names hosts;
    uint32_t *by_rank; /* its host + 1, or 0; later its first location */
    lane lanes[MOST_LANES];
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
    dxt_file file = {.name = rks_define_string(b->defs, name && *name ? name : unnamed),
                     .striping = rks_darshan_striping_of(&b->stripes, id)};
    if (file.striping && file.striping->component_count == 0) file.striping = NULL;
    if (file.striping) file.layout = define_layout(b->defs, file.striping);
    index = (uint32_t)b->files.count;
    bool added = file.name != RKS_NONE && file.layout != RKS_NONE &&
                 rks_array_push(&b->files, file) && rks_map_put(&b->file_index, id, index);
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
            uint64_t start = ticks_of(segments[i].start);
            uint64_t end = RKS_MAX(ticks_of(segments[i].end), start);
            request added = {start,
                             end - start,
                             file,
                             2 * b->layer + (done < record->write_count),
                             (uint64_t)segments[i].offset,
                             (uint64_t)segments[i].length};
            b->first = RKS_MIN(b->first, start);
            b->last = RKS_MAX(b->last, end);
            rks_shuffle_put(b->sorter, 0, group, (const uint64_t *)&added,
                            sizeof added / sizeof(uint64_t));
        }
        b->requests[b->layer] += count;
    }
    return RKS_OK;
}

/* The first row that is free by `start`, else a new one, else the one that is free soonest. */
static lane *choose_lane(lane *lanes, size_t *used, uint64_t start)
{
    lane *soonest = lanes;
    for (lane *row = lanes; row < lanes + *used; row++) {
        if (row->end <= start) return row;
        if (row->end < soonest->end) soonest = row;
    }
    return *used == MOST_LANES ? soonest : &lanes[(*used)++];
}

static rks_status place_request(builder *b, const request *placed, lane *row, rks_error *err)
{
    const dxt_file *file = &b->files.items[placed->file];
    rks_attribute_value values[ATTRIBUTES] = {{0, OFFSET, RKS_TYPE_INT64, placed->offset},
                                              {0, SIZE, RKS_TYPE_INT64, placed->size},
                                              {0, FILE_NAME, RKS_TYPE_STRING, file->name},
                                              {0, LAYOUT, RKS_TYPE_STRING, file->layout}};
    size_t count = file->striping ? OST : LAYOUT;
    if (file->striping && placed->region / 2 == RKS_DXT_POSIX) {
        rks_darshan_ost_walk walk = rks_darshan_walk_osts(
            file->striping, &(rks_darshan_segment){(int64_t)placed->offset, (int64_t)placed->size});
        const int64_t *ost = rks_darshan_next_ost(&walk);
        if (ost) values[count++] = (rks_attribute_value){0, OST, RKS_TYPE_INT64, (uint64_t)*ost};
    }
    b->shortened += placed->start < row->end;
    uint64_t start = RKS_MAX(placed->start, row->end);
    row->end = RKS_MAX(placed->start + placed->duration, start);
    rks_store *store = b->spools.store;
    RKS_TRY(rks_spool_put(&row->spool, store, RKS_EVENT_ENTER, start, &placed->region, values,
                          count, err));
    return rks_spool_put(&row->spool, store, RKS_EVENT_LEAVE, row->end, &placed->region, NULL, 0,
                         err);
}

static rks_status fill_lanes(builder *b, uint32_t group, size_t *used, rks_error *err)
{
    *used = 1;
    while (b->next_part < rks_shuffle_parts(b->sorter) &&
           rks_shuffle_part_start(b->sorter, b->next_part) <= group)
        b->next = rks_shuffle_read(b->sorter, 0, b->next_part++);
    for (; b->next->bucket == group; rks_shuffle_next(b->next)) {
        const request *placed = (const request *)b->next->words;
        RKS_TRY(place_request(b, placed, choose_lane(b->lanes, used, placed->start), err));
    }
    return rks_shuffle_check(b->next, err);
}

/* Ranks without requests get their rows too, so that every row's rank is the job's. */
static rks_status define_rank(builder *b, uint32_t rank, rks_error *err)
{
    char name[48];
    snprintf(name, sizeof name, "MPI Rank %" PRIu32, rank);
    uint32_t process = rks_define_process(b->defs, name, b->by_rank[rank]);
    b->by_rank[rank] = (uint32_t)b->spools.by_location.count;
    for (uint32_t layer = 0; layer < RKS_DXT_LAYERS; layer++) {
        size_t used = 0;
        if (b->requests[layer]) RKS_TRY(fill_lanes(b, rank * RKS_DXT_LAYERS + layer, &used, err));
        for (size_t i = 0; i < used; i++) {
            rks_spool *spool = &b->lanes[i].spool;
            RKS_TRY(rks_spool_finish(spool, b->spools.store, err));
            snprintf(name, sizeof name, "%s %zu", layers[layer].name, i + 1);
            rks_define_location(b->defs, i ? name : layers[layer].name,
                                OTF2_LOCATION_TYPE_CPU_THREAD, process, spool->events);
            if (!rks_array_push(&b->spools.by_location, *spool)) return rks_fail_memory(err);
            b->lanes[i] = (lane){0};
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
    RKS_TRY(rks_darshan_stripes_load(&b->stripes, log, err));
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
    b->by_rank = calloc(b->ranks, sizeof *b->by_rank);
    if (!b->by_rank) return rks_fail_memory(err);
    RKS_TRY(rks_defs_open(&b->defs, err));
    RKS_TRY(rks_spools_open(ctx, &b->spools, err));
    RKS_TRY(rks_context_copy(ctx, &b->alone, err));
    RKS_TRY(rks_context_store(b->alone, "workers", "1", err));
    RKS_TRY(rks_shuffle_open(b->alone, b->ranks * RKS_DXT_LAYERS,
                             rks_budget_share(ctx, RKS_USE_INPUT_SORT), &b->sorter, err));

    RKS_TRY(read_requests(b, err));
    if (b->first > b->last) return refuse_untraced(log, err);
    RKS_TRY(rks_shuffle_seal(b->sorter, err));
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
    for (size_t i = 0; i < MOST_LANES; i++)
        rks_spool_release(&b.lanes[i].spool);
    free(b.files.items);
    rks_darshan_stripes_release(&b.stripes);
    free(b.by_rank);
    rks_names_release(&b.hosts);
    rks_map_release(&b.file_index);
    rks_shuffle_close(b.sorter);
    rks_context_close(b.alone);
    rks_darshan_close(b.log);
    if (st != RKS_OK) {
        rks_defs_close(b.defs);
        rks_spools_release(&b.spools);
        return st;
    }
    RKS_TRY(rks_spools_into_trace(ctx, path, b.defs, &b.spools, out, err));
    rks_trace_set_extent(*out, b.first, b.last);
    return RKS_OK;
}
