#include "base/cursor.h"
#include "trace/defs.h"
#include "trace/events.h"

/* clang-format off */
const rks_type_info rks_types[RKS_TYPE_LIMIT] = {
#define TYPE_INFO(type, number, c_type, form, name) [number] = {name, RKS_FORM_##form, sizeof(c_type)},
    RKS_TYPES(TYPE_INFO)
};

#define FIELD_TYPE(type, name) RKS_TYPE_##type,
#define FIELD_NAME(type, name) #name,
#define IS_COUNT(type, name) (RKS_TYPE_##type == RKS_TYPE_COUNT8 || RKS_TYPE_##type == RKS_TYPE_COUNT32)
/* Folds the fields into the position just after the count, or the number of fields. */
#define UP_TO_COUNT(type, name) 1 + !IS_COUNT(type, name) * (
#define CLOSE(type, name) )
#define LAYOUT(number, Name, space, count, ...) \
    [number] = {#Name, count, \
                RKS_EACH_FIELD(UP_TO_COUNT, count, __VA_ARGS__) 0 RKS_EACH_FIELD(CLOSE, count, __VA_ARGS__), \
                space, {RKS_EACH_FIELD(FIELD_TYPE, count, __VA_ARGS__)}, \
                {RKS_EACH_FIELD(FIELD_NAME, count, __VA_ARGS__)}},

const rks_layout rks_event_layouts[RKS_EVENT_LIMIT] = {
#define BARE_LAYOUT(kind, number, Name, ...) [number] = {.name = #Name},
#define EVENT_LAYOUT(kind, number, Name, ...) LAYOUT(number, Name, RKS_TYPE_NONE, __VA_ARGS__)
    RKS_BARE_EVENTS(BARE_LAYOUT)
    RKS_FIXED_EVENTS(EVENT_LAYOUT)
    RKS_LIST_EVENTS(EVENT_LAYOUT)
};

const rks_layout rks_def_layouts[RKS_DEF_LIMIT] = {
#define DEF_LAYOUT(kind, number, Name, space, ...) LAYOUT(number, Name, RKS_TYPE_##space, __VA_ARGS__)
    RKS_DEFS(DEF_LAYOUT)
    [RKS_DEF_STRING] = {.name = "String", .space = RKS_TYPE_STRING},
};
/* clang-format on */

static rks_type member_type(uint64_t group_type)
{
    switch (group_type) {
    case OTF2_GROUP_TYPE_LOCATIONS:
    case OTF2_GROUP_TYPE_COMM_LOCATIONS: return RKS_TYPE_LOCATION;
    case OTF2_GROUP_TYPE_REGIONS: return RKS_TYPE_REGION;
    case OTF2_GROUP_TYPE_METRIC: return RKS_TYPE_METRIC;
    default: return RKS_TYPE_UINT64;
    }
}

static rks_type scope_type(uint64_t scope)
{
    switch (scope) {
    case OTF2_SCOPE_LOCATION: return RKS_TYPE_LOCATION;
    case OTF2_SCOPE_LOCATION_GROUP: return RKS_TYPE_LOCATION_GROUP;
    case OTF2_SCOPE_SYSTEM_TREE_NODE: return RKS_TYPE_SYSTEM_TREE_NODE;
    case OTF2_SCOPE_GROUP: return RKS_TYPE_GROUP;
    default: return RKS_TYPE_UINT64;
    }
}

rks_type rks_layout_type(const rks_layout *layout, const uint64_t *fields, size_t at)
{
    size_t slot = at;
    if (at >= layout->count)
        slot = layout->fixed + (at - layout->fixed) % (size_t)(layout->count - layout->fixed);
    switch (layout->types[slot]) {
    case RKS_TYPE_VALUE:
        return fields[at - 1] <= RKS_TYPE_LOCATION_GROUP ? (rks_type)fields[at - 1] : RKS_TYPE_NONE;
    case RKS_TYPE_METRIC_VALUE:
        if (fields[at - 1] == RKS_TYPE_INT64 || fields[at - 1] == RKS_TYPE_DOUBLE)
            return (rks_type)fields[at - 1];
        return RKS_TYPE_UINT64;
    case RKS_TYPE_MEMBER: return member_type(fields[1]);
    case RKS_TYPE_SCOPE: return scope_type(fields[at - 1]);
    default: return (rks_type)layout->types[slot];
    }
}

double rks_value_number(rks_type type, uint64_t value)
{
    if (type == RKS_TYPE_DOUBLE) return rks_double_of_bits(value);
    if (type == RKS_TYPE_FLOAT) {
        float number;
        memcpy(&number, &value, sizeof number);
        return (double)number;
    }
    bool is_signed = type >= RKS_TYPE_INT8 && type <= RKS_TYPE_INT64;
    return is_signed ? (double)(int64_t)value : (double)value;
}
