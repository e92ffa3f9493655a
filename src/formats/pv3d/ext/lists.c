#include "formats/pv3d/ext/lists.h"

#include <stdlib.h>
#include <strings.h>

enum { DEFINITION_PAGE = 4 << 20 };

typedef struct lister {
    const rks_ext_plan *plan;
    const rks_defs *defs;
    const rks_ext_summary *summary;
    rks_ext_sink *sink;
    rks_ext_table table;
    uint64_t *node_domains;
    size_t definition_pages;
} lister;

static uint64_t reference(uint32_t index)
{
    return index == RKS_NONE ? UINT64_MAX : index;
}

static const rks_ext_heading row_headings[] = {
    {.name = "location"},  {.name = "process"}, {"rank", RKS_EXT_SIGNED},
    {.name = "thread"},    {.name = "type"},    {"node", RKS_EXT_SIGNED},
    {.name = "lost_from"}, {.name = "absent"},  {0},
};

static void describe_row(const lister *in, uint32_t row, rks_ext_cell *record)
{
    const rks_defs *defs = in->defs;
    const rks_location *location = &defs->locations[defs->locations_by_rank[row]];
    uint32_t host = defs->locations[defs->ranks[location->rank].locations[0]].process;
    record[0].number = defs->locations_by_rank[row];
    record[1].number = location->rank;
    record[2].number = location->rank < defs->mpi_rank_count ? location->rank : UINT64_MAX;
    record[3].number = location->thread;
    record[4].number = location->type;
    record[5].number = reference(host == RKS_NONE ? RKS_NONE : defs->processes[host].node);
    const rks_ext_size *size = &in->plan->row_sizes[row];
    uint64_t last = size->events ? size->last - in->plan->origin : in->plan->begin;
    record[6].number = size->damaged ? last + 1 : 0;
    record[7].number = defs->ranks[location->rank].is_absent;
}

static const rks_ext_heading row_name_headings[] = {
    {"name", RKS_EXT_TEXT}, {"process_name", RKS_EXT_TEXT},  {.name = "events"},
    {.name = "damaged"},    {"clock_shift", RKS_EXT_SIGNED}, {0}};

static void name_row(const lister *in, uint32_t row, rks_ext_cell *record)
{
    const rks_location *location = &in->defs->locations[in->defs->locations_by_rank[row]];
    record[0].text = location->name;
    record[1].text =
        location->process == RKS_NONE ? NULL : in->defs->processes[location->process].name;
    record[2].number = in->plan->row_sizes[row].events;
    record[3].number = in->plan->row_sizes[row].damaged > 0;
    const rks_alignment *aligned = rks_trace_alignment(in->plan->trace);
    uint32_t rank = in->defs->locations[in->defs->locations_by_rank[row]].rank;
    record[4].number = aligned && aligned->clocks ? (uint64_t)aligned->clocks[rank].offset : 0;
}

static const rks_ext_heading node_headings[] = {{"name", RKS_EXT_TEXT},
                                                {"class", RKS_EXT_TEXT},
                                                {"parent", RKS_EXT_SIGNED},
                                                {.name = "domains"},
                                                {0}};

static void describe_node(const lister *in, uint32_t index, rks_ext_cell *record)
{
    const rks_system_node *node = &in->defs->nodes[index];
    record[0].text = node->name;
    record[1].text = node->class_name;
    record[2].number = reference(node->parent);
    record[3].number = in->node_domains[index];
}

static const rks_ext_heading region_headings[] = {
    {"name", RKS_EXT_TEXT}, {.name = "group"},      {.name = "role"},          {.name = "paradigm"},
    {.name = "mpi"},        {"file", RKS_EXT_TEXT}, {.name = "line"},          {.name = "calls"},
    {.name = "inclusive"},  {.name = "exclusive"},  {"meaning", RKS_EXT_TEXT}, {0},
};

static uint64_t mpi_class(const rks_region *region)
{
    enum { NOT_MPI, SEND, RECEIVE, WAIT, OTHER };
    if (!rks_region_has(region, RKS_IS_MPI)) return NOT_MPI;
    if (rks_region_has(region, RKS_COMPLETES) && !rks_region_has(region, RKS_POLLS)) return WAIT;
    if (rks_region_has(region, RKS_SENDS)) return SEND;
    return rks_region_has(region, RKS_RECEIVES) ? RECEIVE : OTHER;
}

static void describe_region(const lister *in, uint32_t index, rks_ext_cell *record)
{
    const rks_region *region = &in->defs->regions[index];
    rks_ext_use total = rks_ext_summary_total(in->summary, index);
    record[0].text = region->name;
    record[1].number = region->group;
    record[2].number = region->otf2_role;
    record[3].number = region->paradigm;
    record[4].number = mpi_class(region);
    record[5].text = region->file;
    record[6].number = region->line;
    record[7].number = total.calls;
    record[8].number = in->summary->lengths[index].inclusive;
    record[9].number = total.exclusive;
    record[10].text = rks_roles[region->role].key;
}

static const rks_ext_heading counter_headings[] = {
    {"name", RKS_EXT_TEXT},  {"unit", RKS_EXT_TEXT},    {"description", RKS_EXT_TEXT},
    {.name = "accumulated"}, {"scale", RKS_EXT_DOUBLE}, {.name = "mode"},
    {.name = "first_row"},   {.name = "row_count"},     {0},
};

/* Some tracers declare every counter a running total. A true one falls only where it wraps or is
 * reset, which is rare beside its rises; a reading such as power falls about as often as it rises.
 * One that never changes is best shown as it reads. */
static bool is_running_total(const rks_metric_member *member, rks_ext_changes changes)
{
    enum { RISES_PER_RESET = 4 };
    return member->mode == OTF2_METRIC_ACCUMULATED_START &&
           changes.rises > RISES_PER_RESET * changes.falls;
}

static void describe_counter(const lister *in, uint32_t index, rks_ext_cell *record)
{
    const rks_metric_member *member = &in->defs->metric_members[index];
    record[0].text = member->name;
    record[1].text = member->unit;
    record[2].text = member->description;
    record[3].number = is_running_total(member, in->summary->counter_changes[index]);
    record[4].real = member->scale;
    record[5].number = member->mode;
    rks_ext_range rows = in->summary->counter_rows[index];
    record[6].number = rows.inverse_least ? ~rows.inverse_least : 0;
    record[7].number = rows.inverse_least ? rows.most + 1 - ~rows.inverse_least : 0;
}

static const rks_ext_heading attribute_headings[] = {
    {"name", RKS_EXT_TEXT}, {"description", RKS_EXT_TEXT}, {.name = "type"}, {0}};

static void describe_attribute(const lister *in, uint32_t index, rks_ext_cell *record)
{
    record[0].text = in->defs->attributes[index].name;
    record[1].text = in->defs->attributes[index].description;
    record[2].number = in->defs->attributes[index].type;
}

static const rks_ext_heading string_headings[] = {{"text", RKS_EXT_TEXT}, {0}};

static void describe_string(const lister *in, uint32_t index, rks_ext_cell *record)
{
    record[0].text = rks_defs_string(in->defs, index);
}

static const rks_ext_heading comm_headings[] = {{"name", RKS_EXT_TEXT}, {.name = "size"}, {0}};

static void describe_comm(const lister *in, uint32_t index, rks_ext_cell *record)
{
    const rks_comm *comm = &in->defs->comms[index];
    record[0].text = comm->name;
    record[1].number = comm->is_self ? 1 : (uint64_t)comm->members.count + comm->others.count;
}

static const struct list {
    rks_ext_layer layer;
    rks_type space;
    uint32_t page_items;
    const rks_ext_heading *headings;
    void (*describe)(const lister *in, uint32_t index, rks_ext_cell *record);
} lists[] = {
    {RKS_EXT_ROWS, RKS_TYPE_LOCATION, 1 << 17, row_headings, describe_row},
    {RKS_EXT_ROW_NAMES, RKS_TYPE_LOCATION, 512, row_name_headings, name_row},
    {RKS_EXT_NODES, RKS_TYPE_SYSTEM_TREE_NODE, 4096, node_headings, describe_node},
    {RKS_EXT_REGIONS, RKS_TYPE_REGION, 1024, region_headings, describe_region},
    {RKS_EXT_COUNTERS, RKS_TYPE_METRIC_MEMBER, 1024, counter_headings, describe_counter},
    {RKS_EXT_ATTRIBUTES, RKS_TYPE_ATTRIBUTE, 1024, attribute_headings, describe_attribute},
    {RKS_EXT_STRINGS, RKS_TYPE_STRING, 1024, string_headings, describe_string},
    {RKS_EXT_COMMUNICATORS, RKS_TYPE_COMM, 1024, comm_headings, describe_comm},
};

static rks_status write_list(lister *out, const struct list *list, rks_error *err)
{
    rks_ext_sheet sheet = {.headings = list->headings};
    rks_status status = RKS_OK;
    uint32_t count = rks_defs_count(out->defs, list->space);
    for (uint32_t first = 0; status == RKS_OK && first < count; first += list->page_items) {
        uint32_t items = RKS_MIN(count - first, list->page_items);
        for (uint32_t index = first; index < first + items; index++) {
            rks_ext_cell record[RKS_EXT_SHEET_WIDTH];
            list->describe(out, index, record);
            rks_ext_sheet_put(&sheet, record);
        }
        rks_ext_add_sheet(&out->table, &sheet);
        status = rks_ext_sink_page(out->sink, &out->table, list->layer, first, items, err);
    }
    rks_ext_sheet_release(&sheet);
    return status;
}

static rks_status write_metrics(lister *out, rks_error *err)
{
    const rks_defs *defs = out->defs;
    if (defs->metric_count == 0) return RKS_OK;
    rks_ext_column column = {.coding = RKS_EXT_DELTA_RUNS};
    for (uint32_t i = 0; i < defs->metric_count; i++)
        rks_ext_put(&column, defs->metrics[i].member_count);
    rks_ext_add(&out->table, "count", &column);
    for (uint32_t i = 0; i < defs->metric_count; i++)
        for (uint32_t member = 0; member < defs->metrics[i].member_count; member++)
            rks_ext_put(&column, defs->metrics[i].members[member]);
    rks_ext_add(&out->table, "counter", &column);
    rks_ext_column_release(&column);
    return rks_ext_sink_page(out->sink, &out->table, RKS_EXT_METRICS, 0, defs->metric_count, err);
}

static rks_status write_topology(lister *out, uint32_t index, rks_error *err)
{
    const rks_topology *topology = &out->defs->topologies[index];
    size_t dimensions = topology->dimension_count;
    rks_ext_column column = {.coding = RKS_EXT_DELTA_RUNS};
    rks_ext_add_text(&out->table, "name", topology->name, strlen(topology->name));
    for (size_t d = 0; d < dimensions; d++)
        rks_ext_put(&column, topology->dimensions[d].size);
    rks_ext_add(&out->table, "size", &column);
    for (size_t d = 0; d < dimensions; d++)
        rks_ext_put(&column, topology->dimensions[d].periodic);
    rks_ext_add(&out->table, "periodic", &column);
    for (size_t place = 0; place < topology->place_count; place++)
        rks_ext_put(&column, out->plan->row_of_location[topology->locations[place]]);
    rks_ext_add(&out->table, "row", &column);
    for (size_t d = 0; d < dimensions; d++) {
        char name[40];
        snprintf(name, sizeof name, "coordinate:%zu", d);
        for (size_t place = 0; place < topology->place_count; place++)
            rks_ext_put(&column, topology->coordinates[place * dimensions + d]);
        rks_ext_add(&out->table, name, &column);
    }
    rks_ext_column_release(&column);
    return rks_ext_sink_page(out->sink, &out->table, RKS_EXT_TOPOLOGIES, index, 1, err);
}

static rks_status write_definitions_page(void *user, const uint8_t *bytes, size_t size,
                                         rks_error *err)
{
    lister *out = user;
    rks_ext_add_text(&out->table, "bytes", bytes, size);
    return rks_ext_sink_page(out->sink, &out->table, RKS_EXT_DEFINITIONS, out->definition_pages++,
                             1, err);
}

static rks_status write_all(lister *out, rks_error *err)
{
    const rks_defs *defs = out->defs;
    for (size_t i = 0; i < defs->records.count; i++) {
        if (defs->records.items[i].kind != RKS_DEF_SYSTEM_TREE_NODE_DOMAIN) continue;
        const struct rks_def_SystemTreeNodeDomain *record =
            RKS_DEF_FIELDS(SystemTreeNodeDomain, &defs->records.items[i]);
        if (record->systemTreeNode < defs->node_count && record->systemTreeDomain < 32)
            out->node_domains[record->systemTreeNode] |= UINT64_C(1) << record->systemTreeDomain;
    }
    for (size_t i = 0; i < RKS_COUNT(lists); i++)
        RKS_TRY(write_list(out, &lists[i], err));
    for (uint32_t i = 0; i < defs->topology_count; i++)
        RKS_TRY(write_topology(out, i, err));
    RKS_TRY(write_metrics(out, err));
    return rks_defs_pack_pages(defs, DEFINITION_PAGE, write_definitions_page, out, err);
}

rks_status rks_ext_write_lists(const rks_ext_plan *plan, const rks_ext_summary *summary,
                               rks_ext_sink *sink, rks_error *err)
{
    lister out = {.plan = plan,
                  .defs = plan->defs,
                  .summary = summary,
                  .sink = sink,
                  .node_domains = calloc((size_t)plan->defs->node_count + 1, sizeof(uint64_t))};
    rks_status status = out.node_domains ? write_all(&out, err) : rks_fail_memory(err);
    free(out.node_domains);
    rks_ext_table_release(&out.table);
    return status;
}
