#include "formats/darshan/head.h"

#include "base/cursor.h"
#include "formats/darshan/container.h"
#include "formats/darshan/inflow.h"

static rks_cursor cursor_over_ready(const rks_inflow *in)
{
    return (rks_cursor){.at = in->at, .end = in->end, .big_endian = in->log->big_endian};
}

static char *copy_text(rks_darshan *log, const uint8_t *bytes, size_t most)
{
    return rks_arena_text(&log->arena, (const char *)bytes, strnlen((const char *)bytes, most));
}

/* Keeps the longest paths first, and equally long ones in file order. */
static void insert_mount(rks_darshan_mount *mounts, size_t count, rks_darshan_mount mount)
{
    size_t length = strlen(mount.path);
    for (; count > 0 && strlen(mounts[count - 1].path) < length; count--)
        mounts[count] = mounts[count - 1];
    mounts[count] = mount;
}

/* `text` is the command line, then a line of "TYPE<tab>PATH" for each mount. */
static rks_status split_mounts(rks_darshan *log, char *text, rks_error *err)
{
    size_t lines = 1;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    rks_darshan_mount *mounts = rks_arena_alloc(&log->arena, lines, sizeof *mounts);
    if (!mounts) return rks_fail_memory(err);

    log->job.mounts = mounts;
    log->job.exe = strsep(&text, "\n");
    for (char *line; (line = strsep(&text, "\n"));) {
        char *rest = NULL;
        const char *type = strtok_r(line, " \t\r\v\f", &rest);
        const char *path = type ? strtok_r(NULL, " \t\r\v\f", &rest) : NULL;
        if (path) insert_mount(mounts, log->job.mount_count++, (rks_darshan_mount){path, type});
    }
    return RKS_OK;
}

static rks_status decode_job(rks_darshan *log, rks_inflow *in, const char **damage, rks_error *err)
{
    RKS_TRY(rks_inflow_need(in, RKS_DARSHAN_JOB_BYTES, err));
    bool precise = log->format >= 341;
    rks_darshan_job job = log->job;
    rks_cursor cursor = cursor_over_ready(in);
    job.uid = (int64_t)rks_cursor_uint(&cursor, 8);
    job.start_s = (int64_t)rks_cursor_uint(&cursor, 8);
    job.start_ns = precise ? (int64_t)rks_cursor_uint(&cursor, 8) : 0;
    job.end_s = (int64_t)rks_cursor_uint(&cursor, 8);
    job.end_ns = precise ? (int64_t)rks_cursor_uint(&cursor, 8) : 0;
    job.nprocs = (int64_t)rks_cursor_uint(&cursor, 8);
    job.jobid = (int64_t)rks_cursor_uint(&cursor, 8);
    const uint8_t *metadata = rks_cursor_take(&cursor, RKS_DARSHAN_METADATA_BYTES);
    /* The region has no length of its own, so what follows its stream may be a gap. */
    if (cursor.overrun || !metadata) {
        *damage = in->damage ? in->damage : "it is too short";
        return RKS_OK;
    }
    job.run_time = ((double)job.end_s + (double)job.end_ns / 1e9) -
                   ((double)job.start_s + (double)job.start_ns / 1e9) + (precise ? 0 : 1);
    job.metadata = copy_text(log, metadata, RKS_DARSHAN_METADATA_BYTES);
    char *rest =
        copy_text(log, cursor.at, RKS_MIN(rks_cursor_left(&cursor), (size_t)RKS_DARSHAN_JOB_BYTES));
    if (!job.metadata || !rest) return rks_fail_memory(err);
    log->job = job;
    return split_mounts(log, rest, err);
}

static rks_status add_name(rks_darshan *log, uint64_t id, const uint8_t *text, size_t length,
                           rks_error *err)
{
    uint32_t index = rks_map_get(&log->name_index, id);
    if (index != RKS_NONE && (length == 0 || log->names.items[index].text[0])) return RKS_OK;
    enum { BYTES_IN_TABLES = 80 };
    log->name_memory += length + BYTES_IN_TABLES;
    if (log->most_name_memory && log->name_memory > log->most_name_memory)
        return rks_fail(err, RKS_ERR_LIMIT,
                        "%s: its file names alone fill what --memory allows; raise it", log->path);
    const char *copy = copy_text(log, text, length);
    if (!copy) return rks_fail_memory(err);
    if (index != RKS_NONE) {
        log->names.items[index].text = copy;
        return RKS_OK;
    }
    if (log->names.count == RKS_NONE)
        return rks_fail(err, RKS_ERR_LIMIT, "%s: more than 2^32 names", log->path);
    bool added = rks_map_put(&log->name_index, id, (uint32_t)log->names.count) &&
                 rks_array_push(&log->names, (rks_darshan_name){id, copy});
    return added ? RKS_OK : rks_fail_memory(err);
}

/* The text of the entry whose id was just read; NULL if it is not all there, or too long. */
static const uint8_t *take_name(const rks_darshan *log, rks_cursor *cursor, size_t *length)
{
    if (log->format == 300) {
        *length = rks_cursor_uint(cursor, 4);
        return *length > RKS_DARSHAN_NAME_LIMIT ? NULL : rks_cursor_take(cursor, *length);
    }
    *length = strnlen((const char *)cursor->at, rks_cursor_left(cursor));
    return *length > RKS_DARSHAN_NAME_LIMIT ? NULL : rks_cursor_take(cursor, *length + 1);
}

static rks_status decode_names(rks_darshan *log, rks_inflow *in, const char **damage,
                               rks_error *err)
{
    /* Asking for one byte more than there is lets the streams come one at a time. */
    for (size_t wanted = 1; wanted < 2 * (size_t)RKS_DARSHAN_NAME_LIMIT;) {
        RKS_TRY(rks_inflow_need(in, wanted, err));
        if (rks_inflow_ready(in) < wanted) break;
        for (rks_cursor cursor = cursor_over_ready(in);; in->at += cursor.at - in->at) {
            size_t length = 0;
            uint64_t id = rks_cursor_uint(&cursor, 8);
            const uint8_t *text = take_name(log, &cursor, &length);
            if (!text || cursor.overrun) break;
            RKS_TRY(add_name(log, id, text, length, err));
        }
        wanted = rks_inflow_ready(in) + 1;
    }
    *damage = in->damage;
    if (!*damage && rks_inflow_ready(in) > 0) *damage = "a name has no end within 64 KiB";
    return RKS_OK;
}

typedef rks_status decode_fn(rks_darshan *log, rks_inflow *in, const char **damage, rks_error *err);

static rks_status read_region(rks_darshan *log, rks_darshan_extent extent, decode_fn *decode,
                              const char **damage, rks_error *err)
{
    rks_inflow in;
    rks_inflow_begin(&in, log, extent);
    *damage = NULL;
    rks_status st = decode(log, &in, damage, err);
    rks_inflow_release(&in);
    return st;
}

rks_status rks_darshan_read_job(rks_darshan *log, const char **damage, rks_error *err)
{
    return read_region(log, log->job_extent, decode_job, damage, err);
}

rks_status rks_darshan_read_names(rks_darshan *log, const char **damage, rks_error *err)
{
    return read_region(log, log->name_extent, decode_names, damage, err);
}
