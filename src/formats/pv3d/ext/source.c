/* The extensions as a trace source. */
#include "formats/pv3d/ext/tile_merger.h"
#include "trace/checkpoints.h"
#include "trace/spool.h"
#include <pthread.h>
#include <stdlib.h>

enum { BANDS_AHEAD = 16 };

typedef struct input_tile {
    rks_ext_link link;
    unsigned input;
} input_tile;

typedef struct band {
    const input_tile *tiles; /* by time */
    size_t tile_count;
    pthread_mutex_t lock;
    bool is_spooled;
} band;

typedef struct row {
    rks_spool spool;
    rks_cutter cutter;
    band *band; /* NULL if it has no events */
    uint64_t events;
    uint32_t location;
} row;

typedef struct archive {
    rks_ext_file *file;
    rks_trace *trace;
    rks_store *store;
    RKS_ARRAY(input_tile) tiles;
    RKS_ARRAY(band) bands;
    row *rows;
    uint32_t row_count;
    uint32_t *row_of_location;
    uint64_t origin;
    RKS_ARRAY(rks_checkpoint) checkpoints;
    rks_cut_span span; /* that the spools hold */
} archive;

typedef struct cursor {
    archive *from;
    rks_ext_tile_merger *merger;
    rks_events merged;
    rks_events cut;
    rks_spool_reader reader;
} cursor;

static void forget_row(row *forgotten)
{
    rks_spool_release(&forgotten->spool);
    free(forgotten->cutter.open.items);
    forgotten->cutter = (rks_cutter){0};
}

static void close_archive(void *state)
{
    archive *from = state;
    for (uint32_t i = 0; i < from->row_count; i++)
        forget_row(&from->rows[i]);
    free(from->checkpoints.items);
    rks_ext_close(from->file);
    rks_store_close(from->store);
    free(from->tiles.items);
    free(from->bands.items);
    free(from->rows);
    free(from->row_of_location);
    free(from);
}

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    (void)trace;
    cursor *at = *out = calloc(1, sizeof *at);
    if (!at) return rks_fail_memory(err);
    at->from = state;
    return RKS_OK;
}

static void close_cursor(void *state)
{
    cursor *at = state;
    if (!at) return;
    rks_ext_tile_merger_close(at->merger);
    rks_events_release(&at->merged);
    rks_events_release(&at->cut);
    free(at->reader.scratch.items);
    free(at);
}

static rks_status spool_row(cursor *at, row *next_row, rks_error *err)
{
    archive *from = at->from;
    rks_cutter *cutter = &next_row->cutter;
    RKS_TRY(rks_ext_merge_row(at->merger, &at->merged, err));
    if (!from->span.from && !from->span.to)
        return rks_spool_add(&next_row->spool, from->store, &at->merged, err);
    size_t depth;
    const uint32_t *open = rks_ext_tile_merger_open_calls(at->merger, &depth);
    cutter->open.count = 0;
    if (!rks_array_reserve(&cutter->open, depth)) return rks_fail_memory(err);
    for (size_t i = 0; i < depth; i++)
        cutter->open.items[cutter->open.count++] = open[i];
    if (!rks_cutter_take(cutter, rks_trace_defs(from->trace), from->span, &at->merged, &at->cut))
        return rks_fail_memory(err);
    return rks_spool_add(&next_row->spool, from->store, &at->cut, err);
}

static rks_status spool_tiles(cursor *at, const band *rows, rks_error *err)
{
    archive *from = at->from;
    if (!at->merger)
        RKS_TRY(
            rks_ext_tile_merger_open(from->file, rks_trace_defs(from->trace), &at->merger, err));
    uint64_t covered = 0;
    for (size_t next = 0; next < rows->tile_count;) {
        const rks_ext_box *box = &rows->tiles[next].link.box;
        const rks_ext_link *links[RKS_EXT_INPUTS] = {0};
        for (; next < rows->tile_count && !memcmp(&rows->tiles[next].link.box, box, sizeof *box);
             next++)
            links[rows->tiles[next].input] = &rows->tiles[next].link;
        if (box->begin < covered) return rks_ext_fail(from->file, err, "its tiles overlap");
        covered = box->begin + box->length;
        if (from->span.from && from->origin + covered <= from->span.from->first_enter) continue;
        if (from->span.to && from->origin + box->begin > from->span.to->last_leave) break;
        RKS_TRY(rks_check_cancel(rks_trace_context(from->trace), err));
        RKS_TRY(rks_ext_tile_merger_load(at->merger, links, err));
        for (uint32_t i = box->first; i < box->first + box->count; i++)
            RKS_TRY(spool_row(at, &from->rows[i], err));
    }
    return RKS_OK;
}

/* A damaged tile ends the band's rows there. The caller holds the band's lock. */
static rks_status spool_band(cursor *at, band *rows, rks_error *err)
{
    if (rows->is_spooled) return RKS_OK;
    archive *from = at->from;
    const rks_ext_box *box = &rows->tiles->link.box;
    rks_error fault = {0};
    rks_status status = spool_tiles(at, rows, &fault);
    bool is_damaged = status == RKS_ERR_FORMAT;
    if (is_damaged) {
        if (rks_trace_notice(from->trace, RKS_NONE, RKS_NOTICE_EVENTS))
            rks_warn_damage(rks_trace_context(from->trace), "%s", fault.message);
        status = RKS_OK;
    }
    for (uint32_t i = box->first; i < box->first + box->count; i++) {
        if (is_damaged) rks_trace_notice(from->trace, from->rows[i].location, RKS_NOTICE_EVENTS);
        if (status == RKS_OK) status = rks_spool_finish(&from->rows[i].spool, from->store, &fault);
    }
    for (uint32_t i = box->first; status != RKS_OK && i < box->first + box->count; i++)
        forget_row(&from->rows[i]);
    rows->is_spooled = status == RKS_OK;
    return status == RKS_OK ? RKS_OK : rks_fail(err, status, "%s", fault.message);
}

/* Rather than wait for the thread that is spooling its band, a reader spools one of the next. */
static rks_status lock_band(cursor *at, band *wanted, rks_error *err)
{
    const band *end = at->from->bands.items + at->from->bands.count;
    for (band *other = wanted + 1; other < end && other <= wanted + BANDS_AHEAD; other++) {
        if (pthread_mutex_trylock(&wanted->lock) == 0) return RKS_OK;
        if (pthread_mutex_trylock(&other->lock) != 0) continue;
        rks_status status = spool_band(at, other, err);
        pthread_mutex_unlock(&other->lock);
        RKS_TRY(status);
    }
    pthread_mutex_lock(&wanted->lock);
    return RKS_OK;
}

static rks_status start(void *state, uint32_t location, rks_error *err)
{
    cursor *at = state;
    const row *wanted = &at->from->rows[at->from->row_of_location[location]];
    at->reader.spool = &wanted->spool;
    at->reader.next_chunk = 0;
    if (!wanted->band) return RKS_OK;
    RKS_TRY(lock_band(at, wanted->band, err));
    rks_status status = spool_band(at, wanted->band, err);
    pthread_mutex_unlock(&wanted->band->lock);
    return status;
}

static rks_status next(void *state, rks_events *events, rks_error *err)
{
    cursor *at = state;
    return rks_spool_read(&at->reader, at->from->store, events, err);
}

static uint64_t estimate(void *state, uint32_t location)
{
    const archive *from = state;
    return from->rows[from->row_of_location[location]].events;
}

static bool focus(void *state, uint64_t begin, uint64_t end)
{
    archive *from = state;
    rks_cut_span span =
        rks_checkpoints_around(from->checkpoints.items, from->checkpoints.count, begin, end);
    if (span.from == from->span.from && span.to == from->span.to) return span.from || span.to;
    from->span = span;
    for (uint32_t i = 0; i < from->row_count; i++)
        forget_row(&from->rows[i]);
    for (size_t i = 0; i < from->bands.count; i++)
        from->bands.items[i].is_spooled = false;
    return span.from || span.to;
}

static const rks_source source = {.open_cursor = open_cursor,
                                  .start = start,
                                  .next = next,
                                  .close_cursor = close_cursor,
                                  .estimate = estimate,
                                  .focus = focus,
                                  .close = close_archive};

/* Scratch for opening. */
typedef struct opener {
    archive *from;
    rks_ext_links links;
    rks_ext_tile tile;
    RKS_ARRAY(uint8_t) packed;
} opener;

static int compare_links(const void *left, const void *right)
{
    const rks_ext_box *a = &((const rks_ext_link *)left)->box;
    const rks_ext_box *b = &((const rks_ext_link *)right)->box;
    if (a->first != b->first) return a->first < b->first ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static rks_status list_layer(opener *in, const char *name, rks_error *err)
{
    in->links.count = 0;
    RKS_TRY(rks_ext_list(in->from->file, rks_ext_root_of(in->from->file, name), &in->links, err));
    if (in->links.count)
        qsort(in->links.items, in->links.count, sizeof(rks_ext_link), compare_links);
    return RKS_OK;
}

static rks_status read_definitions(opener *in, rks_defs **defs, rks_error *err)
{
    const rks_ext_file *file = in->from->file;
    RKS_TRY(list_layer(in, "def:records", err));
    if (in->links.count == 0) return rks_ext_fail(file, err, "it has no definitions");
    for (size_t i = 0; i < in->links.count; i++) {
        RKS_TRY(rks_ext_load(file, &in->links.items[i], &in->tile, err));
        rks_ext_values column = rks_ext_find(&in->tile, "bytes");
        size_t size;
        const char *bytes = rks_ext_next_text(&column, &size);
        if (!rks_array_reserve(&in->packed, size + 1)) return rks_fail_memory(err);
        memcpy(in->packed.items + in->packed.count, bytes, size);
        in->packed.count += size;
    }
    rks_status status = rks_defs_unpack(in->packed.items, in->packed.count, defs, err);
    if (status == RKS_ERR_FORMAT || status == RKS_ERR_LIMIT)
        rks_error_prefix(err, "%s", file->path);
    return status;
}

/* The file's own order of rows counts, whatever order this build would choose. */
static rks_status read_rows(opener *in, uint32_t count, rks_error *err)
{
    archive *from = in->from;
    from->rows = calloc((size_t)count + 1, sizeof *from->rows);
    from->row_of_location = malloc(((size_t)count + 1) * sizeof(uint32_t));
    if (!from->rows || !from->row_of_location) return rks_fail_memory(err);
    memset(from->row_of_location, UINT8_MAX, count * sizeof(uint32_t));
    RKS_TRY(list_layer(in, "rows", err));
    for (const rks_ext_link *page = in->links.items; page < in->links.items + in->links.count;
         page++) {
        RKS_TRY(rks_ext_load(from->file, page, &in->tile, err));
        rks_ext_values locations = rks_ext_find(&in->tile, "location");
        for (uint32_t i = 0; i < page->box.count; i++) {
            uint64_t location = rks_ext_next(&locations);
            if (location >= count || from->row_of_location[location] != RKS_NONE)
                return rks_ext_fail(from->file, err, "a row has no location of its own");
            from->rows[from->row_count].location = (uint32_t)location;
            from->row_of_location[location] = from->row_count++;
        }
    }
    return from->row_count == count ? RKS_OK : rks_ext_fail(from->file, err, "rows are missing");
}

static rks_status read_row_sizes(opener *in, rks_error *err)
{
    archive *from = in->from;
    RKS_TRY(list_layer(in, "row_names", err));
    row *next_row = from->rows;
    for (const rks_ext_link *page = in->links.items; page < in->links.items + in->links.count;
         page++) {
        RKS_TRY(rks_ext_load(from->file, page, &in->tile, err));
        rks_ext_values events = rks_ext_find(&in->tile, "events");
        rks_ext_values damaged = rks_ext_find(&in->tile, "damaged");
        for (uint32_t i = 0; i < page->box.count && next_row < from->rows + from->row_count; i++) {
            uint64_t stated = rks_ext_next(&events);
            next_row->events = RKS_MIN(stated, from->file->size);
            if (rks_ext_next(&damaged))
                rks_trace_notice(from->trace, next_row->location, RKS_NOTICE_EVENTS);
            next_row++;
        }
    }
    return RKS_OK;
}

static rks_status read_checkpoints(opener *in, rks_error *err)
{
    archive *from = in->from;
    RKS_TRY(list_layer(in, "checkpoints", err));
    if (in->links.count == 0) return RKS_OK;
    RKS_TRY(rks_ext_load(from->file, in->links.items, &in->tile, err));
    rks_ext_values enters = rks_ext_find(&in->tile, "first_enter");
    rks_ext_values ends = rks_ext_find(&in->tile, "first_end");
    rks_ext_values leaves = rks_ext_find(&in->tile, "last_leave");
    for (size_t i = RKS_MIN(in->links.items->box.count, in->tile.bytes.count); i > 0; i--) {
        rks_checkpoint added = {from->origin + rks_ext_next(&enters),
                                from->origin + rks_ext_next(&ends),
                                from->origin + rks_ext_next(&leaves)};
        if (!rks_array_push(&from->checkpoints, added)) return rks_fail_memory(err);
    }
    return RKS_OK;
}

static rks_status read_alignment(const archive *from, rks_error *err)
{
    const rks_ext_tile *directory = &from->file->directory;
    if (!rks_ext_scalar(directory, "clocks_aligned")) return RKS_OK;
    rks_alignment done = {.moved_ranks = (uint32_t)rks_ext_scalar(directory, "clocks_moved"),
                          .unknown_ranks = (uint32_t)rks_ext_scalar(directory, "clocks_unknown"),
                          .spread = rks_ext_scalar(directory, "clock_spread"),
                          .uncertainty = rks_ext_scalar(directory, "clock_uncertainty"),
                          .largest_drift = (double)rks_ext_scalar(directory, "clock_drift") / 1e12};
    return rks_trace_set_alignment(from->trace, &done, err);
}

static rks_status find_bands(opener *in, rks_error *err)
{
    static const char *const layers[RKS_EXT_INPUTS] = {"calls", "events", "samples"};
    archive *from = in->from;
    for (unsigned input = 0; input < RKS_EXT_INPUTS; input++) {
        RKS_TRY(list_layer(in, layers[input], err));
        for (size_t i = 0; i < in->links.count; i++)
            if (!rks_array_push(&from->tiles, (input_tile){in->links.items[i], input}))
                return rks_fail_memory(err);
    }
    if (from->tiles.count == 0) return RKS_OK;
    qsort(from->tiles.items, from->tiles.count, sizeof(input_tile), compare_links);
    if (!rks_array_reserve(&from->bands, (size_t)from->row_count + 1)) return rks_fail_memory(err);
    uint32_t covered = 0;
    for (size_t first = 0, end = 0; first < from->tiles.count; first = end) {
        const rks_ext_box *box = &from->tiles.items[first].link.box;
        if (box->first < covered || box->count == 0 || box->first + box->count > from->row_count)
            return rks_ext_fail(from->file, err, "its tiles overlap or lie outside its rows");
        covered = box->first + box->count;
        while (end < from->tiles.count && from->tiles.items[end].link.box.first == box->first &&
               from->tiles.items[end].link.box.count == box->count)
            end++;
        band *added = &from->bands.items[from->bands.count++];
        *added = (band){from->tiles.items + first, end - first, PTHREAD_MUTEX_INITIALIZER, false};
        for (uint32_t i = box->first; i < covered; i++)
            from->rows[i].band = added;
    }
    return RKS_OK;
}

static rks_status open_events(rks_context *ctx, opener *in, rks_error *err)
{
    archive *from = in->from;
    const rks_ext_tile *directory = &from->file->directory;
    RKS_TRY(read_rows(in, rks_trace_defs(from->trace)->location_count, err));
    RKS_TRY(read_row_sizes(in, err));
    RKS_TRY(find_bands(in, err));
    uint64_t origin = from->origin = rks_ext_scalar(directory, "origin");
    RKS_TRY(read_checkpoints(in, err));
    RKS_TRY(read_alignment(from, err));
    uint64_t first = origin + rks_ext_scalar(directory, "begin");
    uint64_t last = origin + rks_ext_scalar(directory, "end");
    for (size_t i = 0; i < from->tiles.count; i++) {
        const rks_ext_box *box = &from->tiles.items[i].link.box;
        if (origin + box->begin < first || origin + box->begin + box->length - 1 > last)
            return rks_ext_fail(from->file, err, "a tile lies outside the run");
    }
    if (first > last) return rks_ext_fail(from->file, err, "the run ends before it begins");
    rks_trace_set_extent(from->trace, first, last);
    if (rks_ext_scalar(directory, "lossy")) rks_trace_mark_lossy(from->trace);
    if (rks_ext_scalar(directory, "incomplete"))
        rks_warn_damage(ctx, "%s was converted from a damaged input, so it is incomplete",
                        from->file->path);
    return rks_store_open(ctx, rks_budget_share(ctx, RKS_USE_STORED_EVENTS), &from->store, err);
}

rks_status rks_ext_open_trace(rks_context *ctx, rks_ext_file *file, rks_trace **out, rks_error *err)
{
    *out = NULL;
    opener in = {.from = calloc(1, sizeof(archive))};
    if (!in.from) {
        rks_ext_close(file);
        return rks_fail_memory(err);
    }
    in.from->file = file;
    rks_defs *defs = NULL;
    rks_status status = read_definitions(&in, &defs, err);
    if (status == RKS_OK)
        status = rks_trace_create(ctx, file->path, defs, &source, in.from, out, err);
    else
        close_archive(in.from);
    if (status == RKS_OK) {
        in.from->trace = *out;
        status = open_events(ctx, &in, err);
    }
    if (status != RKS_OK) {
        rks_trace_close(*out);
        *out = NULL;
    }
    free(in.links.items);
    free(in.packed.items);
    rks_ext_tile_release(&in.tile);
    return status;
}
