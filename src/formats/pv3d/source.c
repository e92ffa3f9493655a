/* A version 3 file as a trace of calls. Its points and counters cannot be turned back into events:
 * the format lacks their definitions and the counters' readings. */
#include "trace/source.h"
#include "formats/pv3d/file.h"
#include "trace/define.h"
#include <stdlib.h>
#include <string.h>

/* A block with calls. */
struct filled_block {
    uint64_t index;
    rks_pv3d_part part;
};

struct source {
    rks_pv3d_file *file;
    const rks_pv3d_level *level;
    RKS_ARRAY(struct filled_block) blocks;
    uint64_t *long_starts; /* per rank, its first row of the long table; and the end */
    uint64_t *rows;        /* per rank */
};

/* Times are in quanta. */
struct call {
    uint64_t start, end;
    uint32_t region, depth;
};

struct cursor {
    const struct source *source;
    RKS_ARRAY(struct call) calls;
    RKS_ARRAY(size_t) crossing; /* calls that continue in later blocks, oldest first */
    size_t next_crossing;
    RKS_ARRAY(struct call) open;
    size_t next;
    uint64_t core[RKS_PV3D_CORE_COLUMNS][RKS_PV3D_RUN];
};

static rks_status add_row(struct cursor *cursor, size_t row, uint64_t base, rks_error *err)
{
    const struct source *source = cursor->source;
    const rks_pv3d_file *file = source->file;
    uint64_t latest = source->level->last_q;
    uint64_t flags = cursor->core[RKS_PV3D_FLAGS][row];
    uint64_t start = RKS_MIN(base + RKS_MIN(cursor->core[RKS_PV3D_STARTS][row], latest), latest);
    uint64_t end = RKS_MIN(base + RKS_MIN(cursor->core[RKS_PV3D_ENDS][row], latest), latest);
    if (cursor->core[RKS_PV3D_REGIONS][row] >= json_object_array_length(file->regions))
        return rks_pv3d_fail(&file->body, err, "a call names a region that the header lacks");
    size_t index = cursor->calls.count;
    if (flags & RKS_PV3D_CLIPPED_LEFT && cursor->next_crossing < cursor->crossing.count) {
        index = cursor->crossing.items[cursor->next_crossing++];
    } else if (!rks_array_push(&cursor->calls,
                               (struct call){start, start,
                                             (uint32_t)cursor->core[RKS_PV3D_REGIONS][row],
                                             (uint32_t)cursor->core[RKS_PV3D_DEPTH][row]})) {
        return rks_fail_memory(err);
    }
    cursor->calls.items[index].end = RKS_MAX(cursor->calls.items[index].end, end);
    if (flags & RKS_PV3D_CLIPPED_RIGHT && !rks_array_push(&cursor->crossing, index))
        return rks_fail_memory(err);
    return RKS_OK;
}

static rks_status add_rows(struct cursor *cursor, const rks_pv3d_part *part, uint32_t first_column,
                           const uint64_t *range, uint64_t base, rks_error *err)
{
    for (uint64_t first = range[0]; first < range[1]; first += RKS_PV3D_RUN) {
        size_t count = RKS_MIN(range[1] - first, (uint64_t)RKS_PV3D_RUN);
        for (uint32_t c = 0; c < RKS_PV3D_CORE_COLUMNS; c++)
            RKS_TRY(rks_pv3d_read_column(&cursor->source->file->body, part, first_column + c, first,
                                         count, cursor->core[c], err));
        for (size_t row = 0; row < count; row++)
            RKS_TRY(add_row(cursor, row, base, err));
    }
    return RKS_OK;
}

/* As they were entered, as far as the file tells. Of calls that start in one quantum, those that
 * also end in it come first. */
static int by_entry(const void *a, const void *b)
{
    const struct call *left = a;
    const struct call *right = b;
    if (left->start != right->start) return left->start < right->start ? -1 : 1;
    if (left->depth != right->depth) return left->depth < right->depth ? -1 : 1;
    if (left->end != right->end) return left->end < right->end ? -1 : 1;
    return (left->region > right->region) - (left->region < right->region);
}

static rks_status start(void *state, uint32_t location, rks_error *err)
{
    struct cursor *cursor = state;
    const struct source *source = cursor->source;
    cursor->calls.count = cursor->crossing.count = cursor->open.count = 0;
    cursor->next = cursor->next_crossing = 0;
    for (size_t b = 0; b < source->blocks.count && source->rows[location]; b++) {
        const struct filled_block *block = &source->blocks.items[b];
        uint64_t range[2];
        RKS_TRY(rks_pv3d_read_offsets(&source->file->body, &block->part, location, 2, range, err));
        range[1] = RKS_MIN(range[1], block->part.rows);
        RKS_TRY(add_rows(cursor, &block->part, 0, range, block->index * source->level->block_length,
                         err));
    }
    rks_pv3d_part table = rks_pv3d_long_part(source->level);
    RKS_TRY(add_rows(cursor, &table, 1, source->long_starts + location, 0, err));
    if (cursor->calls.count)
        qsort(cursor->calls.items, cursor->calls.count, sizeof(struct call), by_entry);
    return RKS_OK;
}

static rks_status next(void *state, rks_events *events, rks_error *err)
{
    struct cursor *cursor = state;
    uint64_t quant = cursor->source->level->quant;
    uint64_t origin = cursor->source->file->origin;
    while (events->count < RKS_BATCH_EVENTS) {
        struct call *call =
            cursor->next < cursor->calls.count ? &cursor->calls.items[cursor->next] : NULL;
        struct call *top = cursor->open.count ? &cursor->open.items[cursor->open.count - 1] : NULL;
        bool has_room = true;
        if (top && (!call || top->depth >= call->depth || top->end < call->start)) {
            uint64_t time = call ? RKS_MIN(top->end, call->start) : top->end;
            has_room = rks_events_add(events, RKS_EVENT_LEAVE, origin + time * quant,
                                      &(uint64_t){top->region});
            /* Rounding may have let a child outlast its parent. */
            if (--cursor->open.count) top[-1].end = RKS_MAX(top[-1].end, time);
        } else if (call) {
            has_room = rks_events_add(events, RKS_EVENT_ENTER, origin + call->start * quant,
                                      &(uint64_t){call->region}) &&
                       rks_array_push(&cursor->open, *call);
            cursor->next++;
        } else {
            break;
        }
        if (!has_room) return rks_fail_memory(err);
    }
    return RKS_OK;
}

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    (void)trace;
    struct cursor *cursor = *out = calloc(1, sizeof *cursor);
    if (!cursor) return rks_fail_memory(err);
    cursor->source = state;
    return RKS_OK;
}

static void close_cursor(void *state)
{
    struct cursor *cursor = state;
    if (!cursor) return;
    free(cursor->calls.items);
    free(cursor->crossing.items);
    free(cursor->open.items);
    free(cursor);
}

static void close_source(void *state)
{
    struct source *source = state;
    rks_pv3d_close(source->file);
    free(source->blocks.items);
    free(source->long_starts);
    free(source->rows);
    free(source);
}

static rks_status index_blocks(struct source *source, rks_error *err)
{
    const rks_pv3d_body *body = &source->file->body;
    uint64_t *offsets = source->long_starts; /* free until the long table is read */
    uint64_t end = 0;
    for (uint64_t index = 0; index < source->level->block_count; index++) {
        rks_pv3d_block block;
        RKS_TRY(rks_pv3d_find_block(body, source->level, index, &block, err));
        if (block.entry.rows == 0) continue;
        RKS_TRY(rks_pv3d_read_offsets(body, block.parts, 0, body->ranks + 1, offsets, err));
        bool ascends = block.entry.offset >= end && offsets[body->ranks] == block.entry.rows;
        for (uint64_t r = 0; r < body->ranks; r++) {
            ascends &= offsets[r] <= offsets[r + 1];
            source->rows[r] += offsets[r + 1] - offsets[r];
        }
        if (!ascends) return rks_pv3d_fail(body, err, "a block has wrong offsets");
        end = block.entry.offset + block.entry.length;
        if (!rks_array_push(&source->blocks, (struct filled_block){index, block.parts[0]}))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

static rks_status index_long_table(struct source *source, rks_error *err)
{
    const rks_pv3d_body *body = &source->file->body;
    rks_pv3d_part table = rks_pv3d_long_part(source->level);
    uint64_t ranks[RKS_PV3D_RUN];
    uint64_t started = 0; /* ranks whose first row is known */
    for (uint64_t row = 0; row < table.rows; row++) {
        if (row % RKS_PV3D_RUN == 0)
            RKS_TRY(rks_pv3d_read_column(body, &table, 0, row,
                                         RKS_MIN(table.rows - row, (uint64_t)RKS_PV3D_RUN), ranks,
                                         err));
        uint64_t rank = ranks[row % RKS_PV3D_RUN];
        if (rank >= body->ranks || rank + 1 < started)
            return rks_pv3d_fail(body, err, "its long table is not in order of rank");
        while (started <= rank)
            source->long_starts[started++] = row;
        source->rows[rank]++;
    }
    while (started <= body->ranks)
        source->long_starts[started++] = table.rows;
    return RKS_OK;
}

/* Locations of one group name form a process. Their labels count as MPI ranks if they number the
 * processes from 0. */
static bool define_locations(const struct source *source, bool has_mpi, rks_defs *defs)
{
    size_t count = source->file->body.ranks;
    rks_names groups = {0};
    uint32_t *world = malloc((count + 1) * sizeof *world);
    if (!world) return false;
    memset(world, 0xFF, (count + 1) * sizeof *world);
    uint32_t process = 0;
    for (uint32_t row = 0; row < count && process != RKS_NONE; row++) {
        json_object *location = json_object_array_get_idx(source->file->locations, row);
        const char *group = rks_pv3d_text(location, "group");
        size_t known = groups.texts.count;
        process = rks_names_add(&groups, group, strlen(group));
        if (process == known) {
            uint64_t rank = json_object_get_uint64(json_object_object_get(location, "mpi_rank"));
            rks_define_process(defs, group, RKS_NONE);
            world[RKS_MIN(rank, count)] = row;
        }
        rks_define_location(defs, rks_pv3d_text(location, "name"), OTF2_LOCATION_TYPE_CPU_THREAD,
                            process, 2 * source->rows[row]);
    }
    uint32_t ranks = 0;
    while (ranks < count && world[ranks] != RKS_NONE)
        ranks++;
    if (has_mpi && ranks == groups.texts.count)
        rks_define_world(defs, OTF2_PARADIGM_MPI, world, ranks);
    free(world);
    rks_names_release(&groups);
    return process != RKS_NONE;
}

static rks_status define(const struct source *source, rks_defs *defs, rks_error *err)
{
    const rks_pv3d_file *file = source->file;
    bool has_mpi = false;
    rks_define_clock(defs, file->ticks_per_second, file->origin, file->length, 0);
    for (size_t r = 0; r < json_object_array_length(file->regions); r++) {
        const char *name = json_object_get_string(json_object_array_get_idx(file->regions, r));
        has_mpi |= rks_roles[rks_role_of_name(name)].properties & RKS_IS_MPI;
        rks_define_region(defs, name, OTF2_PARADIGM_UNKNOWN, OTF2_REGION_ROLE_UNKNOWN, NULL, 0);
    }
    if (!define_locations(source, has_mpi, defs)) return rks_fail_memory(err);
    return rks_defs_finish(defs, err);
}

/* Whether the calls are exact and the trace had nothing else. */
static bool is_lossless(const struct source *source)
{
    const rks_pv3d_level *level = source->level;
    uint64_t events = 0;
    for (size_t row = 0; row < source->file->body.ranks; row++)
        events += json_object_get_uint64(json_object_object_get(
            json_object_array_get_idx(source->file->locations, row), "n_events"));
    json_object *options = json_object_object_get(source->file->header, "options");
    return level->quant == 1 && level->dropped == 0 && level->section_count == 1 &&
           events == 2 * level->source_calls && !json_object_object_get(options, "begin_time_arg");
}

static rks_status prepare(struct source *source, rks_defs **defs, rks_error *err)
{
    const rks_pv3d_file *file = source->file;
    source->level = file->levels;
    for (size_t l = 1; l < file->level_count; l++)
        if (file->levels[l].quant < source->level->quant) source->level = &file->levels[l];
    if (file->body.ranks == 0 || source->level->last_q * source->level->quant > ~file->origin)
        return rks_pv3d_fail(&file->body, err, "it has no ranks, or times past 2^64 ticks");
    source->long_starts = calloc(file->body.ranks + 1, sizeof *source->long_starts);
    source->rows = calloc(file->body.ranks, sizeof *source->rows);
    if (!source->long_starts || !source->rows) return rks_fail_memory(err);
    RKS_TRY(index_blocks(source, err));
    RKS_TRY(index_long_table(source, err));
    RKS_TRY(rks_defs_open(defs, err));
    return define(source, *defs, err);
}

rks_status rks_pv3d_open_trace(rks_context *ctx, rks_pv3d_file *file, rks_trace **out,
                               rks_error *err)
{
    static const rks_source reader = {.open_cursor = open_cursor,
                                      .start = start,
                                      .next = next,
                                      .close_cursor = close_cursor,
                                      .close = close_source};
    *out = NULL;
    struct source *source = calloc(1, sizeof *source);
    if (!source) {
        rks_pv3d_close(file);
        return rks_fail_memory(err);
    }
    source->file = file;
    rks_defs *defs = NULL;
    rks_status st = prepare(source, &defs, err);
    if (st != RKS_OK) {
        rks_defs_close(defs);
        close_source(source);
        return st;
    }
    RKS_TRY(rks_trace_create(ctx, file->body.name, defs, &reader, source, out, err));
    if (!is_lossless(source)) rks_trace_mark_lossy(*out);
    return RKS_OK;
}
