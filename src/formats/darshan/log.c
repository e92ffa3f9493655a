#include "formats/darshan/log.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/unpack.h"
#include "formats/darshan/container.h"
#include "formats/darshan/head.h"
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#define BIT(module) (1U << RKS_DARSHAN_##module)

/* A new module took a slot in the middle twice, and moved those after it. */
static const struct format {
    const char *text;
    unsigned number;
    unsigned slots;
    unsigned without; /* modules that had no slot yet */
} formats[] = {
    {"3.00", 300, 16, BIT(H5D) | BIT(PNETCDF_VAR)},
    {"3.10", 310, 16, BIT(H5D) | BIT(PNETCDF_VAR)},
    {"3.20", 320, 16, BIT(PNETCDF_VAR)},
    {"3.21", 321, 16, BIT(PNETCDF_VAR)},
    {"3.41", 341, RKS_DARSHAN_SLOTS, 0},
};

static bool starts_with_version(const uint8_t *head, size_t size)
{
    return size >= 5 && isdigit(head[0]) && head[1] == '.' && isdigit(head[2]) &&
           isdigit(head[3]) && head[4] == 0;
}

static bool has_magic(const uint8_t *head, size_t size, bool big_endian)
{
    rks_cursor in = {.at = head, .end = head + size, .big_endian = big_endian};
    rks_cursor_take(&in, 8);
    return rks_cursor_uint(&in, 8) == RKS_DARSHAN_MAGIC;
}

/* The first digit of a log's version, or 0. Darshan 2 put even the header through gzip. */
static int gzipped_version(const uint8_t *head, size_t size)
{
    uint8_t start[16];
    z_stream gzip = {
        .next_in = head, .avail_in = (uInt)size, .next_out = start, .avail_out = sizeof start};
    if (size < 2 || head[0] != 0x1F || head[1] != 0x8B ||
        inflateInit2(&gzip, 16 + MAX_WBITS) != Z_OK)
        return 0;
    inflate(&gzip, Z_SYNC_FLUSH);
    inflateEnd(&gzip);
    return starts_with_version(start, sizeof start - gzip.avail_out) ? start[0] : 0;
}

bool rks_darshan_matches(const uint8_t *head, size_t size)
{
    return starts_with_version(head, size) || has_magic(head, size, false) ||
           has_magic(head, size, true) || gzipped_version(head, size);
}

bool rks_darshan_is_log_name(int folder, const char *name)
{
    if (fnmatch("*.darshan", name, FNM_CASEFOLD) == 0) return true;
    if (fnmatch("*.darshan.gz", name, FNM_CASEFOLD) != 0) return false;
    char plain[PATH_MAX];
    snprintf(plain, sizeof plain, "%.*s", (int)(strlen(name) - strlen(".gz")), name);
    return faccessat(folder, plain, F_OK, 0) != 0;
}

static rks_status find_format(const rks_darshan *log, const uint8_t *head, size_t size,
                              const struct format **format, rks_error *err)
{
    if (size == 0) return rks_fail(err, RKS_ERR_FORMAT, "%s: the file is empty", log->path);
    int major = starts_with_version(head, size) ? head[0] : gzipped_version(head, size);
    if (major && major < '3')
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: a log of Darshan 2 or earlier, which is a different format; "
                        "read it with darshan-parser from Darshan 2.3",
                        log->path);
    if (!starts_with_version(head, size) ||
        (size >= 16 && !has_magic(head, size, false) && !has_magic(head, size, true)))
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: not a Darshan log; if it is a packed one, unpack it first", log->path);
    for (*format = formats; *format < formats + RKS_COUNT(formats); ++*format)
        if (strcmp((*format)->text, (const char *)head) == 0) return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s: log format %s is unknown (3.00 to 3.41 are read); try a newer rankscope",
                    log->path, (const char *)head);
}

static rks_darshan_extent read_extent(rks_cursor *in)
{
    rks_darshan_extent extent = {.offset = rks_cursor_uint(in, 8)};
    extent.size = rks_cursor_uint(in, 8);
    return extent;
}

static bool is_cut(const rks_darshan *log, rks_darshan_extent extent)
{
    return extent.size > 0 &&
           (extent.offset > log->size || extent.size > log->size - extent.offset);
}

static void place_module(rks_darshan *log, rks_darshan_module module, rks_darshan_extent extent,
                         uint32_t version, bool warn)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[module];
    rks_darshan_region *region = &log->regions[module];
    log->offsets[module] = extent.offset;
    region->stored_bytes = extent.size;
    region->version = version;
    region->readable = extent.size > 0 && version >= 1 && version <= layout->version;
    region->thread_ids = layout->shape == RKS_SHAPE_DXT && version == layout->version;
    log->damaged[module] = is_cut(log, extent) || (extent.size > 0 && version == 0);
    if (!warn || extent.size == 0) return;
    if (log->damaged[module])
        rks_warn_damage(log->ctx, "%s: the %s module is damaged: %s", log->path, layout->name,
                        version == 0                 ? "it has no version"
                        : extent.offset >= log->size ? "the file ends before it"
                                                     : "the file ends inside it");
    else if (!region->readable)
        rks_warn(log->ctx,
                 "%s: skipping the %s module: its version is %" PRIu32
                 ", and the newest known is %" PRIu32,
                 log->path, layout->name, version, layout->version);
}

typedef struct header {
    const struct format *format;
    uint64_t incomplete;
    rks_darshan_extent extents[RKS_DARSHAN_SLOTS];
    uint32_t versions[RKS_DARSHAN_SLOTS];
} header;

static void place_modules(rks_darshan *log, const header *head, bool warn)
{
    unsigned module = RKS_DARSHAN_NULL;
    for (unsigned slot = 0; slot < head->format->slots; slot++, module++) {
        if (module < RKS_DARSHAN_MODULE_COUNT && head->format->without >> module & 1) module++;
        if (module != RKS_DARSHAN_NULL && module < RKS_DARSHAN_MODULE_COUNT) {
            log->regions[module].incomplete = head->incomplete >> slot & 1;
            place_module(log, module, head->extents[slot], head->versions[slot], warn);
        } else if (warn && head->extents[slot].size > 0) {
            rks_warn(log->ctx, "%s: skipping %" PRIu64 " bytes of an unknown module in slot %u",
                     log->path, head->extents[slot].size, slot);
        }
    }
}

static void place_trailer(rks_darshan *log, const header *head)
{
    if (head->format->slots <= RKS_DARSHAN_TRAILER_SLOT || log->big_endian) return;
    rks_darshan_extent slot = head->extents[RKS_DARSHAN_TRAILER_SLOT];
    if (slot.size > 0 || slot.offset == 0) return;
    uint64_t start = RKS_MIN(slot.offset, log->size);
    log->trailer_extent = (rks_darshan_extent){start, log->size - start};
    log->trailer_version = head->versions[RKS_DARSHAN_TRAILER_SLOT];
}

static rks_status read_header(rks_darshan *log, header *head, rks_error *err)
{
    uint8_t bytes[RKS_DARSHAN_HEADER_BYTES];
    size_t size = (size_t)RKS_MIN(log->size, sizeof bytes);
    RKS_TRY(rks_file_read_at(log->fd, log->path, 0, bytes, size, err));
    RKS_TRY(find_format(log, bytes, size, &head->format, err));
    log->format = head->format->number;
    log->job.format = head->format->text;
    log->big_endian = has_magic(bytes, size, true);

    size_t flag_bytes = log->format >= 341 ? 8 : 4;
    rks_cursor in = {.at = bytes, .end = bytes + size, .big_endian = log->big_endian};
    rks_cursor_take(&in, 16);
    uint64_t compression = rks_cursor_uint(&in, 1);
    rks_cursor_take(&in, flag_bytes - 1);
    head->incomplete = rks_cursor_uint(&in, flag_bytes);
    log->name_extent = read_extent(&in);
    uint64_t job_end = log->name_extent.offset;
    for (unsigned slot = 0; slot < head->format->slots; slot++) {
        head->extents[slot] = read_extent(&in);
        if (job_end == 0) job_end = head->extents[slot].offset;
    }
    for (unsigned slot = 0; slot < head->format->slots; slot++)
        head->versions[slot] = (uint32_t)rks_cursor_uint(&in, 4);

    uint64_t job_start = (uint64_t)(in.at - bytes);
    if (job_end == 0) job_end = log->size;
    if (in.overrun || job_end > log->size)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: the log is cut short after %" PRIu64
                        " bytes, before any record; copy it again",
                        log->path, log->size);
    if (compression > RKS_DARSHAN_UNCOMPRESSED || job_end <= job_start)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: the log's header is corrupt", log->path);
    log->job.compression = (rks_darshan_compression)compression;
    log->job_extent = (rks_darshan_extent){job_start, job_end - job_start};
    return RKS_OK;
}

static void note_head_damage(rks_darshan *log, const char *part, const char *damage)
{
    if (!damage) return;
    log->job.damaged = true;
    rks_warn_damage(log->ctx, "%s: the %s is damaged: %s", log->path, part, damage);
}

/* Darshan 2 wrote gzip itself. A later log is so only if somebody compressed it. */
static rks_status inflate_if_gzipped(rks_darshan *log, bool first_time, rks_error *err)
{
    uint8_t head[4096];
    size_t size = (size_t)RKS_MIN(log->size, sizeof head);
    RKS_TRY(rks_file_read_at(log->fd, log->path, 0, head, size, err));
    if (gzipped_version(head, size) < '3') return RKS_OK;
    const char *damage = NULL;
    close(log->fd);
    RKS_TRY(rks_unpack_gzip(log->ctx, log->path, &log->fd, &log->size, &damage, err));
    if (damage && first_time) rks_warn_damage(log->ctx, "%s: is damaged: %s", log->path, damage);
    return RKS_OK;
}

static rks_status load(rks_darshan *log, bool first_time, rks_error *err)
{
    header head;
    const char *damage = NULL;
    struct stat entry;
    rks_status status = rks_file_open(log->path, &log->fd, &log->size, err);
    if (status != RKS_OK && stat(log->path, &entry) == 0 && S_ISDIR(entry.st_mode))
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: is a folder; name one log, or join the logs of a job with 'rankscope "
                        "darshan merge --renumber --align-times'",
                        log->path);
    RKS_TRY(status);
    RKS_TRY(inflate_if_gzipped(log, first_time, err));
    RKS_TRY(read_header(log, &head, err));
    RKS_TRY(rks_darshan_read_job(log, &damage, err));
    if (first_time) {
        note_head_damage(log, "job data", damage);
        RKS_TRY(rks_darshan_read_names(log, &damage, err));
        note_head_damage(log, "table of file names", damage);
    }
    place_modules(log, &head, first_time);
    place_trailer(log, &head);
    return RKS_OK;
}

static rks_status open_log(rks_context *ctx, const char *path, bool first_time, uint64_t memory,
                           rks_darshan **out, rks_error *err)
{
    *out = NULL;
    rks_darshan *log = malloc(sizeof *log);
    if (!log) return rks_fail_memory(err);
    *log = (rks_darshan){
        .ctx = ctx, .fd = -1, .job = {.exe = "", .metadata = ""}, .most_name_memory = memory};
    log->path = rks_arena_text(&log->arena, path, strlen(path));
    rks_status st = log->path ? load(log, first_time, err) : rks_fail_memory(err);
    if (st == RKS_OK)
        *out = log;
    else
        rks_darshan_close(log);
    return st;
}

rks_status rks_darshan_open(rks_context *ctx, const char *path, rks_darshan **out, rks_error *err)
{
    return open_log(ctx, path, true, 0, out, err);
}

rks_status rks_darshan_open_within(rks_context *ctx, const char *path, uint64_t memory,
                                   rks_darshan **out, rks_error *err)
{
    return open_log(ctx, path, true, memory, out, err);
}

rks_status rks_darshan_reopen(rks_context *ctx, const char *path, rks_darshan **out, rks_error *err)
{
    return open_log(ctx, path, false, 0, out, err);
}

void rks_darshan_close(rks_darshan *log)
{
    if (!log) return;
    if (log->fd >= 0) close(log->fd);
    free(log->names.items);
    rks_map_release(&log->name_index);
    rks_arena_release(&log->arena);
    free(log);
}

bool rks_darshan_is_damaged(const rks_darshan *log)
{
    for (size_t module = 0; module < RKS_DARSHAN_MODULE_COUNT; module++)
        if (log->damaged[module]) return true;
    return log->job.damaged;
}

const rks_darshan_job *rks_darshan_job_of(const rks_darshan *log)
{
    return &log->job;
}

const rks_darshan_region *rks_darshan_region_of(const rks_darshan *log, rks_darshan_module module)
{
    return &log->regions[rks_darshan_layout_of(module) - rks_darshan_layouts];
}

const rks_darshan_name *rks_darshan_names(const rks_darshan *log, size_t *count)
{
    *count = log->names.count;
    return log->names.items;
}

const char *rks_darshan_name_of(const rks_darshan *log, uint64_t id)
{
    uint32_t index = rks_map_get(&log->name_index, id);
    return index == RKS_NONE ? NULL : log->names.items[index].text;
}

const rks_darshan_mount *rks_darshan_mount_of(const rks_darshan *log, const char *name)
{
    for (size_t i = 0; name && i < log->job.mount_count; i++) {
        const char *path = log->job.mounts[i].path;
        size_t shared = 0;
        while (path[shared] && path[shared] == name[shared])
            shared++;
        /* A colon starts the dataset of an HDF5 file that is itself a mount. */
        if (!path[shared] && (path[shared - 1] == '/' || strchr("/:", name[shared])))
            return &log->job.mounts[i];
    }
    return NULL;
}
