/* Reads events through libotf2's callbacks: for archives that are not ordinary files (SION), and as
 * the oracle that the decoder is tested against. */
#include "formats/otf2/archive.h"
#include <stdlib.h>
#include <string.h>

/* libotf2 searches a list of the selected locations, so each OTF2_Reader gets only this many. */
enum { GROUP_SIZE = 256 };

typedef struct cursor {
    rks_trace *trace;
    const rks_otf2_archive *archive;
    OTF2_EvtReaderCallbacks *callbacks;
    OTF2_Reader *reader;
    uint32_t group;
    bool has_local[GROUP_SIZE];
    OTF2_EvtReader *source; /* NULL once the location has ended */
    uint32_t location;
    uint64_t time;
    uint64_t events_read;
    uint64_t newer_records;
    rks_events *events;
    RKS_ARRAY(uint64_t) list;
    bool out_of_memory;
} cursor;

static OTF2_CallbackCode stop_for_memory(cursor *c)
{
    c->out_of_memory = true;
    return OTF2_CALLBACK_INTERRUPT;
}

static uint64_t resolve(const cursor *c, rks_type type, uint64_t value)
{
    return rks_type_is_reference(type) ? rks_defs_index(c->archive->defs, type, value) : value;
}

static OTF2_CallbackCode keep(cursor *c, rks_event_kind kind, uint64_t time,
                              OTF2_AttributeList *attributes, uint64_t *fields)
{
    /* In a cut file libotf2 can deliver old events again without end. */
    if (time < c->time) return OTF2_CALLBACK_INTERRUPT;
    c->time = time;
    c->events_read++;
    const rks_layout *layout = &rks_event_layouts[kind];
    for (size_t at = 0, size = rks_layout_size(layout, fields); at < size; at++)
        fields[at] = resolve(c, rks_layout_type(layout, fields, at), fields[at]);
    if (rks_event_is_call(kind) && fields[0] == RKS_NONE) {
        rks_otf2_warn_undefined(c->trace, c->location);
        return OTF2_CALLBACK_SUCCESS;
    }
    if (!rks_events_add(c->events, kind, time, fields)) return stop_for_memory(c);

    OTF2_AttributeRef id;
    OTF2_Type type;
    OTF2_AttributeValue value;
    for (uint32_t left = OTF2_AttributeList_GetNumberOfElements(attributes); left > 0; left--) {
        if (OTF2_AttributeList_PopAttribute(attributes, &id, &type, &value) != OTF2_SUCCESS) break;
        uint32_t attribute = rks_defs_index(c->archive->defs, RKS_TYPE_ATTRIBUTE, id);
        uint64_t bits = resolve(c, type, rks_value_widen(type, value.uint64));
        if (attribute != RKS_NONE && !rks_events_attach(c->events, attribute, type, bits))
            return stop_for_memory(c);
    }
    return OTF2_CALLBACK_SUCCESS;
}

/* clang-format off */
#define COMMON_PARAMETERS \
    __attribute__((unused)) OTF2_LocationRef location, OTF2_TimeStamp time, \
    __attribute__((unused)) uint64_t position, void *user, OTF2_AttributeList *attributes
#define CALLBACK(kind, number, Name, ...) \
    static OTF2_CallbackCode on_##Name(COMMON_PARAMETERS RKS_EACH_FIELD(RKS_PARAMETER, __VA_ARGS__)) \
    { \
        return keep(user, number, time, attributes, \
                    (uint64_t[]){RKS_EACH_FIELD(RKS_PARAMETER_BITS, __VA_ARGS__) 0}); \
    }
RKS_BARE_EVENTS(CALLBACK)
RKS_FIXED_EVENTS(CALLBACK)
/* clang-format on */

static OTF2_CallbackCode on_Metric(COMMON_PARAMETERS, OTF2_MetricRef metric, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    uint64_t fields[2 + 2 * UINT8_MAX];
    fields[0] = metric;
    fields[1] = count;
    for (size_t at = 0; at < count; at++) {
        fields[2 + 2 * at] = types[at];
        fields[3 + 2 * at] = values[at].unsigned_int;
    }
    return keep(user, RKS_EVENT_METRIC, time, attributes, fields);
}

static OTF2_CallbackCode on_ProgramBegin(COMMON_PARAMETERS, OTF2_StringRef name, uint32_t count,
                                         const OTF2_StringRef *arguments)
{
    cursor *c = user;
    if (!rks_array_reserve(&c->list, 2 + (size_t)count)) return stop_for_memory(c);
    c->list.items[0] = name;
    c->list.items[1] = count;
    for (size_t at = 0; at < count; at++)
        c->list.items[2 + at] = arguments[at];
    return keep(c, RKS_EVENT_PROGRAM_BEGIN, time, attributes, c->list.items);
}

static OTF2_CallbackCode on_unknown(COMMON_PARAMETERS)
{
    (void)time, (void)attributes;
    ((cursor *)user)->newer_records++;
    return OTF2_CALLBACK_SUCCESS;
}

static void end_location(cursor *c)
{
    if (c->source) OTF2_Reader_CloseEvtReader(c->reader, c->source);
    c->source = NULL;
}

static void close_group(cursor *c)
{
    if (!c->reader) return;
    OTF2_Reader_CloseDefFiles(c->reader);
    OTF2_Reader_CloseEvtFiles(c->reader);
    OTF2_Reader_Close(c->reader);
    c->reader = NULL;
}

static rks_status open_group(cursor *c, uint32_t group, rks_error *err)
{
    const rks_defs *defs = c->archive->defs;
    close_group(c);
    c->group = group;
    memset(c->has_local, 0, sizeof c->has_local);
    c->reader = OTF2_Reader_Open(c->archive->anchor);
    bool fine = c->reader && OTF2_Reader_SetSerialCollectiveCallbacks(c->reader) == OTF2_SUCCESS;
    uint32_t end = RKS_MIN(defs->location_count, (group + 1) * GROUP_SIZE);
    for (uint32_t at = group * GROUP_SIZE; fine && at < end; at++)
        fine = OTF2_Reader_SelectLocation(c->reader, defs->locations[at].id) == OTF2_SUCCESS;
    if (fine && OTF2_Reader_OpenEvtFiles(c->reader) == OTF2_SUCCESS) {
        OTF2_Reader_OpenDefFiles(c->reader);
        return RKS_OK;
    }
    close_group(c);
    RKS_TRY(rks_libotf2_check_machine(c->archive->anchor, err));
    return rks_fail(err, RKS_ERR_FORMAT, "libotf2 cannot open the events of %s: %s",
                    c->archive->anchor, OTF2_Error_GetDescription(rks_libotf2_fault()));
}

static void read_local(cursor *c, uint64_t id)
{
    uint64_t count;
    OTF2_DefReader *local = OTF2_Reader_GetDefReader(c->reader, id);
    bool missing = rks_libotf2_fault() == OTF2_ERROR_ENOENT || !c->archive->is_ordinary;
    if (!local || OTF2_Reader_ReadAllLocalDefinitions(c->reader, local, &count) != OTF2_SUCCESS)
        rks_otf2_warn_local(c->trace, c->location, "cannot be read", !local && missing);
    if (local) OTF2_Reader_CloseDefReader(c->reader, local);
    c->has_local[c->location % GROUP_SIZE] = true;
}

static rks_status start(void *opaque, uint32_t location, rks_error *err)
{
    cursor *c = opaque;
    uint64_t id = c->archive->defs->locations[location].id;
    rks_libotf2_begin();
    end_location(c);
    c->location = location;
    c->time = c->events_read = c->newer_records = 0;
    if (!c->reader || c->group != location / GROUP_SIZE)
        RKS_TRY(open_group(c, location / GROUP_SIZE, err));
    if (!c->has_local[location % GROUP_SIZE]) read_local(c, id);
    RKS_TRY(rks_libotf2_check_machine(c->archive->anchor, err));

    rks_libotf2_begin();
    c->source = OTF2_Reader_GetEvtReader(c->reader, id);
    RKS_TRY(rks_libotf2_check_machine(c->archive->anchor, err));
    if (c->source)
        OTF2_Reader_RegisterEvtCallbacks(c->reader, c->source, c->callbacks, c);
    else
        rks_otf2_warn_events(c->trace, location, "cannot be read",
                             rks_libotf2_fault() == OTF2_ERROR_ENOENT, 0);
    return RKS_OK;
}

static rks_status next(void *opaque, rks_events *events, rks_error *err)
{
    cursor *c = opaque;
    c->events = events;
    while (c->source && events->count == 0) {
        uint64_t count = 0;
        rks_libotf2_begin();
        OTF2_ErrorCode code =
            OTF2_Reader_ReadLocalEvents(c->reader, c->source, RKS_BATCH_EVENTS, &count);
        if (c->out_of_memory) return rks_fail_memory(err);
        RKS_TRY(rks_libotf2_check_machine(c->archive->anchor, err));
        if (code == OTF2_SUCCESS && count == RKS_BATCH_EVENTS) continue;
        end_location(c);
        if (code != OTF2_SUCCESS)
            rks_otf2_warn_events(c->trace, c->location, "is cut short or corrupt", false,
                                 c->events_read);
        else if (c->newer_records > 0)
            rks_otf2_note_newer(c->trace, c->location, c->newer_records);
    }
    return RKS_OK;
}

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    cursor *c = calloc(1, sizeof *c);
    if (!c || !(c->callbacks = OTF2_EvtReaderCallbacks_New())) {
        free(c);
        return rks_fail_memory(err);
    }
    c->trace = trace;
    c->archive = state;
#define SET_CALLBACK(kind, number, Name, ...)                                                      \
    OTF2_EvtReaderCallbacks_Set##Name##Callback(c->callbacks, on_##Name);
    RKS_EVENTS(SET_CALLBACK)
    OTF2_EvtReaderCallbacks_SetUnknownCallback(c->callbacks, on_unknown);
    *out = c;
    return RKS_OK;
}

static void close_cursor(void *opaque)
{
    cursor *c = opaque;
    end_location(c);
    close_group(c);
    OTF2_EvtReaderCallbacks_Delete(c->callbacks);
    free(c->list.items);
    free(c);
}

const rks_source rks_otf2_callbacks = {.open_cursor = open_cursor,
                                       .start = start,
                                       .next = next,
                                       .close_cursor = close_cursor,
                                       .estimate = rks_otf2_estimate,
                                       .main_file = rks_otf2_anchor,
                                       .each_file = rks_otf2_visit_archive,
                                       .close = rks_otf2_close_archive};
