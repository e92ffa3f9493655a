#include "formats/pv3d/write/points.h"

#include "base/team.h"
#include <stdlib.h>

/* The field that is a string, or -1. */
static int string_field(unsigned kind)
{
    for (unsigned f = 0; f < rks_v3_field_count(kind); f++)
        if (rks_event_layouts[kind].types[f] == RKS_TYPE_STRING) return (int)f;
    return -1;
}

/* The format stores a reference as its OTF2 id, and none as 0. Strings are numbered later. */
static void name_references(const rks_defs *defs, rks_type space, uint64_t *values, size_t count)
{
    uint32_t known = rks_defs_count(defs, space);
    uint32_t dense = space == RKS_TYPE_STRING ? known : defs->spaces[space].dense;
    for (size_t i = 0; i < count; i++) {
        if (values[i] < dense) continue;
        if (space == RKS_TYPE_STRING)
            values[i] = known;
        else
            values[i] = values[i] < known ? rks_defs_record(defs, space, values[i])->id : 0;
    }
}

static rks_status store_chunk(rks_v3_points *points, unsigned kind, rks_error *err)
{
    rks_v3_point_draft *draft = &points->drafts[kind];
    size_t columns = 1 + (size_t)draft->fields;
    size_t slot = 0;
    uint8_t *bytes = NULL;
    RKS_TRY(rks_v3_chunk_buffer_add(points->buffer, kind, &slot, err));
    RKS_TRY(rks_v3_chunk_buffer_room(points->buffer, columns, draft->count, &bytes, err));
    rks_v3_chunk *chunk = &points->buffer->chunks.items[slot];
    chunk->count = (uint16_t)draft->count;
    chunk->first_time = draft->columns[0];
    chunk->last_time = draft->columns[draft->count - 1];
    chunk->size = (uint32_t)(columns * sizeof(rks_v3_stored_column));
    rks_v3_add_column(bytes, &chunk->size, 0, draft->columns, draft->count, chunk->first_time);
    for (size_t c = 1; c < columns; c++) {
        uint64_t *values = draft->columns + c * RKS_V3_POINT_STRIDE;
        rks_type type = rks_event_layouts[kind].types[c - 1];
        if (rks_type_is_reference(type))
            name_references(points->job->defs, type, values, draft->count);
        /* OTF2's "undefined", as for most exit statuses, is stored as 0 too. */
        for (size_t i = 0; type == RKS_TYPE_INT64 && i < draft->count; i++)
            if (values[i] == (uint64_t)INT64_MIN) values[i] = 0;
        rks_v3_add_column(bytes, &chunk->size, c, values, draft->count, 0);
    }
    rks_v3_chunk_buffer_keep(points->buffer, slot);
    draft->count = 0;
    return RKS_OK;
}

static int by_first_use(const void *a, const void *b)
{
    const rks_v3_string_use *left = a;
    const rks_v3_string_use *right = b;
    if (left->time != right->time) return left->time < right->time ? -1 : 1;
    if (left->location != right->location) return left->location < right->location ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

static rks_status note_string(rks_v3_points *points, uint64_t time, uint64_t string, rks_error *err)
{
    string = RKS_MIN(string, rks_defs_count(points->job->defs, RKS_TYPE_STRING));
    rks_v3_string_use use = {time, points->location, points->strings_seen++, string};
    uint32_t known = rks_map_get(&points->use_of, string);
    if (known != RKS_NONE) {
        if (by_first_use(&use, &points->uses.items[known]) < 0) points->uses.items[known] = use;
        return RKS_OK;
    }
    if (!rks_array_push(&points->uses, use) ||
        !rks_map_put(&points->use_of, string, (uint32_t)points->uses.count - 1))
        return rks_fail_memory(err);
    return RKS_OK;
}

void rks_v3_points_start(rks_v3_points *points, uint32_t location)
{
    points->location = location;
    points->strings_seen = 0;
    for (unsigned kind = 0; kind < RKS_EVENT_LIMIT; kind++)
        points->drafts[kind].count = points->drafts[kind].room = 0;
}

rks_status rks_v3_add_point(rks_v3_points *points, const rks_batch *batch, size_t event,
                            rks_error *err)
{
    unsigned kind = batch->kinds[event];
    uint64_t time = batch->times[event];
    rks_v3_point_draft *draft = &points->drafts[kind];
    if (!draft->columns) {
        draft->is_ignored = !rks_v3_keeps_point(&points->job->settings, kind);
        if (draft->is_ignored) return RKS_OK;
        draft->fields = rks_v3_field_count(kind);
        draft->columns = malloc(sizeof(uint64_t) * RKS_V3_POINT_STRIDE * (1 + draft->fields));
        if (!draft->columns) return rks_fail_memory(err);
    }
    int string = string_field(kind);
    if (string >= 0)
        RKS_TRY(note_string(points, time, (batch->fields + batch->args[event])[string], err));
    if (time < points->job->cut) return RKS_OK;
    if (draft->count == RKS_V3_CHUNK_ROWS) RKS_TRY(store_chunk(points, kind, err));
    /* Without room, the next point of a kind with a string comes here too. */
    draft->room = string >= 0 ? draft->count + 1 : RKS_V3_CHUNK_ROWS;
    rks_v3_try_point(draft, time, batch->fields, batch->args[event]);
    if (string >= 0) draft->room = 0;
    return RKS_OK;
}

rks_status rks_v3_points_finish(rks_v3_points *points, rks_error *err)
{
    for (unsigned kind = 0; kind < RKS_EVENT_LIMIT; kind++)
        if (points->drafts[kind].count) RKS_TRY(store_chunk(points, kind, err));
    return RKS_OK;
}

void rks_v3_points_release(rks_v3_points *points)
{
    for (unsigned kind = 0; kind < RKS_EVENT_LIMIT; kind++)
        free(points->drafts[kind].columns);
    free(points->uses.items);
    rks_map_release(&points->use_of);
}

rks_status rks_v3_number_strings(rks_v3_job *job, const rks_v3_string_use *uses, size_t count,
                                 rks_error *err)
{
    uint32_t known = rks_defs_count(job->defs, RKS_TYPE_STRING);
    job->string_rows = rks_arena_alloc(&job->arena, known + (size_t)1, sizeof *job->string_rows);
    if (!job->string_rows) return rks_fail_memory(err);
    rks_parcels parcels = {0};
    RKS_TRY(rks_team_gather_all(job->ctx, uses, count * sizeof *uses, &parcels, err));
    rks_v3_string_use *all = (void *)parcels.bytes;
    size_t total = parcels.starts[rks_team_size(job->ctx)] / sizeof *all;
    if (total) qsort(all, total, sizeof *all, by_first_use);
    rks_status st = RKS_OK;
    for (size_t i = 0; st == RKS_OK && i < total; i++) {
        const char *text = all[i].string < known ? rks_defs_string(job->defs, all[i].string) : "";
        job->string_rows[all[i].string] = rks_names_add(&job->strings, text, strlen(text));
        if (job->string_rows[all[i].string] == RKS_NONE) st = rks_fail_memory(err);
    }
    rks_parcels_release(&parcels);
    return st;
}
