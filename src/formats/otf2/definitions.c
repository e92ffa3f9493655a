/* Reads the global definitions through libotf2. */
#include "formats/otf2/archive.h"
#include "formats/otf2/chunks.h"
#include "trace/define.h"
#include <fcntl.h>
#include <stdlib.h>

typedef struct collector {
    rks_defs *defs;
    RKS_ARRAY(uint64_t) list;
} collector;

static OTF2_CallbackCode keep(void *user, rks_def_kind kind, uint64_t id, uint64_t *fields)
{
    rks_defs *defs = ((collector *)user)->defs;
    const rks_layout *layout = &rks_def_layouts[kind];
    if (layout->types[layout->count - 1] == RKS_TYPE_VALUE && layout->fixed == layout->count)
        fields[layout->count - 1] =
            rks_value_widen((unsigned)fields[layout->count - 2], fields[layout->count - 1]);
    rks_defs_add(defs, kind, id, fields);
    return defs->out_of_memory ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

/* clang-format off */
#define NAMED_CALLBACK(kind, number, Name, space, ...) \
    static OTF2_CallbackCode on_##Name(void *user, rks_plain_##space self \
                                       RKS_EACH_FIELD(RKS_PARAMETER, __VA_ARGS__)) \
    { \
        return keep(user, number, self, (uint64_t[]){RKS_EACH_FIELD(RKS_PARAMETER_BITS, __VA_ARGS__)}); \
    }
RKS_NAMED_DEFS(NAMED_CALLBACK)

#define UNNAMED_CALLBACK(kind, number, Name, space, ...) \
    static OTF2_CallbackCode on_##Name(void *user RKS_EACH_FIELD(RKS_PARAMETER, __VA_ARGS__)) \
    { \
        return keep(user, number, 0, (uint64_t[]){RKS_EACH_FIELD(RKS_PARAMETER_BITS, __VA_ARGS__)}); \
    }
RKS_UNNAMED_DEFS(UNNAMED_CALLBACK)
/* clang-format on */

static OTF2_CallbackCode on_String(void *user, OTF2_StringRef self, const char *text)
{
    rks_defs_add_string(((collector *)user)->defs, self, text, strlen(text));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_Group(void *user, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    collector *into = user;
    const uint64_t head[] = {name, type, paradigm, flags, count};
    if (!rks_array_reserve(&into->list, RKS_COUNT(head) + count)) {
        into->defs->out_of_memory = true;
        return OTF2_CALLBACK_INTERRUPT;
    }
    memcpy(into->list.items, head, sizeof head);
    if (count > 0) memcpy(into->list.items + RKS_COUNT(head), members, count * sizeof *members);
    return keep(user, RKS_DEF_GROUP, self, into->list.items);
}

/* For the kinds with two fields, a count and a list of 32-bit items. */
static OTF2_CallbackCode keep_short_list(void *user, rks_def_kind kind, uint64_t id, uint64_t first,
                                         uint64_t second, uint8_t count, const uint32_t *items)
{
    uint64_t fields[3 + UINT8_MAX];
    fields[0] = first;
    fields[1] = second;
    fields[2] = count;
    for (size_t at = 0; at < count; at++)
        fields[3 + at] = items[at];
    return keep(user, kind, id, fields);
}

static OTF2_CallbackCode on_MetricClass(void *user, OTF2_MetricRef self, uint8_t count,
                                        const OTF2_MetricMemberRef *members,
                                        OTF2_MetricOccurrence occurrence,
                                        OTF2_RecorderKind recorder)
{
    return keep_short_list(user, RKS_DEF_METRIC_CLASS, self, occurrence, recorder, count, members);
}

static OTF2_CallbackCode on_CartTopology(void *user, OTF2_CartTopologyRef self, OTF2_StringRef name,
                                         OTF2_CommRef comm, uint8_t count,
                                         const OTF2_CartDimensionRef *dimensions)
{
    return keep_short_list(user, RKS_DEF_CART_TOPOLOGY, self, name, comm, count, dimensions);
}

static OTF2_CallbackCode on_CartCoordinate(void *user, OTF2_CartTopologyRef topology, uint32_t rank,
                                           uint8_t count, const uint32_t *coordinates)
{
    return keep_short_list(user, RKS_DEF_CART_COORDINATE, 0, topology, rank, count, coordinates);
}

static OTF2_CallbackCode on_IoParadigm(void *user, OTF2_IoParadigmRef self,
                                       OTF2_StringRef identification, OTF2_StringRef name,
                                       OTF2_IoParadigmClass io_class, OTF2_IoParadigmFlag flags,
                                       uint8_t count, const OTF2_IoParadigmProperty *properties,
                                       const OTF2_Type *types, const OTF2_AttributeValue *values)
{
    uint64_t fields[5 + 3 * UINT8_MAX] = {identification, name, io_class, flags, count};
    for (size_t at = 0; at < count; at++) {
        fields[5 + 3 * at] = properties[at];
        fields[6 + 3 * at] = types[at];
        fields[7 + 3 * at] = rks_value_widen(types[at], values[at].uint64);
    }
    return keep(user, RKS_DEF_IO_PARADIGM, self, fields);
}

static rks_status fail_definitions(const char *path, const char *problem, rks_error *err)
{
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s %s, and the events mean nothing without these definitions; copy the trace "
                    "again, or let the job run to its end",
                    path, problem);
}

rks_status rks_otf2_read_definitions(OTF2_Reader *reader, const char *path, rks_defs *defs,
                                     rks_error *err)
{
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    if (!callbacks) return rks_fail_memory(err);
#define SET_CALLBACK(kind, number, Name, ...)                                                      \
    OTF2_GlobalDefReaderCallbacks_Set##Name##Callback(callbacks, on_##Name);
    RKS_DEFS(SET_CALLBACK)
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_String);

    collector into = {.defs = defs};
    uint64_t count = 0;
    OTF2_GlobalDefReader *source = OTF2_Reader_GetGlobalDefReader(reader);
    bool read =
        source &&
        OTF2_Reader_RegisterGlobalDefCallbacks(reader, source, callbacks, &into) == OTF2_SUCCESS &&
        OTF2_Reader_ReadAllGlobalDefinitions(reader, source, &count) == OTF2_SUCCESS;
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    free(into.list.items);
    RKS_TRY(rks_libotf2_check_machine(path, err));
    if (!read && !defs->out_of_memory) return fail_definitions(path, RKS_CHUNKS_CORRUPT, err);
    rks_status status = rks_defs_finish(defs, err);
    if (status == RKS_ERR_FORMAT) rks_error_prefix(err, "%s", path);
    return status;
}

/* How the records with a list are stored: before it, ending with its count; each item; and what
 * newer versions add after it. A digit is a field of that many bytes, and 'v' a type and a value.
 */
static const struct shape {
    const char *head;
    const char *item;
    const char *tail;
} shapes[RKS_DEF_LIMIT] = {
    [RKS_DEF_IO_PARADIGM] = {"144141", "1v", ""}, [RKS_DEF_GROUP] = {"4414", "8", "114"},
    [RKS_DEF_METRIC_CLASS] = {"41", "4", "1"},    [RKS_DEF_CART_TOPOLOGY] = {"4441", "4", ""},
    [RKS_DEF_CART_COORDINATE] = {"441", "4", ""},
};

/* Returns the last field. */
static uint64_t skip_fields(rks_cursor *in, const char *fields)
{
    uint64_t value = 0;
    for (; *fields; fields++) {
        uint64_t type = *fields == '1'   ? RKS_TYPE_UINT8
                        : *fields == '4' ? RKS_TYPE_UINT32
                                         : RKS_TYPE_UINT64;
        if (*fields == 'v') type = rks_cursor_uint(in, 1);
        if (type == RKS_TYPE_NONE || type > RKS_TYPE_LOCATION_GROUP)
            in->overrun = true;
        else
            value = rks_otf2_field(in, (rks_type)type);
    }
    return value;
}

/* libotf2 follows a text or a list wherever it leads. */
static bool is_sound(unsigned type, rks_cursor *body)
{
    if (type == RKS_DEF_STRING) {
        skip_fields(body, "4");
        return memchr(body->at, 0, rks_cursor_left(body)) != NULL;
    }
    if (type >= RKS_DEF_LIMIT || !shapes[type].head) return true;
    for (uint64_t left = skip_fields(body, shapes[type].head); left > 0 && !body->overrun; left--)
        skip_fields(body, shapes[type].item);
    if (rks_cursor_left(body) > 0) skip_fields(body, shapes[type].tail);
    return !body->overrun;
}

/* About what a record takes in memory. libotf2 holds its bytes too, until all are read. */
static uint64_t memory_for(unsigned type, uint64_t size)
{
    uint64_t held = size + sizeof(rks_def) + sizeof(uint32_t);
    if (type == RKS_DEF_STRING) return held + size;
    if (type >= RKS_DEF_LIMIT) return size;
    uint64_t items = shapes[type].head ? size / 2 : 0;
    return held + (rks_def_layouts[type].fixed + items) * sizeof(uint64_t);
}

rks_status rks_otf2_check_definitions(const char *path, uint64_t chunk_size, uint64_t *memory,
                                      rks_error *err)
{
    rks_chunks file = {0};
    rks_chunks_open(&file, AT_FDCWD, path, chunk_size, false);
    unsigned type;
    rks_cursor body;
    while (rks_chunks_next_type(&file, &type) && rks_chunks_record(&file, &body)) {
        *memory += memory_for(type, rks_cursor_left(&body));
        if (!is_sound(type, &body)) rks_chunks_damage(&file, RKS_CHUNKS_CORRUPT);
    }
    rks_status status = rks_chunks_status(&file, NULL, err);
    if (status == RKS_OK && file.state != RKS_CHUNKS_ENDED)
        status = fail_definitions(path, file.problem, err);
    rks_chunks_release(&file);
    return status;
}
