/* Lustre layouts, decoded from the "lustre.lov" attribute (see lustre_user.h in Lustre). */
#include "record/job.h"

#include "base/cursor.h"
#include <stdlib.h>

enum {
    MAGIC_PLAIN = 0x0BD10BD0,
    MAGIC_POOLED = 0x0BD30BD0,
    MAGIC_COMPOSITE = 0x0BD60BD0,
    PATTERN_ON_MDT = 0x100,
    PATTERN_OVERSTRIPED = 0x200,
    FLAG_INSTANTIATED = 0x10,
    /* Darshan stores the patterns as liblustreapi numbers them. */
    LOGGED_ON_MDT = 2,
    LOGGED_OVERSTRIPED = 4,
    /* These keep a record within what Darshan's tools can read. */
    MOST_COMPONENTS = 128,
    MOST_OSTS = 8192,
};

typedef struct striping {
    size_t component_count;
    size_t ost_count;
    rks_darshan_component components[MOST_COMPONENTS];
    int64_t osts[MOST_OSTS];
} striping;

static void add_component(striping *out, rks_cursor in, rks_darshan_component component)
{
    uint64_t magic = rks_cursor_uint(&in, 4);
    uint64_t pattern = rks_cursor_uint(&in, 4);
    rks_cursor_take(&in, 16); /* the object's id */
    component.stripe_size = (int64_t)rks_cursor_uint(&in, 4);
    size_t count = rks_cursor_uint(&in, 2);
    rks_cursor_take(&in, 2);
    const uint8_t *pool =
        magic == MAGIC_POOLED ? rks_cursor_take(&in, sizeof component.pool) : NULL;
    if (pool) memcpy(component.pool, pool, strnlen((const char *)pool, sizeof component.pool - 1));
    if (pattern & PATTERN_ON_MDT) count = 0;
    if ((magic != MAGIC_PLAIN && magic != MAGIC_POOLED) ||
        out->component_count == MOST_COMPONENTS || count > MOST_OSTS - out->ost_count)
        return;
    for (size_t i = 0; i < count; i++) {
        rks_cursor_take(&in, 20); /* the object's id and generation */
        out->osts[out->ost_count + i] = (int64_t)rks_cursor_uint(&in, 4);
    }
    if (in.overrun) return; /* a folder's default layout lists no objects */
    component.stripe_count = (int64_t)count;
    component.pattern = pattern & PATTERN_ON_MDT        ? LOGGED_ON_MDT
                        : pattern & PATTERN_OVERSTRIPED ? LOGGED_OVERSTRIPED
                                                        : 0;
    out->components[out->component_count++] = component;
    out->ost_count += count;
}

static void decode(striping *out, const rks_mapped_layout *layout)
{
    const rks_cursor whole = rks_cursor_over(layout + 1, layout->size);
    rks_cursor in = whole;
    out->component_count = out->ost_count = 0;
    if (rks_cursor_uint(&in, 4) != MAGIC_COMPOSITE) {
        add_component(out, whole, (rks_darshan_component){.extent_end = -1});
        return;
    }
    rks_cursor_take(&in, 10); /* size, generation and flags */
    size_t count = rks_cursor_uint(&in, 2);
    rks_cursor_take(&in, 16);
    for (size_t i = 0; i < count && i < MOST_COMPONENTS; i++) {
        rks_darshan_component component = {.mirror_id =
                                               (int64_t)(rks_cursor_uint(&in, 4) >> 16 & 0x7FFF)};
        component.flags = (int64_t)rks_cursor_uint(&in, 4);
        component.extent_start = (int64_t)rks_cursor_uint(&in, 8);
        component.extent_end = (int64_t)rks_cursor_uint(&in, 8);
        rks_cursor body = whole;
        rks_cursor_take(&body, rks_cursor_uint(&in, 4));
        rks_cursor_take(&in, 20);
        if (!in.overrun && (component.flags & FLAG_INSTANTIATED))
            add_component(out, body, component);
    }
}

/* A layout only grows, so the largest that any process saw is the latest. */
static void choose_layout(const rks_recorded_job *job, uint32_t use, const rks_mapped_layout **best,
                          int32_t *rank, bool *shared)
{
    int32_t ranks = 0;
    int32_t last_rank = -1;
    for (; use != RKS_NONE; use = job->uses.items[use].next) {
        const rks_counters *process = rks_process_of(job, use);
        const rks_mapped_layout *layout = rks_counters_layout(process, job->uses.items[use].file);
        ranks += rks_rank_of(process) != last_rank;
        last_rank = rks_rank_of(process);
        if (!layout || (*best && (*best)->size >= layout->size)) continue;
        *best = layout;
        *rank = last_rank;
    }
    *shared |= ranks == job->ranks && ranks > 1;
}

rks_status rks_record_lustre_module(const rks_recorded_job *job, rks_darshan_writer *writer,
                                    rks_error *err)
{
    striping *decoded = malloc(sizeof *decoded);
    if (!decoded) return rks_fail_memory(err);
    rks_status st = RKS_OK;
    for (size_t i = 0; st == RKS_OK && i < job->files.count; i++) {
        const rks_recorded_file *file = &job->files.items[i];
        const rks_mapped_layout *layout = NULL;
        int32_t rank = 0;
        bool shared = false;
        choose_layout(job, file->first_use[RKS_LAYER_POSIX], &layout, &rank, &shared);
        choose_layout(job, file->first_use[RKS_LAYER_STDIO], &layout, &rank, &shared);
        if (!layout) continue;
        decode(decoded, layout);
        rks_darshan_record record = {
            .id = file->id,
            .rank = shared ? -1 : rank,
            .components = decoded->components,
            .component_count = decoded->component_count,
            .list = decoded->osts,
            .list_count = decoded->ost_count,
        };
        if (record.component_count) st = rks_darshan_write(writer, &record, err);
    }
    free(decoded);
    return st;
}
