#include "formats/otf2/writer_state.h"
#include <string.h>

static OTF2_ErrorCode write_io_paradigm(OTF2_GlobalDefWriter *sink, const rks_def *record)
{
    const struct rks_def_IoParadigm *fields = RKS_DEF_FIELDS(IoParadigm, record);
    const uint64_t *list = rks_def_list(record);
    OTF2_IoParadigmProperty properties[UINT8_MAX] = {0};
    OTF2_Type types[UINT8_MAX] = {0};
    OTF2_AttributeValue values[UINT8_MAX] = {0};
    uint8_t count = (uint8_t)fields->numberOfProperties;
    for (size_t at = 0; at < count; at++) {
        properties[at] = (OTF2_IoParadigmProperty)list[3 * at];
        types[at] = (OTF2_Type)list[3 * at + 1];
        values[at].uint64 = list[3 * at + 2];
    }
    return OTF2_GlobalDefWriter_WriteIoParadigm(
        sink, (uint8_t)record->id, (uint32_t)fields->identification, (uint32_t)fields->name,
        (uint8_t)fields->ioParadigmClass, (uint32_t)fields->ioParadigmFlags, count, properties,
        types, values);
}

static OTF2_ErrorCode write_short_list(rks_otf2_writer *writer, const rks_def *record)
{
    OTF2_GlobalDefWriter *sink = writer->definitions;
    uint32_t id = (uint32_t)record->id;
    uint32_t first = (uint32_t)record->fields[0];
    uint32_t second = (uint32_t)record->fields[1];
    uint8_t count = (uint8_t)record->fields[2];
    const uint32_t *items = rks_otf2_writer_narrow(writer, rks_def_list(record), count);
    if (!items) return OTF2_ERROR_MEM_ALLOC_FAILED;
    if (record->kind == RKS_DEF_METRIC_CLASS)
        return OTF2_GlobalDefWriter_WriteMetricClass(sink, id, count, items, (uint8_t)first,
                                                     (uint8_t)second);
    if (record->kind == RKS_DEF_CART_TOPOLOGY)
        return OTF2_GlobalDefWriter_WriteCartTopology(sink, id, first, second, count, items);
    return OTF2_GlobalDefWriter_WriteCartCoordinate(sink, first, second, count, items);
}

static OTF2_ErrorCode write_record(rks_otf2_writer *writer, const rks_def *record)
{
    OTF2_GlobalDefWriter *sink = writer->definitions;
    switch (record->kind) {
        /* clang-format off */
#define WRITE_NAMED(kind, number, Name, space, ...) \
    case number: { \
        const struct rks_def_##Name *fields = RKS_DEF_FIELDS(Name, record); \
        return OTF2_GlobalDefWriter_Write##Name( \
            sink, (rks_plain_##space)record->id RKS_EACH_FIELD(RKS_ARGUMENT, __VA_ARGS__)); \
    }
#define WRITE_UNNAMED(kind, number, Name, space, ...) \
    case number: { \
        const struct rks_def_##Name *fields = RKS_DEF_FIELDS(Name, record); \
        return OTF2_GlobalDefWriter_Write##Name(sink RKS_EACH_FIELD(RKS_ARGUMENT, __VA_ARGS__)); \
    }
    RKS_NAMED_DEFS(WRITE_NAMED)
    RKS_UNNAMED_DEFS(WRITE_UNNAMED)
    /* clang-format on */
    case RKS_DEF_STRING:
        return OTF2_GlobalDefWriter_WriteString(sink, (uint32_t)record->id, record->text);
    case RKS_DEF_GROUP: {
        const struct rks_def_Group *group = RKS_DEF_FIELDS(Group, record);
        return OTF2_GlobalDefWriter_WriteGroup(
            sink, (uint32_t)record->id, (uint32_t)group->name, (uint8_t)group->groupType,
            (uint8_t)group->paradigm, (uint32_t)group->groupFlags, (uint32_t)group->numberOfMembers,
            rks_def_list(record));
    }
    case RKS_DEF_IO_PARADIGM: return write_io_paradigm(sink, record);
    case RKS_DEF_METRIC_CLASS:
    case RKS_DEF_CART_TOPOLOGY:
    case RKS_DEF_CART_COORDINATE: return write_short_list(writer, record);
    default: return OTF2_ERROR_INVALID_ARGUMENT;
    }
}

rks_status rks_otf2_write_definition(rks_otf2_writer *writer, const rks_def *record, rks_error *err)
{
    rks_libotf2_begin();
    if (!writer->definitions)
        writer->definitions = OTF2_Archive_GetGlobalDefWriter(writer->archive);
    if (!writer->definitions)
        return rks_otf2_writer_check(writer, OTF2_ERROR_MEM_ALLOC_FAILED, err);
    OTF2_ErrorCode code = write_record(writer, record);
    writer->is_broken |= rks_libotf2_fault() != OTF2_SUCCESS;
    return rks_otf2_writer_check(writer, code, err);
}

rks_status rks_otf2_write_property(rks_otf2_writer *writer, const char *key, const char *value,
                                   rks_error *err)
{
    rks_libotf2_begin();
    OTF2_ErrorCode code;
    if (strcmp(key, "creator") == 0)
        code = OTF2_Archive_SetCreator(writer->archive, value);
    else if (strcmp(key, "description") == 0)
        code = OTF2_Archive_SetDescription(writer->archive, value);
    else if (strcmp(key, "machine") == 0)
        code = OTF2_Archive_SetMachineName(writer->archive, value);
    else
        code = OTF2_Archive_SetProperty(writer->archive, key, value, true);
    return rks_otf2_writer_check(writer, code, err);
}

static rks_status write_resolved(rks_otf2_writer *writer, const rks_def *record, uint32_t index,
                                 rks_error *err)
{
    rks_def copy = *record;
    copy.id = record->kind == RKS_DEF_LOCATION ? record->id : index;
    if (record->kind == RKS_DEF_STRING) return rks_otf2_write_definition(writer, &copy, err);

    const rks_layout *layout = &rks_def_layouts[record->kind];
    size_t size = rks_layout_size(layout, record->fields);
    if (!rks_array_reserve(&writer->fields, size + RKS_MOST_FIELDS)) return rks_fail_memory(err);
    copy.fields = writer->fields.items;
    for (size_t at = 0; at < size; at++) {
        bool is_location = rks_layout_type(layout, record->fields, at) == RKS_TYPE_LOCATION;
        copy.fields[at] =
            is_location ? rks_otf2_writer_location(writer, record->fields[at]) : record->fields[at];
    }
    if (record->kind == RKS_DEF_LOCATION) {
        uint32_t written = rks_map_get(&writer->location_by_id, record->id);
        ((struct rks_def_Location *)copy.fields)->numberOfEvents =
            written == RKS_NONE ? 0 : writer->locations.items[written].events;
    }
    return rks_otf2_write_definition(writer, &copy, err);
}

/* Time 0 stays where it was, so that a part of a trace shows the same times as the whole. */
static rks_status write_clock(rks_otf2_writer *writer, rks_error *err)
{
    const rks_defs *defs = writer->defs;
    uint64_t origin = RKS_MIN(defs->origin, writer->first_time);
    uint64_t wall = OTF2_UNDEFINED_TIMESTAMP;
    if (defs->wall_origin_ns && origin == defs->origin) wall = defs->wall_origin_ns;
    uint64_t fields[] = {defs->ticks_per_second, origin,
                         RKS_MAX(writer->last_time, origin) - origin, wall};
    rks_def record = {.kind = RKS_DEF_CLOCK_PROPERTIES, .fields = fields};
    return rks_otf2_write_definition(writer, &record, err);
}

static rks_status write_unnamed(rks_otf2_writer *writer, rks_def_kind first, rks_def_kind last,
                                rks_error *err)
{
    for (size_t at = 0; at < writer->defs->records.count; at++) {
        const rks_def *record = &writer->defs->records.items[at];
        if (record->kind >= first && record->kind <= last &&
            rks_def_layouts[record->kind].space == RKS_TYPE_NONE)
            RKS_TRY(write_resolved(writer, record, 0, err));
    }
    return RKS_OK;
}

rks_status rks_otf2_write_all_definitions(rks_otf2_writer *writer, rks_error *err)
{
    /* Each space follows those that it refers to. */
    static const uint8_t order[] = {RKS_TYPE_STRING,
                                    RKS_TYPE_ATTRIBUTE,
                                    RKS_TYPE_SYSTEM_TREE_NODE,
                                    RKS_TYPE_LOCATION_GROUP,
                                    RKS_TYPE_LOCATION,
                                    RKS_TYPE_REGION,
                                    RKS_TYPE_CALLSITE,
                                    RKS_TYPE_PARAMETER,
                                    RKS_TYPE_CALLPATH,
                                    RKS_TYPE_METRIC_MEMBER,
                                    RKS_TYPE_GROUP,
                                    RKS_TYPE_METRIC,
                                    RKS_TYPE_COMM,
                                    RKS_TYPE_RMA_WIN,
                                    RKS_TYPE_CART_DIMENSION,
                                    RKS_TYPE_CART_TOPOLOGY,
                                    RKS_TYPE_SOURCE_CODE_LOCATION,
                                    RKS_TYPE_CALLING_CONTEXT,
                                    RKS_TYPE_INTERRUPT_GENERATOR,
                                    RKS_TYPE_IO_PARADIGM,
                                    RKS_TYPE_IO_FILE,
                                    RKS_TYPE_IO_HANDLE};
    _Static_assert(sizeof order == RKS_SPACE_LIMIT - RKS_TYPE_STRING, "a space is not written");
    const rks_defs *defs = writer->defs;
    RKS_TRY(write_clock(writer, err));
    for (size_t at = 0; at < RKS_COUNT(order); at++) {
        for (uint32_t index = 0; index < rks_defs_count(defs, order[at]); index++)
            RKS_TRY(write_resolved(writer, rks_defs_record(defs, order[at], index), index, err));
        if (order[at] == RKS_TYPE_STRING)
            RKS_TRY(write_unnamed(writer, RKS_DEF_PARADIGM, RKS_DEF_PARADIGM_PROPERTY, err));
    }
    return write_unnamed(writer, RKS_DEF_STRING, RKS_DEF_LIMIT, err);
}
