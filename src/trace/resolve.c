/* Turns definition records into dense arrays. */
#include "trace/resolve.h"
#include "trace/define.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void resolve_references(rks_defs *defs)
{
    for (size_t number = 0; number < defs->records.count; number++) {
        rks_def *record = &defs->records.items[number];
        if (record->kind == RKS_DEF_STRING) continue;
        const rks_layout *layout = &rks_def_layouts[record->kind];
        size_t size = rks_layout_size(layout, record->fields);
        for (size_t at = 0; at < size; at++) {
            rks_type type = rks_layout_type(layout, record->fields, at);
            if (rks_type_is_reference(type))
                record->fields[at] = rks_defs_index(defs, type, record->fields[at]);
        }
        if (record->kind != RKS_DEF_CLOCK_PROPERTIES) continue;
        const struct rks_def_ClockProperties *clock = RKS_DEF_FIELDS(ClockProperties, record);
        defs->ticks_per_second = clock->timerResolution;
        defs->origin = clock->globalOffset;
        defs->declared_length = clock->traceLength;
        bool has_wall = clock->realtimeTimestamp != OTF2_UNDEFINED_TIMESTAMP;
        defs->wall_origin_ns = has_wall ? clock->realtimeTimestamp : 0;
    }
}

/* `first` is the parent field of item 0, and the items are `stride` bytes apart. */
static bool cut_cycles(uint32_t *first, size_t stride, uint32_t count)
{
    uint32_t *walk_of = calloc(count + (size_t)1, sizeof *walk_of);
    if (!walk_of) return false;
    for (uint32_t start = 0; start < count; start++) {
        for (uint32_t at = start; at != RKS_NONE && !walk_of[at];) {
            uint32_t *parent = first + at * (stride / sizeof *first);
            walk_of[at] = start + 1;
            if (*parent != RKS_NONE && walk_of[*parent] == start + 1) *parent = RKS_NONE;
            at = *parent;
        }
    }
    free(walk_of);
    return true;
}

#define CUT_CYCLES(array, count) cut_cycles(&(array)->parent, sizeof *(array), count)

static bool resolve_nodes(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, nodes, node_count, SYSTEM_TREE_NODE)) return false;
    for (uint32_t at = 0; at < defs->node_count; at++) {
        const struct rks_def_SystemTreeNode *node =
            RKS_RESOLVE_FIELDS(defs, SystemTreeNode, SYSTEM_TREE_NODE, at);
        defs->nodes[at] =
            (rks_system_node){rks_defs_string(defs, node->name),
                              rks_defs_string(defs, node->className), (uint32_t)node->parent};
    }
    return CUT_CYCLES(defs->nodes, defs->node_count);
}

static bool resolve_metric_members(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, metric_members, metric_member_count, METRIC_MEMBER)) return false;
    for (uint32_t at = 0; at < defs->metric_member_count; at++) {
        const struct rks_def_MetricMember *member =
            RKS_RESOLVE_FIELDS(defs, MetricMember, METRIC_MEMBER, at);
        double base = member->base == OTF2_BASE_BINARY ? 2 : 10;
        defs->metric_members[at] = (rks_metric_member){
            .name = rks_defs_string(defs, member->name),
            .description = rks_defs_string(defs, member->description),
            .unit = rks_defs_string(defs, member->unit),
            .scale = pow(base, (double)(int64_t)member->exponent),
            .type = (OTF2_MetricType)member->metricType,
            .mode = (OTF2_MetricMode)member->metricMode,
            .value_type = (uint8_t)member->valueType,
        };
    }
    return true;
}

static bool resolve_metrics(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, metrics, metric_count, METRIC)) return false;
    for (uint32_t at = 0; at < defs->metric_count; at++) {
        rks_metric *metric = &defs->metrics[at];
        metric->metric_class = at;
        const rks_def *record = rks_defs_record(defs, RKS_TYPE_METRIC, at);
        if (record->kind != RKS_DEF_METRIC_CLASS) continue;
        const struct rks_def_MetricClass *fields = RKS_DEF_FIELDS(MetricClass, record);
        const uint64_t *listed = rks_def_list(record);
        uint32_t *members =
            rks_arena_alloc(&defs->arena, fields->numberOfMetrics + 1, sizeof *members);
        if (!members) return false;
        uint32_t count = 0;
        for (; count < fields->numberOfMetrics && listed[count] != RKS_NONE; count++)
            members[count] = (uint32_t)listed[count];
        *metric = (rks_metric){members, count, at, (OTF2_MetricOccurrence)fields->metricOccurrence};
    }
    for (uint32_t at = 0; at < defs->metric_count; at++) {
        const rks_def *record = rks_defs_record(defs, RKS_TYPE_METRIC, at);
        if (record->kind != RKS_DEF_METRIC_INSTANCE) continue;
        uint64_t metric_class = RKS_DEF_FIELDS(MetricInstance, record)->metricClass;
        if (metric_class != RKS_NONE) defs->metrics[at] = defs->metrics[metric_class];
    }
    return true;
}

static bool resolve_attributes(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, attributes, attribute_count, ATTRIBUTE)) return false;
    for (uint32_t at = 0; at < defs->attribute_count; at++) {
        const struct rks_def_Attribute *fields = RKS_RESOLVE_FIELDS(defs, Attribute, ATTRIBUTE, at);
        defs->attributes[at] =
            (rks_attribute){rks_defs_string(defs, fields->name),
                            rks_defs_string(defs, fields->description), (uint8_t)fields->type};
    }
    return true;
}

static bool resolve_contexts(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, contexts, context_count, CALLING_CONTEXT)) return false;
    for (uint32_t at = 0; at < defs->context_count; at++) {
        const struct rks_def_CallingContext *fields =
            RKS_RESOLVE_FIELDS(defs, CallingContext, CALLING_CONTEXT, at);
        defs->contexts[at] =
            (rks_calling_context){(uint32_t)fields->region, (uint32_t)fields->parent};
    }
    return CUT_CYCLES(defs->contexts, defs->context_count);
}

static bool resolve_windows(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, windows, window_count, RMA_WIN)) return false;
    for (uint32_t at = 0; at < defs->window_count; at++) {
        const struct rks_def_RmaWin *fields = RKS_RESOLVE_FIELDS(defs, RmaWin, RMA_WIN, at);
        defs->windows[at] =
            (rks_window){rks_defs_string(defs, fields->name), (uint32_t)fields->comm};
    }
    return true;
}

static bool resolve_regions(rks_defs *defs)
{
    rks_names names = {0};
    RKS_ARRAY(uint32_t) firsts = {0};
    bool fine = RKS_RESOLVE_ARRAY(defs, regions, region_count, REGION) != NULL;
    for (uint32_t at = 0; fine && at < defs->region_count; at++) {
        const rks_def *record = rks_defs_record(defs, RKS_TYPE_REGION, at);
        const struct rks_def_Region *fields = RKS_DEF_FIELDS(Region, record);
        rks_region *region = &defs->regions[at];
        *region = (rks_region){
            .id = record->id,
            .name = rks_defs_string(defs, fields->name),
            .file = rks_defs_string(defs, fields->sourceFile),
            .line = fields->beginLineNumber == UINT32_MAX ? 0 : (uint32_t)fields->beginLineNumber,
            .end_line = fields->endLineNumber == UINT32_MAX ? 0 : (uint32_t)fields->endLineNumber,
            .paradigm = (OTF2_Paradigm)fields->paradigm,
            .otf2_role = (OTF2_RegionRole)fields->regionRole,
        };
        rks_region_classify(region);
        uint32_t name = rks_names_add(&names, region->name, strlen(region->name));
        fine = name != RKS_NONE && (name < firsts.count || rks_array_push(&firsts, at));
        if (fine) region->same_as = firsts.items[name];
    }
    rks_names_release(&names);
    free(firsts.items);
    return fine;
}

rks_status rks_defs_finish(rks_defs *defs, rks_error *err)
{
    if (defs->out_of_memory) return rks_fail_memory(err);
    resolve_references(defs);
    if (defs->ticks_per_second == 0)
        return rks_fail(err, RKS_ERR_FORMAT, "the definitions do not say how fast the clock ticks");
    bool done = resolve_nodes(defs) && resolve_regions(defs) && rks_resolve_ranks(defs) &&
                rks_resolve_comms(defs) && CUT_CYCLES(defs->comms, defs->comm_count) &&
                rks_resolve_topologies(defs) && resolve_metric_members(defs) &&
                resolve_metrics(defs) && resolve_attributes(defs) && resolve_contexts(defs) &&
                resolve_windows(defs);
    return done ? RKS_OK : rks_fail_memory(err);
}
