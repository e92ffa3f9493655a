/* A trace's definitions, and the tables that describe all records, for other languages. */
#include "binding/vectors.h"
#include "trace/trace.h"

const char *rks_trace_schema(size_t index)
{
    /* clang-format off */
#define FIELD(type, name) " " #type ":" #name
#define TYPE_LINE(type, number, c_type, form, name) \
    "type " #type " " #number " " #form " " #c_type " " name,
#define EVENT_LINE(kind, number, Name, ...) "event " #Name " " #number RKS_EACH_FIELD(FIELD, __VA_ARGS__),
#define DEFINITION_LINE(kind, number, Name, space, ...) \
    "definition " #Name " " #number " " #space RKS_EACH_FIELD(FIELD, __VA_ARGS__),
    static const char *const lines[] = {
        RKS_TYPES(TYPE_LINE) RKS_EVENTS(EVENT_LINE) RKS_DEFS(DEFINITION_LINE)
        DEFINITION_LINE(STRING, 10, String, STRING, 0, )};
    /* clang-format on */
    return index < RKS_COUNT(lines) ? lines[index] : NULL;
}

static void add_records(rks_vectors *vectors, const rks_defs *defs)
{
    RKS_TEXTS("records.texts", rks_defs_count(defs, RKS_TYPE_STRING), rks_defs_string(defs, at));
    rks_vectors_start(vectors, "records.words", 'Q');
    for (size_t at = 0; at < defs->records.count; at++) {
        const rks_def *record = &defs->records.items[at];
        size_t size = rks_layout_size(&rks_def_layouts[record->kind], record->fields);
        const uint64_t head[] = {record->kind, record->id, size};
        rks_vectors_append(vectors, head, sizeof head);
        rks_vectors_append(vectors, record->fields, size * sizeof *record->fields);
    }
}

static const char *node_name(const rks_defs *defs, uint32_t process)
{
    if (process == RKS_NONE || defs->processes[process].node == RKS_NONE) return "";
    return defs->nodes[defs->processes[process].node].name;
}

static const char *type_name(OTF2_LocationType type)
{
    if (type == OTF2_LOCATION_TYPE_METRIC) return "meter";
    return type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM ? "stream" : "thread";
}

static void add_locations(rks_vectors *vectors, const rks_defs *defs)
{
    const rks_location *locations = defs->locations;
    uint32_t count = defs->location_count;
    RKS_WORDS("locations.id", count, locations[at].id);
    RKS_TEXTS("locations.name", count, locations[at].name);
    RKS_TEXTS("locations.type", count, type_name(locations[at].type));
    RKS_INDICES("locations.rank", count, locations[at].rank);
    RKS_INDICES("locations.thread", count, locations[at].thread);
    RKS_TEXTS("locations.node", count, node_name(defs, locations[at].process));
}

static void add_regions(rks_vectors *vectors, const rks_defs *defs)
{
    const rks_region *regions = defs->regions;
    RKS_TEXTS("regions.name", defs->region_count, regions[at].name);
    RKS_TEXTS("regions.group", defs->region_count, rks_region_group_name(regions[at].group));
    RKS_TEXTS("regions.file", defs->region_count, regions[at].file);
    RKS_INDICES("regions.line", defs->region_count, regions[at].line);
}

rks_status rks_trace_definitions(rks_trace *trace, rks_vectors **out, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    rks_vectors *vectors = &(rks_vectors){0};
    RKS_WORDS("clock.ticks_per_second", 1, defs->ticks_per_second);
    RKS_WORDS("clock.origin", 1, defs->origin);
    add_records(vectors, defs);
    add_locations(vectors, defs);
    add_regions(vectors, defs);
    RKS_TEXTS("communicators.name", defs->comm_count, defs->comms[at].name);
    RKS_INDICES("communicators.size", defs->comm_count,
                defs->comms[at].members.count + defs->comms[at].others.count +
                    defs->comms[at].is_self);
    RKS_TEXTS("metrics.name", defs->metric_member_count, defs->metric_members[at].name);
    RKS_TEXTS("metrics.unit", defs->metric_member_count, defs->metric_members[at].unit);
    return rks_vectors_finish(vectors, RKS_OK, out, err);
}
