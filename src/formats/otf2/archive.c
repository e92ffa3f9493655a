#include "formats/otf2/archive.h"
#include "base/budget.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/otf2/chunks.h"
#include "trace/define.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ANCHOR_BYTES = 1 << 18, NEWEST_TRACE_FORMAT = 2 };
enum { BYTES_PER_EVENT = 14, EMPTY_FILE_BYTES = 20 };

void rks_otf2_close_archive(void *state)
{
    rks_otf2_archive *archive = state;
    if (archive->folder_fd >= 0) close(archive->folder_fd);
    free(archive->anchor);
    free(archive->folder);
    free(archive->newer_records);
    free(archive);
}

rks_otf2_archive *rks_otf2_archive_of(const rks_trace *trace)
{
    void *state = rks_trace_state(trace, &rks_otf2_decoder);
    return state ? state : rks_trace_state(trace, &rks_otf2_callbacks);
}

rks_otf2_file_name rks_otf2_name_file(const rks_otf2_archive *archive, uint32_t location,
                                      const char *extension)
{
    rks_otf2_file_name name;
    snprintf(name.text, sizeof name.text, "%" PRIu64 ".%s", archive->defs->locations[location].id,
             extension);
    return name;
}

/* -1 if there is no such file. */
static off_t file_size(const rks_otf2_archive *archive, uint32_t location, const char *extension)
{
    struct stat about;
    rks_otf2_file_name name = rks_otf2_name_file(archive, location, extension);
    return fstatat(archive->folder_fd, name.text, &about, 0) == 0 ? about.st_size : -1;
}

const char *rks_otf2_anchor(const void *state)
{
    return ((const rks_otf2_archive *)state)->anchor;
}

uint64_t rks_otf2_estimate(void *state, uint32_t location)
{
    const rks_otf2_archive *archive = state;
    uint64_t declared = archive->defs->locations[location].declared_events;
    if (!archive->is_ordinary) return declared;
    off_t size = file_size(archive, location, "evt");
    if (size <= EMPTY_FILE_BYTES) return 0;
    bool is_plausible = declared <= (uint64_t)size / 2 && declared >= (uint64_t)size / 64;
    return is_plausible ? declared : (uint64_t)size / BYTES_PER_EVENT;
}

/* Local definitions are optional, but a tracer that writes any writes them for every location. */
static bool expects_local_files(rks_otf2_archive *archive)
{
    if (atomic_load(&archive->has_local_files) == 0) {
        bool found = strncmp(rks_defs_property(archive->defs, "creator"), "Score-P", 7) == 0;
        for (uint32_t at = 0; !found && at < archive->defs->location_count; at++)
            found = file_size(archive, at, "def") >= 0;
        atomic_store(&archive->has_local_files, found ? 1 : -1);
    }
    return atomic_load(&archive->has_local_files) > 0;
}

typedef struct location_label {
    char text[48];
} location_label;

static location_label label_of(const rks_defs *defs, uint32_t location)
{
    const rks_location *own = &defs->locations[location];
    location_label label;
    if (defs->ranks[own->rank].location_count > 1)
        snprintf(label.text, sizeof label.text, "thread %u of rank %u", own->thread, own->rank);
    else
        snprintf(label.text, sizeof label.text, "rank %u", own->rank);
    return label;
}

void rks_otf2_warn_events(rks_trace *trace, uint32_t location, const char *problem, bool missing,
                          uint64_t events_read)
{
    const rks_otf2_archive *archive = rks_otf2_archive_of(trace);
    if (missing && archive->defs->locations[location].declared_events == 0) return;
    if (!rks_trace_notice(trace, location, RKS_NOTICE_EVENTS)) return;
    rks_warn_damage(rks_trace_context(trace), "%s/%s %s; %s events of %s could be read from it",
                    archive->folder, rks_otf2_name_file(archive, location, "evt").text, problem,
                    events_read ? rks_count((double)events_read).text : "no",
                    label_of(archive->defs, location).text);
}

void rks_otf2_warn_local(rks_trace *trace, uint32_t location, const char *problem, bool missing)
{
    rks_otf2_archive *archive = rks_otf2_archive_of(trace);
    if (missing &&
        (!expects_local_files(archive) || file_size(archive, location, "evt") <= EMPTY_FILE_BYTES))
        return;
    if (!rks_trace_notice(trace, location, RKS_NOTICE_DEFINITIONS)) return;
    rks_warn_damage(rks_trace_context(trace),
                    "%s/%s %s, so the regions, communicators and times of %s may be wrong",
                    archive->folder, rks_otf2_name_file(archive, location, "def").text, problem,
                    label_of(archive->defs, location).text);
}

void rks_otf2_warn_undefined(rks_trace *trace, uint32_t location)
{
    const rks_otf2_archive *archive = rks_otf2_archive_of(trace);
    if (rks_trace_is_damaged(trace, location) ||
        !rks_trace_notice(trace, location, RKS_NOTICE_REFERENCES))
        return;
    rks_warn_damage(rks_trace_context(trace),
                    "%s/%s calls regions that the trace does not define; those calls are left out",
                    archive->folder, rks_otf2_name_file(archive, location, "evt").text);
}

void rks_otf2_note_newer(rks_trace *trace, uint32_t location, uint64_t records)
{
    rks_otf2_archive *archive = rks_otf2_archive_of(trace);
    atomic_store(&archive->newer_records[location], records);
    if (rks_trace_notice(trace, RKS_NONE, RKS_NOTICE_NEWER))
        rks_warn(rks_trace_context(trace),
                 "%s has events of a newer OTF2, which are skipped; `rankscope info --check` "
                 "counts them",
                 archive->anchor);
}

static bool skip_text(rks_cursor *in)
{
    const uint8_t *end = memchr(in->at, 0, rks_cursor_left(in));
    return rks_cursor_take(in, end ? (size_t)(end - in->at) + 1 : SIZE_MAX) != NULL;
}

/* libotf2 trusts the anchor's sizes, reads on past the end of a cut one, and leaves a bad one open.
 */
static const char *anchor_problem(const char *bytes, size_t size)
{
    static const char magic[] = "OTF2";
    if (size == 0) return "is empty";
    rks_cursor in = rks_cursor_over(bytes, size);
    uint64_t header = rks_cursor_uint(&in, 1);
    uint64_t order = rks_cursor_uint(&in, 1);
    in.big_endian = order == RKS_OTF2_BIG;
    const uint8_t *found = rks_cursor_take(&in, sizeof magic);
    if (found && memcmp(found, magic, sizeof magic) != 0) return "is not an OTF2 anchor file";
    uint64_t format = rks_cursor_uint(&in, 1);
    if (rks_cursor_uint(&in, 1) > NEWEST_TRACE_FORMAT) return "is corrupt, or newer than OTF2 3";
    rks_cursor_take(&in, 3);
    if (!in.overrun && (header != 3 || (order != RKS_OTF2_LITTLE && !in.big_endian) || format == 0))
        return RKS_CHUNKS_CORRUPT;
    for (int kind = 0; kind < 2; kind++) {
        uint64_t chunk = rks_cursor_uint(&in, 8);
        if (!in.overrun && (chunk < OTF2_CHUNK_SIZE_MIN || chunk > OTF2_CHUNK_SIZE_MAX))
            return RKS_CHUNKS_CORRUPT;
    }
    uint64_t substrate = rks_cursor_uint(&in, 1);
    uint64_t compression = rks_cursor_uint(&in, 1);
    if (!in.overrun && ((substrate != OTF2_SUBSTRATE_POSIX && substrate != OTF2_SUBSTRATE_SION) ||
                        compression != OTF2_COMPRESSION_NONE))
        return RKS_CHUNKS_CORRUPT;
    rks_cursor_take(&in, 8 + 8);
    for (int text = 0; text < 3; text++)
        skip_text(&in);
    if (format >= 2) {
        for (uint64_t left = 2 * rks_cursor_uint(&in, 4); left > 0 && skip_text(&in);)
            left--;
        rks_cursor_take(&in, 8);
    }
    if (format >= 3) rks_cursor_take(&in, 4 + 4);
    if (format == 3 && rks_cursor_uint(&in, 1) != 2 && !in.overrun) return RKS_CHUNKS_CORRUPT;
    return in.overrun ? "is cut short" : NULL;
}

static rks_status check_anchor(const char *anchor, rks_error *err)
{
    char *bytes;
    size_t size;
    RKS_TRY(rks_file_load(anchor, MOST_ANCHOR_BYTES, &bytes, &size, err));
    const char *problem = anchor_problem(bytes, size);
    free(bytes);
    if (!problem) return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT, "%s %s; copy the trace again, or record a new one", anchor,
                    problem);
}

static void keep_property(rks_defs *defs, const char *key, OTF2_ErrorCode code, char **value)
{
    if (code == OTF2_SUCCESS && *value && **value) rks_define_property(defs, key, *value);
    free(*value);
    *value = NULL;
}

static void read_anchor(OTF2_Reader *reader, rks_otf2_archive *archive, rks_defs *defs)
{
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_UNDEFINED;
    OTF2_Compression compression = OTF2_COMPRESSION_UNDEFINED;
    OTF2_Reader_GetFileSubstrate(reader, &substrate);
    OTF2_Reader_GetCompression(reader, &compression);
    OTF2_Reader_GetChunkSize(reader, &archive->event_chunk, &archive->definition_chunk);
    OTF2_Reader_GetVersion(reader, &archive->version[0], &archive->version[1],
                           &archive->version[2]);
    archive->is_ordinary =
        substrate == OTF2_SUBSTRATE_POSIX && compression == OTF2_COMPRESSION_NONE;

    char *value = NULL;
    keep_property(defs, "creator", OTF2_Reader_GetCreator(reader, &value), &value);
    keep_property(defs, "description", OTF2_Reader_GetDescription(reader, &value), &value);
    keep_property(defs, "machine", OTF2_Reader_GetMachineName(reader, &value), &value);
    uint32_t count = 0;
    char **keys = NULL;
    if (OTF2_Reader_GetPropertyNames(reader, &count, &keys) != OTF2_SUCCESS) return;
    for (uint32_t at = 0; at < count; at++)
        keep_property(defs, keys[at], OTF2_Reader_GetProperty(reader, keys[at], &value), &value);
    free(keys);
}

static rks_status read_global(const rks_context *ctx, rks_otf2_archive *archive, rks_defs *defs,
                              rks_error *err)
{
    RKS_TRY(check_anchor(archive->anchor, err));
    char *path = rks_format("%s.def", archive->folder);
    if (!path) return rks_fail_memory(err);
    rks_libotf2_begin();
    OTF2_Reader *reader = OTF2_Reader_Open(archive->anchor);
    bool opened = reader && OTF2_Reader_SetSerialCollectiveCallbacks(reader) == OTF2_SUCCESS;
    if (opened) read_anchor(reader, archive, defs);
    rks_status status = rks_libotf2_check_machine(archive->anchor, err);
    if (status == RKS_OK && !opened)
        status = rks_fail(err, RKS_ERR_FORMAT,
                          "%s is corrupt, or needs SION or compression support that this "
                          "machine's libotf2 lacks (%s)",
                          archive->anchor, OTF2_Error_GetDescription(rks_libotf2_fault()));
    uint64_t bytes = 0;
    rks_reservation memory = {0};
    if (status == RKS_OK && archive->is_ordinary)
        status = rks_otf2_check_definitions(path, archive->definition_chunk, &bytes, err);
    if (status == RKS_OK)
        status = rks_reserve(ctx, &memory, bytes, archive->anchor, "its definitions", err);
    if (status == RKS_OK) status = rks_otf2_read_definitions(reader, path, defs, err);
    if (reader) OTF2_Reader_Close(reader);
    rks_reservation_release(&memory);
    free(path);
    return status;
}

static rks_status open_folder(rks_otf2_archive *archive, rks_error *err)
{
    const rks_defs *defs = archive->defs;
    if (defs->location_count == 0)
        return rks_fail(err, RKS_ERR_FORMAT, "%s defines no locations, so it has no events",
                        archive->anchor);
    archive->newer_records = calloc(defs->location_count, sizeof *archive->newer_records);
    if (!archive->newer_records) return rks_fail_memory(err);
    if (!archive->is_ordinary) return RKS_OK;

    archive->folder_fd = open(archive->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (archive->folder_fd < 0 && errno != ENOENT)
        return rks_fail_errno(err, "cannot open the trace's events in %s", archive->folder);
    bool expects_events = archive->folder_fd < 0;
    for (uint32_t at = 0; archive->folder_fd >= 0 && at < defs->location_count; at++) {
        if (file_size(archive, at, "evt") >= EMPTY_FILE_BYTES) return RKS_OK;
        expects_events |= defs->locations[at].declared_events > 0;
    }
    if (!expects_events) return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT,
                    "the event files in %s are all missing or empty; copy that folder with the "
                    "trace, or let the job run to its end",
                    archive->folder);
}

static rks_status open_archive(rks_context *ctx, const char *path, bool plainly, rks_trace **out,
                               rks_error *err)
{
    *out = NULL;
    rks_otf2_archive *archive = calloc(1, sizeof *archive);
    if (!archive) return rks_fail_memory(err);
    archive->folder_fd = -1;
    rks_defs *defs = NULL;
    rks_status status = rks_otf2_find_anchor(path, &archive->anchor, err);
    if (status != RKS_OK) goto failed;
    archive->folder = strndup(archive->anchor, strlen(archive->anchor) - strlen(".otf2"));
    status = archive->folder ? rks_defs_open(&defs, err) : rks_fail_memory(err);
    if (status != RKS_OK) goto failed;
    archive->defs = defs;
    if ((status = read_global(ctx, archive, defs, err)) != RKS_OK) goto failed;
    if ((status = open_folder(archive, err)) != RKS_OK) goto failed;
    bool decodes = archive->is_ordinary && !plainly;
    return rks_trace_create(ctx, path, defs, decodes ? &rks_otf2_decoder : &rks_otf2_callbacks,
                            archive, out, err);
failed:
    rks_defs_close(defs);
    rks_otf2_close_archive(archive);
    return status;
}

rks_status rks_otf2_open(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    return open_archive(ctx, path, false, out, err);
}

rks_status rks_otf2_open_plainly(rks_context *ctx, const char *path, rks_trace **out,
                                 rks_error *err)
{
    return open_archive(ctx, path, true, out, err);
}
