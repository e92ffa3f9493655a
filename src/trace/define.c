#include "trace/define.h"
#include <stdlib.h>
#include <string.h>

#define FIELDS(...) ((const uint64_t[]){__VA_ARGS__})

uint32_t rks_define(rks_defs *defs, rks_def_kind kind, const uint64_t *fields)
{
    uint32_t index = rks_defs_count(defs, rks_def_layouts[kind].space);
    rks_defs_add(defs, kind, index, fields);
    return index;
}

/* `head` ends with the count. Without `items` the list counts up from 0. */
static uint32_t define_list(rks_defs *defs, rks_def_kind kind, const uint64_t *head,
                            const uint32_t *items)
{
    size_t fixed = rks_def_layouts[kind].fixed;
    size_t count = head[fixed - 1];
    uint64_t *fields = calloc(fixed + count, sizeof *fields);
    if (!fields) {
        defs->out_of_memory = true;
        return 0;
    }
    memcpy(fields, head, fixed * sizeof *fields);
    for (size_t at = 0; at < count; at++)
        fields[fixed + at] = items ? items[at] : at;
    uint32_t index = rks_define(defs, kind, fields);
    free(fields);
    return index;
}

void rks_define_clock(rks_defs *defs, uint64_t ticks_per_second, uint64_t origin, uint64_t length,
                      uint64_t wall_origin_ns)
{
    uint64_t wall = wall_origin_ns ? wall_origin_ns : OTF2_UNDEFINED_TIMESTAMP;
    rks_define(defs, RKS_DEF_CLOCK_PROPERTIES, FIELDS(ticks_per_second, origin, length, wall));
}

void rks_define_property(rks_defs *defs, const char *key, const char *value)
{
    rks_property copy = {rks_arena_text(&defs->arena, key, strlen(key)),
                         rks_arena_text(&defs->arena, value, strlen(value))};
    if (!copy.key || !copy.value || !rks_array_push(&defs->properties, copy))
        defs->out_of_memory = true;
}

uint32_t rks_define_string(rks_defs *defs, const char *text)
{
    if (!text) return RKS_NONE;
    size_t length = strlen(text);
    uint32_t number = rks_names_add(&defs->added_strings, text, length);
    if (number < defs->added_string_ids.count) return defs->added_string_ids.items[number];
    uint32_t index = rks_defs_count(defs, RKS_TYPE_STRING);
    if (number == RKS_NONE || !rks_array_push(&defs->added_string_ids, index))
        defs->out_of_memory = true;
    rks_defs_add_string(defs, index, text, length);
    return index;
}

uint32_t rks_define_node(rks_defs *defs, const char *name, const char *class_name, uint32_t parent)
{
    uint32_t title = rks_define_string(defs, name);
    return rks_define(defs, RKS_DEF_SYSTEM_TREE_NODE,
                      FIELDS(title, rks_define_string(defs, class_name), parent));
}

uint32_t rks_define_process(rks_defs *defs, const char *name, uint32_t node)
{
    return rks_define(
        defs, RKS_DEF_LOCATION_GROUP,
        FIELDS(rks_define_string(defs, name), OTF2_LOCATION_GROUP_TYPE_PROCESS, node, RKS_NONE));
}

uint32_t rks_define_location(rks_defs *defs, const char *name, OTF2_LocationType type,
                             uint32_t process, uint64_t events)
{
    return rks_define(defs, RKS_DEF_LOCATION,
                      FIELDS(rks_define_string(defs, name), type, events, process));
}

void rks_define_location_flag(rks_defs *defs, uint32_t location, const char *name)
{
    rks_define(defs, RKS_DEF_LOCATION_PROPERTY,
               FIELDS(location, rks_define_string(defs, name), RKS_TYPE_UINT8, 1));
}

uint32_t rks_define_region(rks_defs *defs, const char *name, OTF2_Paradigm paradigm,
                           OTF2_RegionRole role, const char *file, uint32_t line)
{
    uint32_t title = rks_define_string(defs, name);
    uint32_t description = rks_define_string(defs, "");
    return rks_define(defs, RKS_DEF_REGION,
                      FIELDS(title, title, description, role, paradigm, OTF2_REGION_FLAG_NONE,
                             rks_define_string(defs, file), line, 0));
}

uint32_t rks_define_attribute(rks_defs *defs, const char *name, rks_type type)
{
    uint32_t title = rks_define_string(defs, name);
    return rks_define(defs, RKS_DEF_ATTRIBUTE, FIELDS(title, rks_define_string(defs, ""), type));
}

static uint32_t define_group(rks_defs *defs, OTF2_GroupType type, OTF2_Paradigm paradigm,
                             const uint32_t *members, uint32_t count)
{
    return define_list(
        defs, RKS_DEF_GROUP,
        FIELDS(rks_define_string(defs, ""), type, paradigm, OTF2_GROUP_FLAG_NONE, count), members);
}

uint32_t rks_define_comm(rks_defs *defs, const char *name, OTF2_Paradigm paradigm,
                         const uint32_t *ranks, uint32_t count)
{
    uint32_t group = define_group(defs, OTF2_GROUP_TYPE_COMM_GROUP, paradigm, ranks, count);
    return rks_define(defs, RKS_DEF_COMM,
                      FIELDS(rks_define_string(defs, name), group, RKS_NONE, OTF2_COMM_FLAG_NONE));
}

uint32_t rks_define_world(rks_defs *defs, OTF2_Paradigm paradigm, const uint32_t *locations,
                          uint32_t count)
{
    define_group(defs, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm, locations, count);
    const char *name = paradigm == OTF2_PARADIGM_MPI ? "MPI_COMM_WORLD" : "";
    return rks_define_comm(defs, name, paradigm, NULL, count);
}

uint32_t rks_define_metric_member(rks_defs *defs, const char *name, const char *unit,
                                  OTF2_MetricMode mode, rks_type value_type)
{
    uint32_t title = rks_define_string(defs, name);
    OTF2_MetricType type =
        strncmp(name, "PAPI_", 5) ? OTF2_METRIC_TYPE_OTHER : OTF2_METRIC_TYPE_PAPI;
    return rks_define(defs, RKS_DEF_METRIC_MEMBER,
                      FIELDS(title, title, type, mode, value_type, OTF2_BASE_DECIMAL, 0,
                             rks_define_string(defs, unit)));
}

uint32_t rks_define_metric(rks_defs *defs, const uint32_t *members, uint8_t count,
                           OTF2_MetricOccurrence occurrence)
{
    return define_list(defs, RKS_DEF_METRIC_CLASS,
                       FIELDS(occurrence, OTF2_RECORDER_KIND_CPU, count), members);
}

uint32_t rks_define_topology(rks_defs *defs, const char *name, uint32_t comm,
                             const rks_dimension *dimensions, uint8_t count)
{
    uint32_t items[UINT8_MAX] = {0};
    uint32_t places = 1;
    for (size_t at = 0; at < count; at++) {
        const rks_dimension *dimension = &dimensions[at];
        items[at] = rks_define(
            defs, RKS_DEF_CART_DIMENSION,
            FIELDS(rks_define_string(defs, dimension->name), dimension->size, dimension->periodic));
        places *= dimension->size;
    }
    uint32_t topology = define_list(defs, RKS_DEF_CART_TOPOLOGY,
                                    FIELDS(rks_define_string(defs, name), comm, count), items);
    for (uint32_t rank = 0; rank < places; rank++) {
        uint32_t rest = rank;
        for (size_t at = count; at-- > 0; rest /= dimensions[at].size)
            items[at] = rest % dimensions[at].size;
        define_list(defs, RKS_DEF_CART_COORDINATE, FIELDS(topology, rank, count), items);
    }
    return topology;
}
