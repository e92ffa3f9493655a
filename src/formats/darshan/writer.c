#include "formats/darshan/writer.h"

#include "base/output.h"
#include "formats/darshan/container.h"
#include "formats/darshan/log.h"
#include <bzlib.h>
#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    CELL = 8,
    STREAM_BYTES = 1 << 20, /* lets readers inflate whole streams, several at once */
    PACKED_BYTES = STREAM_BYTES + STREAM_BYTES / 64,
    /* What Darshan's own reader can hold. */
    JOB_TEXT_LIMIT = 3015,
    NAME_LIMIT = 4096,
    RECORD_LIMIT = 81920,
};

typedef struct header {
    char format[8];
    uint64_t magic;
    uint64_t compression;
    uint64_t incomplete;
    rks_darshan_extent names;
    rks_darshan_extent modules[RKS_DARSHAN_SLOTS];
    uint32_t versions[RKS_DARSHAN_SLOTS];
} header;

_Static_assert(sizeof(header) == RKS_DARSHAN_HEADER_BYTES, "the header has no padding");

struct rks_darshan_writer {
    rks_output *output;
    header head;
    int64_t nprocs;
    uint64_t offset;
    rks_darshan_extent *region; /* the one being written */
    rks_darshan_module module;  /* the NULL module while names are written */
    bool thread_ids;
    uint64_t records, segments_due;
    size_t staged;
    char stage[STREAM_BYTES];
    char packed[PACKED_BYTES];
    struct isal_zstream deflater;
    uint8_t deflater_room[ISAL_DEF_LVL2_DEFAULT];
};

/* A recorded job waits for its log, and ISA-L packs counters several times faster than libdeflate
 * to much the same size. Returns the size, or 0. */
static unsigned deflate_stage(rks_darshan_writer *writer)
{
    struct isal_zstream *stream = &writer->deflater;
    isal_deflate_stateless_init(stream);
    stream->level = 2;
    stream->level_buf = writer->deflater_room;
    stream->level_buf_size = sizeof writer->deflater_room;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)writer->stage;
    stream->avail_in = (uint32_t)writer->staged;
    stream->next_out = (uint8_t *)writer->packed;
    stream->avail_out = PACKED_BYTES;
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

static rks_status end_stream(rks_darshan_writer *writer, rks_error *err)
{
    unsigned size = PACKED_BYTES;
    if (writer->staged == 0) return RKS_OK;
    if (writer->head.compression == RKS_DARSHAN_ZLIB)
        size = deflate_stage(writer);
    else if (BZ2_bzBuffToBuffCompress(writer->packed, &size, writer->stage,
                                      (unsigned)writer->staged, 9, 0, 0) != BZ_OK)
        size = 0;
    if (size == 0) return rks_fail_memory(err); /* the output always fits */
    RKS_TRY(rks_output_write_at(writer->output, writer->offset, writer->packed, size, err));
    if (writer->region) {
        if (writer->region->size == 0) writer->region->offset = writer->offset;
        writer->region->size += size;
    }
    writer->offset += size;
    writer->staged = 0;
    return RKS_OK;
}

/* Adds `size` bytes, or zeros if `bytes` is NULL. */
static rks_status put(rks_darshan_writer *writer, const void *bytes, size_t size, rks_error *err)
{
    for (size_t done = 0; done < size;) {
        size_t part = RKS_MIN(size - done, STREAM_BYTES - writer->staged);
        if (bytes)
            memcpy(writer->stage + writer->staged, (const char *)bytes + done, part);
        else
            memset(writer->stage + writer->staged, 0, part);
        done += part;
        writer->staged += part;
        if (writer->staged == STREAM_BYTES) RKS_TRY(end_stream(writer, err));
    }
    return RKS_OK;
}

static rks_status put_padded(rks_darshan_writer *writer, const char *text, size_t size,
                             rks_error *err)
{
    size_t length = text ? strnlen(text, size - 1) : 0;
    RKS_TRY(put(writer, text, length, err));
    return put(writer, NULL, size - length, err);
}

/* White space separates the parts of the job's text, so none may stand inside one. */
static char *append_part(char *at, const char *text, size_t length, const char *separators,
                         char stand_in)
{
    for (size_t i = 0; i < length; i++)
        *at++ = strchr(separators, text[i]) ? stand_in : text[i];
    return at;
}

static size_t mount_bytes(const rks_darshan_mount *mount)
{
    return strlen(mount->type) + strlen(mount->path) + 2;
}

/* A long command line yields to the mounts, down to a third of the room. */
static size_t compose_job_text(const rks_darshan_job *job, char *text)
{
    /* Darshan shows no command line without a mount; this one prints as none does. */
    static const rks_darshan_mount no_mount = {"UNKNOWN", "UNKNOWN"};
    const char *exe = job->exe ? job->exe : "";
    const rks_darshan_mount *mounts = job->mount_count ? job->mounts : &no_mount;
    size_t mount_count = job->mount_count ? job->mount_count : *exe != 0;
    size_t wanted = 0;
    for (size_t i = 0; i < mount_count; i++)
        wanted += mount_bytes(&mounts[i]);
    size_t exe_room = JOB_TEXT_LIMIT - RKS_MIN(wanted, (size_t)JOB_TEXT_LIMIT * 2 / 3);

    char *at = append_part(text, exe, strnlen(exe, exe_room), "\n", ' ');
    for (const rks_darshan_mount *mount = mounts; mount < mounts + mount_count; mount++) {
        if ((size_t)(at - text) + mount_bytes(mount) > JOB_TEXT_LIMIT) continue;
        *at++ = '\n';
        at = append_part(at, mount->type, strlen(mount->type), " \t\n\r\v\f", '_');
        *at++ = '\t';
        at = append_part(at, mount->path, strlen(mount->path), " \t\n\r\v\f", '_');
    }
    *at++ = 0;
    return (size_t)(at - text);
}

static rks_status begin(rks_darshan_writer *writer, const char *path, const rks_darshan_job *job,
                        bool private, rks_error *err)
{
    int64_t numbers[] = {job->uid,    job->start_s, job->start_ns, job->end_s,
                         job->end_ns, job->nprocs,  job->jobid};
    char text[JOB_TEXT_LIMIT + 1];
    bool bzip2 = job->compression == RKS_DARSHAN_BZIP2;
    writer->head = (header){.format = "3.41", .magic = RKS_DARSHAN_MAGIC, .compression = bzip2};
    writer->nprocs = job->nprocs;
    writer->offset = sizeof writer->head;
    RKS_TRY(rks_output_begin(path, &writer->output, err));
    /* Some file systems have no modes, and that is no reason to lose the log. */
    if (private && !rks_output_is_stream(path)) (void)fchmod(rks_output_fd(writer->output), 0600);
    RKS_TRY(put(writer, numbers, sizeof numbers, err));
    RKS_TRY(put_padded(writer, job->metadata, RKS_DARSHAN_METADATA_BYTES, err));
    RKS_TRY(put(writer, text, compose_job_text(job, text), err));
    RKS_TRY(end_stream(writer, err));
    writer->head.names.offset = writer->offset;
    writer->region = &writer->head.names;
    return RKS_OK;
}

static rks_status open_writer(const char *path, const rks_darshan_job *job, bool private,
                              rks_darshan_writer **out, rks_error *err)
{
    *out = NULL;
    rks_darshan_writer *writer = malloc(sizeof *writer);
    if (!writer) return rks_fail_memory(err);
    memset(writer, 0, offsetof(rks_darshan_writer, stage));
    rks_status st = begin(writer, path, job, private, err);
    if (st == RKS_OK)
        *out = writer;
    else
        rks_darshan_writer_close(writer);
    return st;
}

rks_status rks_darshan_writer_open(const char *path, const rks_darshan_job *job,
                                   rks_darshan_writer **out, rks_error *err)
{
    return open_writer(path, job, false, out, err);
}

rks_status rks_darshan_writer_open_private(const char *path, const rks_darshan_job *job,
                                           rks_darshan_writer **out, rks_error *err)
{
    return open_writer(path, job, true, out, err);
}

void rks_darshan_writer_close(rks_darshan_writer *writer)
{
    if (!writer) return;
    rks_output_close(writer->output);
    free(writer);
}

rks_status rks_darshan_write_name(rks_darshan_writer *writer, uint64_t id, const char *name,
                                  rks_error *err)
{
    if (writer->module != RKS_DARSHAN_NULL)
        return rks_fail(err, RKS_ERR_USAGE, "names must be written before any module");
    RKS_TRY(put(writer, &id, sizeof id, err));
    return put_padded(writer, name, strnlen(name, NAME_LIMIT) + 1, err);
}

static rks_status check_no_segments_due(const rks_darshan_writer *writer, rks_error *err)
{
    if (writer->segments_due == 0) return RKS_OK;
    return rks_fail(err, RKS_ERR_USAGE, "a DXT record lacks %" PRIu64 " of its segments",
                    writer->segments_due);
}

rks_status rks_darshan_write_module(rks_darshan_writer *writer, rks_darshan_module module,
                                    unsigned flags, rks_error *err)
{
    const rks_darshan_layout *layout = rks_darshan_layout_of(module);
    if (layout->version == 0) return rks_fail(err, RKS_ERR_USAGE, "unknown module %d", (int)module);
    if (module != writer->module) {
        if (writer->head.modules[module].size > 0)
            return rks_fail(err, RKS_ERR_USAGE, "the %s module was written already", layout->name);
        RKS_TRY(check_no_segments_due(writer, err));
        RKS_TRY(end_stream(writer, err));
        writer->module = module;
        writer->region = &writer->head.modules[module];
        writer->records = 0;
        writer->thread_ids = flags & RKS_DARSHAN_KEEP_THREADS;
    }
    if (flags & RKS_DARSHAN_MARK_INCOMPLETE) writer->head.incomplete |= (uint64_t)1 << module;
    if (writer->records > 0 || flags & RKS_DARSHAN_MARK_INCOMPLETE)
        writer->head.versions[module] =
            layout->version - (layout->shape == RKS_SHAPE_DXT && !writer->thread_ids);
    return RKS_OK;
}

/* A record as it is stored: runs of bytes, where NULL stands for zeros. */
typedef struct pieces {
    struct {
        const void *bytes;
        size_t size;
    } runs[12];
    size_t count, size;
    uint64_t counts[2];
} pieces;

static void add_bytes(pieces *parts, const void *bytes, size_t size)
{
    parts->runs[parts->count].bytes = bytes;
    parts->runs[parts->count++].size = size;
    parts->size += size;
}

static void add_cells(pieces *parts, const void *cells, size_t count)
{
    add_bytes(parts, cells, RKS_MIN(count, (size_t)RECORD_LIMIT) * CELL);
}

static void add_host(pieces *parts, const char *host, size_t size)
{
    size_t length = host ? strnlen(host, size - 1) : 0;
    add_bytes(parts, host, length);
    add_bytes(parts, NULL, size - length);
}

static bool lay_out_counters(rks_darshan_module module, const rks_darshan_record *record,
                             pieces *parts)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[module];
    size_t listed = layout->list_before;
    if (!record->ints || (layout->float_count && !record->floats)) return false;
    if (record->is_header) {
        add_cells(parts, record->ints, layout->header_ints);
        add_cells(parts, record->floats, layout->header_floats);
        return true;
    }
    add_cells(parts, &record->file_id, layout->file_id_since > 0);
    add_cells(parts, record->list, listed);
    add_cells(parts, record->ints, layout->int_count);
    add_cells(parts, record->floats, layout->float_count);
    if (module == RKS_DARSHAN_MDHIM) {
        listed = (size_t)RKS_MAX(record->ints[RKS_MDHIM_SERVERS], 0);
        add_cells(parts, listed ? record->list : NULL, listed ? listed : 1);
    }
    if (layout->identity_bytes) {
        add_bytes(parts, record->pool, sizeof record->pool);
        add_bytes(parts, record->container, sizeof record->container);
        add_cells(parts, &record->object_high, module == RKS_DARSHAN_DAOS);
        add_cells(parts, &record->object_low, module == RKS_DARSHAN_DAOS);
    }
    if (layout->host_bytes) add_host(parts, record->host, layout->host_bytes);
    return record->list_count == listed;
}

static bool lay_out_lustre(const rks_darshan_record *record, pieces *parts)
{
    size_t unplaced = record->list_count;
    for (size_t i = 0; i < record->component_count; i++) {
        if ((uint64_t)record->components[i].stripe_count > unplaced) return false;
        unplaced -= (size_t)record->components[i].stripe_count;
    }
    parts->counts[0] = record->component_count;
    parts->counts[1] = record->list_count;
    add_cells(parts, parts->counts, 2);
    add_cells(parts, record->components,
              record->component_count * (sizeof *record->components / CELL));
    add_cells(parts, record->list, record->list_count);
    return unplaced == 0;
}

/* False if the record's parts do not fit together. */
static bool lay_out(const rks_darshan_writer *writer, const rks_darshan_record *record,
                    pieces *parts)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[writer->module];
    if (record->is_header != (layout->shape == RKS_SHAPE_AUTOPERF && writer->records == 0))
        return false;
    add_cells(parts, &record->id, 1);
    add_cells(parts, &record->rank, 1);
    switch (layout->shape) {
    case RKS_SHAPE_LUSTRE: return lay_out_lustre(record, parts);
    case RKS_SHAPE_DXT:
        add_cells(parts, NULL, 1);
        add_host(parts, record->host, layout->host_bytes);
        add_cells(parts, &record->write_count, 1);
        add_cells(parts, &record->read_count, 1);
        return true;
    case RKS_SHAPE_HEATMAP:
        parts->counts[0] = record->bin_count;
        add_cells(parts, &record->bin_seconds, 1);
        add_cells(parts, parts->counts, 1);
        add_cells(parts, NULL, 2);
        add_cells(parts, record->write_bins, record->bin_count);
        add_cells(parts, record->read_bins, record->bin_count);
        return true;
    default: return lay_out_counters(writer->module, record, parts);
    }
}

rks_status rks_darshan_write(rks_darshan_writer *writer, const rks_darshan_record *record,
                             rks_error *err)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[writer->module];
    pieces parts = {0};
    if (writer->module == RKS_DARSHAN_NULL)
        return rks_fail(err, RKS_ERR_USAGE, "a record was written before its module was started");
    RKS_TRY(check_no_segments_due(writer, err));
    if (record->rank < -1 || record->rank >= writer->nprocs)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "a %s record has rank %" PRId64 ", but the job has %" PRId64 " processes",
                        layout->name, record->rank, writer->nprocs);
    if (!lay_out(writer, record, &parts))
        return rks_fail(err, RKS_ERR_USAGE, "the fields of a %s record do not fit its module",
                        layout->name);
    if (parts.size > RECORD_LIMIT)
        return rks_fail(err, RKS_ERR_LIMIT, "a %s record is larger than Darshan's limit of 80 KiB",
                        layout->name);

    for (size_t i = 0; i < parts.count; i++)
        RKS_TRY(put(writer, parts.runs[i].bytes, parts.runs[i].size, err));
    if (layout->shape == RKS_SHAPE_DXT)
        writer->segments_due = record->write_count + record->read_count;
    return writer->records++ ? RKS_OK : rks_darshan_write_module(writer, writer->module, 0, err);
}

rks_status rks_darshan_write_segments(rks_darshan_writer *writer,
                                      const rks_darshan_segment *segments, size_t count,
                                      rks_error *err)
{
    const size_t size = offsetof(rks_darshan_segment, thread);
    if (count > writer->segments_due)
        return rks_fail(err, RKS_ERR_USAGE, "more segments than their DXT record announced");
    writer->segments_due -= count;
    if (writer->thread_ids) return put(writer, segments, count * sizeof *segments, err);
    for (size_t i = 0; i < count; i++) {
        if (writer->staged + size >= STREAM_BYTES) RKS_TRY(end_stream(writer, err));
        memcpy(writer->stage + writer->staged, &segments[i], size);
        writer->staged += size;
    }
    return RKS_OK;
}

rks_status rks_darshan_write_trailer(rks_darshan_writer *writer, uint32_t version,
                                     const void *bytes, size_t size, rks_error *err)
{
    if (writer->region) {
        RKS_TRY(end_stream(writer, err));
        writer->region = NULL;
        writer->head.modules[RKS_DARSHAN_TRAILER_SLOT].offset = writer->offset;
        writer->head.versions[RKS_DARSHAN_TRAILER_SLOT] = version;
    }
    return put(writer, bytes, size, err);
}

rks_status rks_darshan_writer_commit(rks_darshan_writer *writer, rks_error *err)
{
    RKS_TRY(check_no_segments_due(writer, err));
    RKS_TRY(end_stream(writer, err));
    RKS_TRY(rks_output_write_at(writer->output, 0, &writer->head, sizeof writer->head, err));
    return rks_output_commit(writer->output, err);
}
