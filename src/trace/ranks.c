/* Gives every location a rank and a place in it. */
#include "trace/resolve.h"
#include <stdlib.h>
#include <string.h>

static bool resolve_processes(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, processes, process_count, LOCATION_GROUP)) return false;
    for (uint32_t at = 0; at < defs->process_count; at++) {
        const struct rks_def_LocationGroup *group =
            RKS_RESOLVE_FIELDS(defs, LocationGroup, LOCATION_GROUP, at);
        defs->processes[at] =
            (rks_process){rks_defs_string(defs, group->name), (uint32_t)group->systemTreeParent,
                          RKS_NONE, (OTF2_LocationGroupType)group->locationGroupType};
    }
    return true;
}

static bool resolve_locations(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, locations, location_count, LOCATION)) return false;
    for (uint32_t at = 0; at < defs->location_count; at++) {
        const rks_def *record = rks_defs_record(defs, RKS_TYPE_LOCATION, at);
        const struct rks_def_Location *fields = RKS_DEF_FIELDS(Location, record);
        defs->locations[at] = (rks_location){
            .id = record->id,
            .name = rks_defs_string(defs, fields->name),
            .declared_events = fields->numberOfEvents,
            .process = (uint32_t)fields->locationGroup,
            .rank = RKS_NONE,
            .thread = RKS_NONE,
            .type = (OTF2_LocationType)fields->locationType,
        };
    }
    return true;
}

static void join_rank(rks_defs *defs, rks_location *location, uint32_t rank)
{
    location->rank = rank;
    if (location->process != RKS_NONE && defs->processes[location->process].rank == RKS_NONE)
        defs->processes[location->process].rank = rank;
}

static void start_rank(rks_defs *defs, rks_location *location)
{
    location->thread = 0;
    join_rank(defs, location, defs->rank_count++);
}

static void start_mpi_ranks(rks_defs *defs)
{
    uint32_t world = rks_resolve_world(defs, OTF2_PARADIGM_MPI);
    if (world == RKS_NONE) return;
    const rks_def *record = rks_defs_record(defs, RKS_TYPE_GROUP, world);
    const uint64_t *members = rks_def_list(record);
    for (size_t at = 0; at < RKS_DEF_FIELDS(Group, record)->numberOfMembers; at++)
        if (members[at] != RKS_NONE && defs->locations[members[at]].rank == RKS_NONE)
            start_rank(defs, &defs->locations[members[at]]);
    defs->mpi_rank_count = defs->rank_count;
}

static unsigned order_of(const rks_location *location)
{
    if (location->type == OTF2_LOCATION_TYPE_METRIC) return 2;
    return location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM ? 1 : 0;
}

/* A stream or meter outside any process goes with the one that made it, else with its node. */
static uint32_t host_rank(const rks_defs *defs, uint32_t process, const uint32_t *node_ranks)
{
    if (process == RKS_NONE) return 0;
    if (defs->processes[process].rank != RKS_NONE) return defs->processes[process].rank;
    uint64_t creator =
        RKS_RESOLVE_FIELDS(defs, LocationGroup, LOCATION_GROUP, process)->creatingLocationGroup;
    if (creator != RKS_NONE && defs->processes[creator].rank != RKS_NONE)
        return defs->processes[creator].rank;
    uint32_t node = defs->processes[process].node;
    return node == RKS_NONE ? 0 : node_ranks[node];
}

static bool assign_ranks(rks_defs *defs)
{
    start_mpi_ranks(defs);
    rks_location *end = defs->locations + defs->location_count;
    for (rks_location *location = defs->locations; location < end; location++)
        if (location->rank == RKS_NONE && order_of(location) == 0 &&
            (location->process == RKS_NONE || defs->processes[location->process].rank == RKS_NONE))
            start_rank(defs, location);
    if (defs->rank_count == 0 && defs->location_count > 0) start_rank(defs, defs->locations);

    uint32_t *node_ranks = calloc(defs->node_count + (size_t)1, sizeof *node_ranks);
    if (!node_ranks) return false;
    for (uint32_t at = defs->process_count; at-- > 0;)
        if (defs->processes[at].node != RKS_NONE && defs->processes[at].rank != RKS_NONE)
            node_ranks[defs->processes[at].node] = defs->processes[at].rank;
    for (rks_location *location = defs->locations; location < end; location++)
        if (location->rank == RKS_NONE)
            join_rank(defs, location, host_rank(defs, location->process, node_ranks));
    free(node_ranks);
    return true;
}

static void apply_flags(rks_defs *defs)
{
    for (const rks_def *record = defs->records.items;
         record < defs->records.items + defs->records.count; record++) {
        const struct rks_def_LocationProperty *flag = RKS_DEF_FIELDS(LocationProperty, record);
        if (record->kind != RKS_DEF_LOCATION_PROPERTY || flag->location == RKS_NONE) continue;
        rks_location *location = &defs->locations[flag->location];
        const char *name = rks_defs_string(defs, flag->name);
        bool is_absent = strcmp(name, RKS_PROPERTY_ABSENT) == 0;
        location->is_aside |= is_absent || strcmp(name, RKS_PROPERTY_ASIDE) == 0;
        defs->ranks[location->rank].is_absent |= is_absent;
    }
}

bool rks_resolve_ranks(rks_defs *defs)
{
    if (!resolve_processes(defs) || !resolve_locations(defs) || !assign_ranks(defs)) return false;
    defs->ranks = rks_arena_alloc(&defs->arena, defs->rank_count + 1U, sizeof *defs->ranks);
    uint32_t *listed = rks_arena_alloc(&defs->arena, defs->location_count + 1U, sizeof *listed);
    if (!defs->ranks || !listed) return false;
    defs->locations_by_rank = listed;

    rks_location *end = defs->locations + defs->location_count;
    for (unsigned order = 0; order < 3; order++)
        for (rks_location *location = defs->locations; location < end; location++)
            if (location->thread == RKS_NONE && order_of(location) == order)
                location->thread = ++defs->ranks[location->rank].location_count;
    for (uint32_t rank = 0, start = 0; rank < defs->rank_count; rank++) {
        defs->ranks[rank].locations = listed + start;
        start += ++defs->ranks[rank].location_count;
    }
    for (uint32_t at = 0; at < defs->location_count; at++) {
        const rks_location *location = &defs->locations[at];
        listed[defs->ranks[location->rank].locations - listed + location->thread] = at;
    }
    apply_flags(defs);
    return true;
}
