/* Every kind of definition in OTF2 3, with its fields. Strings are kept apart, as texts. */
#ifndef RKS_TRACE_RECORDS_H
#define RKS_TRACE_RECORDS_H

#include "trace/types.h"

/* X(KIND, number, Name, SPACE, field count, (TYPE, field)...). The numbers are OTF2's record types.
 * SPACE is the type of references to it. A list always comes last. */
/* clang-format off */
#define RKS_NAMED_DEFS(X) \
    X(ATTRIBUTE, 11, Attribute, ATTRIBUTE, 3, (STRING, name), (STRING, description), \
      (TYPE, type)) \
    X(SYSTEM_TREE_NODE, 12, SystemTreeNode, SYSTEM_TREE_NODE, 3, (STRING, name), \
      (STRING, className), (SYSTEM_TREE_NODE, parent)) \
    X(LOCATION_GROUP, 13, LocationGroup, LOCATION_GROUP, 4, (STRING, name), \
      (LOCATION_GROUP_TYPE, locationGroupType), (SYSTEM_TREE_NODE, systemTreeParent), \
      (LOCATION_GROUP, creatingLocationGroup)) \
    X(LOCATION, 14, Location, LOCATION, 4, (STRING, name), (LOCATION_TYPE, locationType), \
      (UINT64, numberOfEvents), (LOCATION_GROUP, locationGroup)) \
    X(REGION, 15, Region, REGION, 9, (STRING, name), (STRING, canonicalName), \
      (STRING, description), (REGION_ROLE, regionRole), (PARADIGM, paradigm), \
      (REGION_FLAG, regionFlags), (STRING, sourceFile), (UINT32, beginLineNumber), \
      (UINT32, endLineNumber)) \
    X(CALLSITE, 16, Callsite, CALLSITE, 4, (STRING, sourceFile), (UINT32, lineNumber), \
      (REGION, enteredRegion), (REGION, leftRegion)) \
    X(CALLPATH, 17, Callpath, CALLPATH, 2, (CALLPATH, parent), (REGION, region)) \
    X(METRIC_MEMBER, 19, MetricMember, METRIC_MEMBER, 8, (STRING, name), (STRING, description), \
      (METRIC_TYPE, metricType), (METRIC_MODE, metricMode), (TYPE, valueType), (BASE, base), \
      (INT64, exponent), (STRING, unit)) \
    X(METRIC_INSTANCE, 21, MetricInstance, METRIC, 4, (METRIC, metricClass), \
      (LOCATION, recorder), (METRIC_SCOPE, metricScope), (SCOPE, scope)) \
    X(COMM, 22, Comm, COMM, 4, (STRING, name), (GROUP, group), (COMM, parent), \
      (COMM_FLAG, flags)) \
    X(PARAMETER, 23, Parameter, PARAMETER, 2, (STRING, name), (PARAMETER_TYPE, parameterType)) \
    X(RMA_WIN, 24, RmaWin, RMA_WIN, 3, (STRING, name), (COMM, comm), (RMA_WIN_FLAG, flags)) \
    X(CART_DIMENSION, 30, CartDimension, CART_DIMENSION, 3, (STRING, name), (UINT32, size), \
      (CART_PERIODICITY, cartPeriodicity)) \
    X(SOURCE_CODE_LOCATION, 33, SourceCodeLocation, SOURCE_CODE_LOCATION, 2, (STRING, file), \
      (UINT32, lineNumber)) \
    X(CALLING_CONTEXT, 34, CallingContext, CALLING_CONTEXT, 3, (REGION, region), \
      (SOURCE_CODE_LOCATION, sourceCodeLocation), (CALLING_CONTEXT, parent)) \
    X(INTERRUPT_GENERATOR, 36, InterruptGenerator, INTERRUPT_GENERATOR, 5, (STRING, name), \
      (INTERRUPT_MODE, interruptGeneratorMode), (BASE, base), (INT64, exponent), \
      (UINT64, period)) \
    X(IO_REGULAR_FILE, 38, IoRegularFile, IO_FILE, 2, (STRING, name), (SYSTEM_TREE_NODE, scope)) \
    X(IO_DIRECTORY, 39, IoDirectory, IO_FILE, 2, (STRING, name), (SYSTEM_TREE_NODE, scope)) \
    X(IO_HANDLE, 40, IoHandle, IO_HANDLE, 6, (STRING, name), (IO_FILE, file), \
      (IO_PARADIGM, ioParadigm), (IO_HANDLE_FLAG, ioHandleFlags), (COMM, comm), \
      (IO_HANDLE, parent)) \
    X(INTER_COMM, 43, InterComm, COMM, 5, (STRING, name), (GROUP, groupA), (GROUP, groupB), \
      (COMM, commonCommunicator), (COMM_FLAG, flags))

#define RKS_UNNAMED_DEFS(X) \
    X(CLOCK_PROPERTIES, 5, ClockProperties, NONE, 4, (UINT64, timerResolution), \
      (UINT64, globalOffset), (UINT64, traceLength), (UINT64, realtimeTimestamp)) \
    X(PARADIGM, 6, Paradigm, NONE, 3, (PARADIGM, paradigm), (STRING, name), \
      (PARADIGM_CLASS, paradigmClass)) \
    X(PARADIGM_PROPERTY, 7, ParadigmProperty, NONE, 4, (PARADIGM, paradigm), \
      (PARADIGM_PROPERTY, property), (TYPE, type), (VALUE, value)) \
    X(METRIC_CLASS_RECORDER, 25, MetricClassRecorder, NONE, 2, (METRIC, metric), \
      (LOCATION, recorder)) \
    X(SYSTEM_TREE_NODE_PROPERTY, 26, SystemTreeNodeProperty, NONE, 4, \
      (SYSTEM_TREE_NODE, systemTreeNode), (STRING, name), (TYPE, type), (VALUE, value)) \
    X(SYSTEM_TREE_NODE_DOMAIN, 27, SystemTreeNodeDomain, NONE, 2, \
      (SYSTEM_TREE_NODE, systemTreeNode), (SYSTEM_TREE_DOMAIN, systemTreeDomain)) \
    X(LOCATION_GROUP_PROPERTY, 28, LocationGroupProperty, NONE, 4, \
      (LOCATION_GROUP, locationGroup), (STRING, name), (TYPE, type), (VALUE, value)) \
    X(LOCATION_PROPERTY, 29, LocationProperty, NONE, 4, (LOCATION, location), (STRING, name), \
      (TYPE, type), (VALUE, value)) \
    X(CALLING_CONTEXT_PROPERTY, 35, CallingContextProperty, NONE, 4, \
      (CALLING_CONTEXT, callingContext), (STRING, name), (TYPE, type), (VALUE, value)) \
    X(IO_FILE_PROPERTY, 37, IoFileProperty, NONE, 4, (IO_FILE, ioFile), (STRING, name), \
      (TYPE, type), (VALUE, value)) \
    X(IO_PRE_CREATED_HANDLE_STATE, 41, IoPreCreatedHandleState, NONE, 3, (IO_HANDLE, ioHandle), \
      (IO_ACCESS_MODE, mode), (IO_STATUS_FLAG, statusFlags)) \
    X(CALLPATH_PARAMETER, 42, CallpathParameter, NONE, 4, (CALLPATH, callpath), \
      (PARAMETER, parameter), (TYPE, type), (VALUE, value))

#define RKS_LIST_DEFS(X) \
    X(IO_PARADIGM, 8, IoParadigm, IO_PARADIGM, 8, (STRING, identification), (STRING, name), \
      (IO_PARADIGM_CLASS, ioParadigmClass), (IO_PARADIGM_FLAG, ioParadigmFlags), \
      (COUNT8, numberOfProperties), (IO_PARADIGM_PROPERTY, properties), (TYPE, types), \
      (VALUE, values)) \
    X(GROUP, 18, Group, GROUP, 6, (STRING, name), (GROUP_TYPE, groupType), (PARADIGM, paradigm), \
      (GROUP_FLAG, groupFlags), (COUNT32, numberOfMembers), (MEMBER, members)) \
    X(METRIC_CLASS, 20, MetricClass, METRIC, 4, (METRIC_OCCURRENCE, metricOccurrence), \
      (RECORDER_KIND, recorderKind), (COUNT8, numberOfMetrics), (METRIC_MEMBER, metricMembers)) \
    X(CART_TOPOLOGY, 31, CartTopology, CART_TOPOLOGY, 4, (STRING, name), (COMM, communicator), \
      (COUNT8, numberOfDimensions), (CART_DIMENSION, cartDimensions)) \
    X(CART_COORDINATE, 32, CartCoordinate, NONE, 4, (CART_TOPOLOGY, cartTopology), \
      (UINT32, rank), (COUNT8, numberOfDimensions), (UINT32, coordinates))

#define RKS_DEFS(X) RKS_NAMED_DEFS(X) RKS_UNNAMED_DEFS(X) RKS_LIST_DEFS(X)

typedef enum rks_def_kind {
#define RKS_X(kind, number, ...) RKS_DEF_##kind = (number),
    RKS_DEFS(RKS_X)
#undef RKS_X
    RKS_DEF_STRING = 10,
    RKS_DEF_LIMIT = RKS_DEF_INTER_COMM + 1,
} rks_def_kind;

/* struct rks_def_Region and so on name a record's fields. */
#define RKS_X(kind, number, Name, space, ...) \
    struct rks_def_##Name { RKS_EACH_FIELD(RKS_FIELD_MEMBER, __VA_ARGS__) };
RKS_DEFS(RKS_X)
#undef RKS_X
/* clang-format on */

#define RKS_DEF_FIELDS(Name, record) ((const struct rks_def_##Name *)(record)->fields)

/* Indexed by kind. */
extern const rks_layout rks_def_layouts[RKS_DEF_LIMIT];

typedef struct rks_def {
    uint64_t id; /* in its source; 0 for a kind that nothing refers to */
    union {
        uint64_t *fields; /* rks_layout_size() of them */
        const char *text; /* of RKS_DEF_STRING */
    };
    uint8_t kind;
} rks_def;

/* The items of a record's list. */
static inline const uint64_t *rks_def_list(const rks_def *record)
{
    return record->fields + rks_def_layouts[record->kind].fixed;
}

#endif
