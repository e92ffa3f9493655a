#include "base/file.h"
#include "base/text.h"
#include "formats/otf2/chunks.h"
#include "formats/otf2/writer_state.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BYTES_PER_MEMBER = 10 };

/* libotf2 returns success from some calls in which a write failed. */
rks_status rks_otf2_writer_check(const rks_otf2_writer *writer, OTF2_ErrorCode code, rks_error *err)
{
    if (rks_libotf2_fault() != OTF2_SUCCESS) code = rks_libotf2_fault();
    if (code == OTF2_SUCCESS) return RKS_OK;
    if (code == OTF2_ERROR_MEM_ALLOC_FAILED || code == OTF2_ERROR_MEM_FAULT)
        return rks_fail_memory(err);
    return rks_fail(err, RKS_ERR_IO, "cannot write %s: %s", writer->label,
                    OTF2_Error_GetDescription(code));
}

static OTF2_FlushType always_flush(void *user, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_last)
{
    (void)user, (void)type, (void)location, (void)caller, (void)is_last;
    return OTF2_FLUSH;
}

typedef struct chunk {
    bool is_lent;
    _Alignas(16) uint8_t bytes[];
} chunk;

/* Refusing a second chunk makes libotf2 flush, where it would keep 128 MiB for each location. */
static void *lend_chunk(void *user, OTF2_FileType type, OTF2_LocationRef location, void **slot,
                        uint64_t size)
{
    (void)user, (void)type, (void)location;
    chunk *own = *slot;
    if (own && own->is_lent) return NULL;
    if (!own && !(*slot = own = malloc(sizeof *own + size))) return NULL;
    own->is_lent = true;
    return own->bytes;
}

static void take_chunk_back(void *user, OTF2_FileType type, OTF2_LocationRef location, void **slot,
                            bool is_last)
{
    (void)user, (void)type, (void)location;
    chunk *own = *slot;
    if (own) own->is_lent = false;
    if (!is_last) return;
    free(own);
    *slot = NULL;
}

/* The longest definition must fit in a chunk, and readers clear a whole one for each location. */
static uint64_t definition_chunk(const rks_defs *defs)
{
    if (!defs) return OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT;
    uint64_t longest = 0;
    for (size_t at = 0; at < defs->records.count; at++) {
        const rks_def *record = &defs->records.items[at];
        uint64_t size = record->kind == RKS_DEF_STRING
                            ? strlen(record->text)
                            : BYTES_PER_MEMBER *
                                  rks_layout_size(&rks_def_layouts[record->kind], record->fields);
        longest = RKS_MAX(longest, size);
    }
    return RKS_MIN(rks_align(longest + 256, OTF2_CHUNK_SIZE_MIN), OTF2_CHUNK_SIZE_MAX);
}

static rks_status open_archive(rks_otf2_writer *writer, const char *folder, const char *name,
                               rks_error *err)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
    rks_libotf2_begin();
    writer->attributes = OTF2_AttributeList_New();
    if (!writer->attributes || !writer->label || !writer->folder) return rks_fail_memory(err);
    OTF2_Archive *archive = writer->archive = OTF2_Archive_Open(
        folder, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, definition_chunk(writer->defs),
        OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (!archive) return rks_otf2_writer_check(writer, OTF2_ERROR_MEM_ALLOC_FAILED, err);
    RKS_TRY(rks_otf2_writer_check(writer, OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL),
                                  err));
    RKS_TRY(rks_otf2_writer_check(writer, OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL),
                                  err));
    RKS_TRY(rks_otf2_writer_check(writer, OTF2_Archive_SetSerialCollectiveCallbacks(archive), err));
    RKS_TRY(rks_otf2_writer_check(writer, OTF2_Archive_OpenEvtFiles(archive), err));
    for (size_t at = 0; writer->defs && at < writer->defs->properties.count; at++) {
        const rks_property *property = &writer->defs->properties.items[at];
        /* A name that OTF2 does not allow is no reason to fail. */
        if (rks_otf2_write_property(writer, property->key, property->value, NULL) == RKS_ERR_MEMORY)
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

rks_status rks_otf2_writer_open(const char *folder, const char *name, const char *label,
                                const rks_defs *defs, rks_otf2_writer **out, rks_error *err)
{
    *out = NULL;
    rks_otf2_writer *writer = malloc(sizeof *writer);
    if (!writer) return rks_fail_memory(err);
    *writer = (rks_otf2_writer){.defs = defs,
                                .label = strdup(label),
                                .folder = rks_format("%s/%s", folder, name),
                                .first_time = UINT64_MAX};
    rks_status status = open_archive(writer, folder, name, err);
    if (status == RKS_OK)
        *out = writer;
    else
        rks_otf2_writer_close(writer);
    return status;
}

void rks_otf2_writer_close(rks_otf2_writer *writer)
{
    if (!writer) return;
    if (writer->is_broken)
        rks_libotf2_abandon(writer->archive);
    else if (writer->archive)
        OTF2_Archive_Close(writer->archive);
    if (writer->attributes) OTF2_AttributeList_Delete(writer->attributes);
    rks_map_release(&writer->location_by_id);
    free(writer->locations.items);
    free(writer->fields.items);
    free(writer->narrow.items);
    free(writer->label);
    free(writer->folder);
    free(writer);
}

/* Indices serve as ids, which makes them dense and distinct. Locations keep theirs: people know
 * them from other tools. */
uint64_t rks_otf2_writer_location(const rks_otf2_writer *writer, uint64_t location)
{
    if (!writer->defs) return location;
    return location == RKS_NONE ? OTF2_UNDEFINED_LOCATION : writer->defs->locations[location].id;
}

const uint32_t *rks_otf2_writer_narrow(rks_otf2_writer *writer, const uint64_t *values,
                                       size_t count)
{
    if (!rks_array_reserve(&writer->narrow, count + 1)) return NULL;
    for (size_t at = 0; at < count; at++)
        writer->narrow.items[at] = (uint32_t)values[at];
    return writer->narrow.items;
}

static OTF2_ErrorCode write_metric(rks_otf2_writer *writer, OTF2_EvtWriter *sink, uint64_t time,
                                   const uint64_t *fields)
{
    OTF2_Type types[UINT8_MAX];
    OTF2_MetricValue values[UINT8_MAX];
    uint8_t count = (uint8_t)fields[1];
    types[0] = OTF2_TYPE_NONE;
    values[0].unsigned_int = 0;
    for (size_t at = 0; at < count; at++) {
        types[at] = (OTF2_Type)fields[2 + 2 * at];
        values[at].unsigned_int = fields[3 + 2 * at];
    }
    return OTF2_EvtWriter_Metric(sink, writer->attributes, time, (OTF2_MetricRef)fields[0], count,
                                 types, values);
}

static OTF2_ErrorCode write_event(rks_otf2_writer *writer, OTF2_EvtWriter *sink, unsigned kind,
                                  uint64_t time, const uint64_t *values)
{
    switch (kind) {
        /* clang-format off */
#define WRITE_BARE(kind, number, Name, ...) \
    case number: return OTF2_EvtWriter_##Name(sink, writer->attributes, time);
#define WRITE_FIXED(kind, number, Name, ...) \
    case number: { \
        const struct rks_##Name *fields = (const void *)values; \
        return OTF2_EvtWriter_##Name(sink, writer->attributes, \
                                     time RKS_EACH_FIELD(RKS_ARGUMENT, __VA_ARGS__)); \
    }
    RKS_BARE_EVENTS(WRITE_BARE)
    RKS_FIXED_EVENTS(WRITE_FIXED)
    /* clang-format on */
    case RKS_EVENT_METRIC: return write_metric(writer, sink, time, values);
    case RKS_EVENT_PROGRAM_BEGIN:
        if (!rks_otf2_writer_narrow(writer, values + 2, values[1]))
            return OTF2_ERROR_MEM_ALLOC_FAILED;
        return OTF2_EvtWriter_ProgramBegin(sink, writer->attributes, time, (uint32_t)values[0],
                                           (uint32_t)values[1], writer->narrow.items);
    default: return OTF2_ERROR_INVALID_ARGUMENT;
    }
}

static rks_status find_location(rks_otf2_writer *writer, uint64_t id, location_state **out,
                                rks_error *err)
{
    uint32_t index = rks_map_get(&writer->location_by_id, id);
    if (index == RKS_NONE) {
        index = (uint32_t)writer->locations.count;
        if (!rks_array_push(&writer->locations, (location_state){0}) ||
            !rks_map_put(&writer->location_by_id, id, index))
            return rks_fail_memory(err);
    }
    *out = &writer->locations.items[index];
    if (!(*out)->has_ended) return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT,
                    "cannot write %s: location %" PRIu64 " was already completed", writer->label,
                    id);
}

static OTF2_ErrorCode add_attribute(rks_otf2_writer *writer, const rks_attribute_value *attribute)
{
    OTF2_AttributeValue value = {.uint64 = attribute->value};
    if (attribute->type == RKS_TYPE_LOCATION)
        value.uint64 = rks_otf2_writer_location(writer, value.uint64);
    if (OTF2_AttributeList_TestAttributeByID(writer->attributes, attribute->attribute))
        return OTF2_SUCCESS;
    return OTF2_AttributeList_AddAttribute(writer->attributes, attribute->attribute,
                                           attribute->type, value);
}

/* libotf2 searches a list of every location that it has seen, which is quadratic. So a location is
 * written under a spare id whenever that is free, and its file is renamed afterwards. */
#define SPARE_ID (OTF2_UNDEFINED_LOCATION - 1)

static rks_status open_sink(rks_otf2_writer *writer, uint64_t id, location_state *state,
                            rks_error *err)
{
    if (id == SPARE_ID)
        return rks_fail(err, RKS_ERR_LIMIT, "cannot write %s: a location's id is too large",
                        writer->label);
    state->sink = OTF2_Archive_GetEvtWriter(writer->archive, writer->spare_sink ? id : SPARE_ID);
    if (!writer->spare_sink) writer->spare_sink = state->sink;
    return rks_otf2_writer_check(writer, state->sink ? OTF2_SUCCESS : OTF2_ERROR_MEM_ALLOC_FAILED,
                                 err);
}

rks_status rks_otf2_writer_move(const rks_otf2_writer *writer, const char *from, uint64_t id,
                                rks_error *err)
{
    char *spare = rks_format("%s/%" PRIu64 ".evt", writer->folder, SPARE_ID);
    char *to = rks_format("%s/%" PRIu64 ".evt", writer->folder, id);
    rks_status status = spare && to ? RKS_OK : rks_fail_memory(err);
    if (status == RKS_OK && rename(from ? from : spare, to) != 0)
        status = rks_fail_errno(err, "cannot write %s", writer->label);
    free(spare);
    free(to);
    return status;
}

static rks_status close_sink(rks_otf2_writer *writer, uint64_t id, OTF2_EvtWriter *sink,
                             rks_error *err)
{
    bool is_spare = sink == writer->spare_sink;
    RKS_TRY(rks_otf2_writer_check(writer, OTF2_Archive_CloseEvtWriter(writer->archive, sink), err));
    if (!is_spare) return RKS_OK;
    writer->spare_sink = NULL;
    return rks_otf2_writer_move(writer, NULL, id, err);
}

rks_status rks_otf2_write_events(rks_otf2_writer *writer, uint64_t location, const rks_batch *batch,
                                 rks_error *err)
{
    rks_libotf2_begin();
    location_state *state;
    uint64_t id = rks_otf2_writer_location(writer, location);
    RKS_TRY(find_location(writer, id, &state, err));
    if (batch->count > 0 && !state->sink) RKS_TRY(open_sink(writer, id, state, err));
    OTF2_ErrorCode code = OTF2_SUCCESS;
    size_t attribute = 0;
    for (size_t at = 0; at < batch->count && code == OTF2_SUCCESS; at++) {
        if (batch->kinds[at] == 0) continue;
        for (; attribute < batch->attribute_count && batch->attributes[attribute].event <= at;
             attribute++)
            if (batch->attributes[attribute].event == at && code == OTF2_SUCCESS)
                code = add_attribute(writer, &batch->attributes[attribute]);
        uint64_t region;
        if (code == OTF2_SUCCESS)
            code = write_event(writer, state->sink, batch->kinds[at], batch->times[at],
                               rks_batch_fields(batch, at, &region));
        state->events++;
        writer->first_time = RKS_MIN(writer->first_time, batch->times[at]);
        writer->last_time = RKS_MAX(writer->last_time, batch->times[at]);
    }
    writer->is_broken |= rks_libotf2_fault() != OTF2_SUCCESS;
    return rks_otf2_writer_check(writer, code, err);
}

rks_status rks_otf2_writer_put_file(const rks_otf2_writer *writer, uint64_t id,
                                    const char *extension, const uint8_t *bytes, size_t size,
                                    rks_error *err)
{
    char *path = rks_format("%s/%" PRIu64 ".%s", writer->folder, id, extension);
    if (!path) return rks_fail_memory(err);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    rks_status status = fd < 0 ? rks_fail_errno(err, "cannot write %s", writer->label)
                               : rks_file_write_at(fd, writer->label, 0, bytes, size, err);
    if (fd >= 0 && close(fd) != 0 && status == RKS_OK)
        status = rks_fail_errno(err, "cannot write %s", writer->label);
    free(path);
    return status;
}

/* libotf2 would clear a whole chunk, and search its list of locations, for these 20 bytes. */
static rks_status write_empty_file(const rks_otf2_writer *writer, uint64_t id,
                                   const char *extension, rks_error *err)
{
    static const uint8_t bytes[20] = {3, RKS_OTF2_LITTLE, 1, [18] = 2, 1};
    return rks_otf2_writer_put_file(writer, id, extension, bytes, sizeof bytes, err);
}

rks_status rks_otf2_end_location(rks_otf2_writer *writer, uint64_t location, rks_error *err)
{
    rks_libotf2_begin();
    uint64_t id = rks_otf2_writer_location(writer, location);
    location_state *state;
    RKS_TRY(find_location(writer, id, &state, err));
    state->has_ended = true;
    RKS_TRY(state->sink ? close_sink(writer, id, state->sink, err)
                        : write_empty_file(writer, id, "evt", err));
    return write_empty_file(writer, id, "def", err);
}

bool rks_otf2_writer_is_empty(const rks_otf2_writer *writer)
{
    return writer->first_time > writer->last_time;
}

rks_status rks_otf2_writer_finish(rks_otf2_writer *writer, rks_error *err)
{
    if (writer->defs) RKS_TRY(rks_otf2_write_all_definitions(writer, err));
    rks_libotf2_begin();
    RKS_TRY(rks_otf2_writer_check(writer, OTF2_Archive_CloseEvtFiles(writer->archive), err));
    OTF2_ErrorCode code = OTF2_Archive_Close(writer->archive);
    writer->archive = NULL;
    return rks_otf2_writer_check(writer, code, err);
}
