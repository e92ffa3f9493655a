/* The types of the fields of events and definitions. Every value is held in 64 bits: signed ones
 * sign-extended, floating ones as their bits, references as indices or RKS_NONE. */
#ifndef RKS_TRACE_TYPES_H
#define RKS_TRACE_TYPES_H

#include "base/map.h"

/* X(NAME, number, C type in OTF2, form, OTF2's name). Numbers to 25 are those of OTF2_Type. */
/* clang-format off */
#define RKS_TYPES(X) \
    X(NONE, 0, uint8_t, UNSIGNED, "") \
    X(UINT8, 1, uint8_t, UNSIGNED, "") \
    X(UINT16, 2, uint16_t, UNSIGNED, "") \
    X(UINT32, 3, uint32_t, UNSIGNED, "") \
    X(UINT64, 4, uint64_t, UNSIGNED, "") \
    X(INT8, 5, int8_t, SIGNED, "") \
    X(INT16, 6, int16_t, SIGNED, "") \
    X(INT32, 7, int32_t, SIGNED, "") \
    X(INT64, 8, int64_t, SIGNED, "") \
    X(FLOAT, 9, float, FLOATING, "") \
    X(DOUBLE, 10, double, FLOATING, "") \
    X(STRING, 11, uint32_t, REFERENCE, "String") \
    X(ATTRIBUTE, 12, uint32_t, REFERENCE, "Attribute") \
    X(LOCATION, 13, uint64_t, REFERENCE, "Location") \
    X(REGION, 14, uint32_t, REFERENCE, "Region") \
    X(GROUP, 15, uint32_t, REFERENCE, "Group") \
    X(METRIC, 16, uint32_t, REFERENCE, "Metric") \
    X(COMM, 17, uint32_t, REFERENCE, "Comm") \
    X(PARAMETER, 18, uint32_t, REFERENCE, "Parameter") \
    X(RMA_WIN, 19, uint32_t, REFERENCE, "RmaWin") \
    X(SOURCE_CODE_LOCATION, 20, uint32_t, REFERENCE, "SourceCodeLocation") \
    X(CALLING_CONTEXT, 21, uint32_t, REFERENCE, "CallingContext") \
    X(INTERRUPT_GENERATOR, 22, uint32_t, REFERENCE, "InterruptGenerator") \
    X(IO_FILE, 23, uint32_t, REFERENCE, "IoFile") \
    X(IO_HANDLE, 24, uint32_t, REFERENCE, "IoHandle") \
    X(LOCATION_GROUP, 25, uint32_t, REFERENCE, "LocationGroup") \
    X(SYSTEM_TREE_NODE, 26, uint32_t, REFERENCE, "SystemTreeNode") \
    X(CALLSITE, 27, uint32_t, REFERENCE, "Callsite") \
    X(CALLPATH, 28, uint32_t, REFERENCE, "Callpath") \
    X(METRIC_MEMBER, 29, uint32_t, REFERENCE, "MetricMember") \
    X(CART_DIMENSION, 30, uint32_t, REFERENCE, "CartDimension") \
    X(CART_TOPOLOGY, 31, uint32_t, REFERENCE, "CartTopology") \
    X(IO_PARADIGM, 32, uint8_t, REFERENCE, "IoParadigm") \
    X(TIME, 33, uint64_t, UNSIGNED, "TimeStamp") \
    X(COUNT8, 34, uint8_t, COUNT, "") \
    X(COUNT32, 35, uint32_t, COUNT, "") \
    X(VALUE, 36, uint64_t, VARIANT, "AttributeValue") \
    X(METRIC_VALUE, 37, uint64_t, VARIANT, "MetricValue") \
    X(MEMBER, 38, uint64_t, VARIANT, "Member") \
    X(SCOPE, 39, uint64_t, VARIANT, "Scope") \
    X(TYPE, 40, uint8_t, ENUM, "Type") \
    X(BASE, 41, uint8_t, ENUM, "Base") \
    X(CART_PERIODICITY, 42, uint8_t, ENUM, "CartPeriodicity") \
    X(COLLECTIVE_OP, 43, uint8_t, ENUM, "CollectiveOp") \
    X(COMM_FLAG, 44, uint32_t, ENUM, "CommFlag") \
    X(GROUP_FLAG, 45, uint32_t, ENUM, "GroupFlag") \
    X(GROUP_TYPE, 46, uint8_t, ENUM, "GroupType") \
    X(INTERRUPT_MODE, 47, uint8_t, ENUM, "InterruptGeneratorMode") \
    X(IO_ACCESS_MODE, 48, uint8_t, ENUM, "IoAccessMode") \
    X(IO_CREATION_FLAG, 49, uint32_t, ENUM, "IoCreationFlag") \
    X(IO_HANDLE_FLAG, 50, uint32_t, ENUM, "IoHandleFlag") \
    X(IO_OPERATION_FLAG, 51, uint32_t, ENUM, "IoOperationFlag") \
    X(IO_OPERATION_MODE, 52, uint8_t, ENUM, "IoOperationMode") \
    X(IO_PARADIGM_CLASS, 53, uint8_t, ENUM, "IoParadigmClass") \
    X(IO_PARADIGM_FLAG, 54, uint32_t, ENUM, "IoParadigmFlag") \
    X(IO_PARADIGM_PROPERTY, 55, uint8_t, ENUM, "IoParadigmProperty") \
    X(IO_SEEK_OPTION, 56, uint8_t, ENUM, "IoSeekOption") \
    X(IO_STATUS_FLAG, 57, uint32_t, ENUM, "IoStatusFlag") \
    X(LOCATION_GROUP_TYPE, 58, uint8_t, ENUM, "LocationGroupType") \
    X(LOCATION_TYPE, 59, uint8_t, ENUM, "LocationType") \
    X(LOCK_TYPE, 60, uint8_t, ENUM, "LockType") \
    X(MEASUREMENT_MODE, 61, uint8_t, ENUM, "MeasurementMode") \
    X(METRIC_MODE, 62, uint8_t, ENUM, "MetricMode") \
    X(METRIC_OCCURRENCE, 63, uint8_t, ENUM, "MetricOccurrence") \
    X(METRIC_SCOPE, 64, uint8_t, ENUM, "MetricScope") \
    X(METRIC_TYPE, 65, uint8_t, ENUM, "MetricType") \
    X(PARADIGM, 66, uint8_t, ENUM, "Paradigm") \
    X(PARADIGM_CLASS, 67, uint8_t, ENUM, "ParadigmClass") \
    X(PARADIGM_PROPERTY, 68, uint8_t, ENUM, "ParadigmProperty") \
    X(PARAMETER_TYPE, 69, uint8_t, ENUM, "ParameterType") \
    X(RECORDER_KIND, 70, uint8_t, ENUM, "RecorderKind") \
    X(REGION_FLAG, 71, uint32_t, ENUM, "RegionFlag") \
    X(REGION_ROLE, 72, uint8_t, ENUM, "RegionRole") \
    X(RMA_ATOMIC_TYPE, 73, uint8_t, ENUM, "RmaAtomicType") \
    X(RMA_SYNC_LEVEL, 74, uint32_t, ENUM, "RmaSyncLevel") \
    X(RMA_SYNC_TYPE, 75, uint8_t, ENUM, "RmaSyncType") \
    X(RMA_WIN_FLAG, 76, uint32_t, ENUM, "RmaWinFlag") \
    X(SYSTEM_TREE_DOMAIN, 77, uint8_t, ENUM, "SystemTreeDomain")

typedef enum rks_type {
#define RKS_X(name, number, ...) RKS_TYPE_##name = (number),
    RKS_TYPES(RKS_X)
#undef RKS_X
    RKS_TYPE_LIMIT,
    /* Each reference type has its own space of definitions. */
    RKS_SPACE_LIMIT = RKS_TYPE_IO_PARADIGM + 1,
} rks_type;

/* Applies F to each of `count` fields, which are written (TYPE, name). */
#define RKS_EACH_FIELD(F, count, ...) RKS_EACH_##count(F, __VA_ARGS__)
#define RKS_EACH_0(F, none)
#define RKS_EACH_1(F, field) F field
#define RKS_EACH_2(F, field, ...) F field RKS_EACH_1(F, __VA_ARGS__)
#define RKS_EACH_3(F, field, ...) F field RKS_EACH_2(F, __VA_ARGS__)
#define RKS_EACH_4(F, field, ...) F field RKS_EACH_3(F, __VA_ARGS__)
#define RKS_EACH_5(F, field, ...) F field RKS_EACH_4(F, __VA_ARGS__)
#define RKS_EACH_6(F, field, ...) F field RKS_EACH_5(F, __VA_ARGS__)
#define RKS_EACH_7(F, field, ...) F field RKS_EACH_6(F, __VA_ARGS__)
#define RKS_EACH_8(F, field, ...) F field RKS_EACH_7(F, __VA_ARGS__)
#define RKS_EACH_9(F, field, ...) F field RKS_EACH_8(F, __VA_ARGS__)
#define RKS_FIELD_MEMBER(type, name) uint64_t name;
/* clang-format on */

typedef enum rks_form {
    RKS_FORM_UNSIGNED,
    RKS_FORM_SIGNED,
    RKS_FORM_FLOATING,
    RKS_FORM_REFERENCE,
    RKS_FORM_ENUM,
    RKS_FORM_COUNT,   /* the fields after it repeat this many times */
    RKS_FORM_VARIANT, /* another field gives its type: see rks_layout_type() */
} rks_form;

typedef struct rks_type_info {
    const char *name;
    uint8_t form;
    uint8_t size; /* in OTF2. All ones in that many bytes means "undefined". */
} rks_type_info;

extern const rks_type_info rks_types[RKS_TYPE_LIMIT];

static inline bool rks_type_is_reference(uint64_t type)
{
    return type >= RKS_TYPE_STRING && type < RKS_SPACE_LIMIT;
}

/* A value of a numeric type as a double. */
double rks_value_number(rks_type type, uint64_t value);

enum { RKS_MOST_FIELDS = 9 };

/* One kind of event or definition. */
typedef struct rks_layout {
    const char *name; /* as in OTF2: "MpiSend". NULL if there is no such kind. */
    uint8_t count;    /* of named fields */
    uint8_t fixed;    /* if less than `count`: field `fixed - 1` says how often the rest repeat */
    uint8_t space;    /* definitions: the reference type that names them, or RKS_TYPE_NONE */
    uint8_t types[RKS_MOST_FIELDS];
    const char *names[RKS_MOST_FIELDS]; /* as in OTF2: "msgTag" */
} rks_layout;

/* How many values a record has. */
static inline size_t rks_layout_size(const rks_layout *layout, const uint64_t *fields)
{
    if (layout->fixed == layout->count) return layout->count;
    return layout->fixed + fields[layout->fixed - 1] * (size_t)(layout->count - layout->fixed);
}

/* The type of a record's value number `at`, with lists and variants resolved from earlier values.
 */
rks_type rks_layout_type(const rks_layout *layout, const uint64_t *fields, size_t at);

#endif
