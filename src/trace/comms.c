/* Translates the members of communicators and topologies into locations. */
#include "trace/resolve.h"
#include <stdlib.h>

uint32_t rks_resolve_world(const rks_defs *defs, uint64_t paradigm)
{
    for (uint32_t at = 0; at < rks_defs_count(defs, RKS_TYPE_GROUP); at++) {
        const struct rks_def_Group *group = RKS_RESOLVE_FIELDS(defs, Group, GROUP, at);
        if (group->groupType == OTF2_GROUP_TYPE_COMM_LOCATIONS && group->paradigm == paradigm)
            return at;
    }
    return RKS_NONE;
}

static int by_location(const void *left, const void *right, void *locations)
{
    uint32_t a = ((const uint32_t *)locations)[*(const uint32_t *)left];
    uint32_t b = ((const uint32_t *)locations)[*(const uint32_t *)right];
    return (a > b) - (a < b);
}

/* The group's members index `world`, or are locations themselves if it is NULL. */
static bool resolve_group(rks_defs *defs, uint32_t index, const rks_members *world,
                          rks_members *members)
{
    const rks_def *record = rks_defs_record(defs, RKS_TYPE_GROUP, index);
    const struct rks_def_Group *group = RKS_DEF_FIELDS(Group, record);
    const uint64_t *listed = rks_def_list(record);
    uint32_t count = (uint32_t)group->numberOfMembers;
    uint32_t *locations = rks_arena_alloc(&defs->arena, 2 * (size_t)count + 1, sizeof *locations);
    if (!locations) return false;
    uint32_t *sorted = locations + count;
    bool ascends = true;
    for (uint32_t at = 0; at < count; at++) {
        if (world)
            locations[at] = listed[at] < world->count ? world->locations[listed[at]] : RKS_NONE;
        else
            locations[at] = (uint32_t)listed[at];
        sorted[at] = at;
        ascends = ascends && (at == 0 || locations[at - 1] <= locations[at]);
    }
    if (!ascends) qsort_r(sorted, count, sizeof *sorted, by_location, locations);
    *members = (rks_members){locations, count, count, locations, sorted};
    if (world && (group->groupFlags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS)) {
        members->peers = world->locations;
        members->peer_count = world->count;
    }
    return true;
}

static bool resolve_groups(rks_defs *defs, rks_members *groups, uint32_t count)
{
    static const rks_members no_world;
    const rks_members *worlds[UINT8_MAX + 1] = {0};
    for (uint32_t at = 0; at < count; at++) {
        const struct rks_def_Group *group = RKS_RESOLVE_FIELDS(defs, Group, GROUP, at);
        bool is_world = group->groupType == OTF2_GROUP_TYPE_COMM_LOCATIONS;
        if (!is_world && group->groupType != OTF2_GROUP_TYPE_LOCATIONS) continue;
        if (!resolve_group(defs, at, NULL, &groups[at])) return false;
        if (is_world && !worlds[(uint8_t)group->paradigm])
            worlds[(uint8_t)group->paradigm] = &groups[at];
    }
    for (uint32_t at = 0; at < count; at++) {
        const struct rks_def_Group *group = RKS_RESOLVE_FIELDS(defs, Group, GROUP, at);
        const rks_members *world = worlds[(uint8_t)group->paradigm];
        if (group->groupType == OTF2_GROUP_TYPE_COMM_GROUP &&
            !resolve_group(defs, at, world ? world : &no_world, &groups[at]))
            return false;
    }
    return true;
}

static rks_comm resolve_comm(const rks_defs *defs, const rks_def *record, const rks_members *groups)
{
    rks_comm comm = {.name = rks_defs_string(defs, record->fields[0])};
    uint64_t first;
    if (record->kind == RKS_DEF_INTER_COMM) {
        const struct rks_def_InterComm *fields = RKS_DEF_FIELDS(InterComm, record);
        first = fields->groupA;
        comm.parent = (uint32_t)fields->commonCommunicator;
        comm.is_inter = true;
        if (fields->groupB != RKS_NONE) comm.others = groups[fields->groupB];
    } else {
        first = RKS_DEF_FIELDS(Comm, record)->group;
        comm.parent = (uint32_t)RKS_DEF_FIELDS(Comm, record)->parent;
    }
    if (first == RKS_NONE) return comm;
    const struct rks_def_Group *group = RKS_RESOLVE_FIELDS(defs, Group, GROUP, first);
    comm.members = groups[first];
    comm.paradigm = (OTF2_Paradigm)group->paradigm;
    comm.is_self = group->groupType == OTF2_GROUP_TYPE_COMM_SELF && !comm.is_inter;
    return comm;
}

bool rks_resolve_comms(rks_defs *defs)
{
    uint32_t group_count = rks_defs_count(defs, RKS_TYPE_GROUP);
    rks_members *groups = calloc(group_count + (size_t)1, sizeof *groups);
    bool fine = groups && RKS_RESOLVE_ARRAY(defs, comms, comm_count, COMM) &&
                resolve_groups(defs, groups, group_count);
    for (uint32_t at = 0; fine && at < defs->comm_count; at++)
        defs->comms[at] = resolve_comm(defs, rks_defs_record(defs, RKS_TYPE_COMM, at), groups);
    free(groups);
    return fine;
}

static bool resolve_dimensions(rks_defs *defs, uint32_t index)
{
    const rks_def *record = rks_defs_record(defs, RKS_TYPE_CART_TOPOLOGY, index);
    const struct rks_def_CartTopology *fields = RKS_DEF_FIELDS(CartTopology, record);
    uint32_t count = (uint32_t)fields->numberOfDimensions;
    rks_dimension *dimensions = rks_arena_alloc(&defs->arena, count + 1U, sizeof *dimensions);
    if (!dimensions) return false;
    for (uint32_t at = 0; at < count; at++) {
        dimensions[at].name = "";
        if (rks_def_list(record)[at] == RKS_NONE) continue;
        const struct rks_def_CartDimension *dimension =
            RKS_RESOLVE_FIELDS(defs, CartDimension, CART_DIMENSION, rks_def_list(record)[at]);
        dimensions[at] =
            (rks_dimension){rks_defs_string(defs, dimension->name), (uint32_t)dimension->size,
                            dimension->cartPeriodicity == OTF2_CART_PERIODIC_TRUE};
    }
    defs->topologies[index] = (rks_topology){.name = rks_defs_string(defs, fields->name),
                                             .dimensions = dimensions,
                                             .dimension_count = count,
                                             .comm = (uint32_t)fields->communicator};
    return true;
}

/* The location that a record places in its topology, or RKS_NONE if it is no valid place. */
static uint32_t placed_location(const rks_defs *defs, const rks_def *record)
{
    if (record->kind != RKS_DEF_CART_COORDINATE) return RKS_NONE;
    const struct rks_def_CartCoordinate *place = RKS_DEF_FIELDS(CartCoordinate, record);
    if (place->cartTopology == RKS_NONE) return RKS_NONE;
    const rks_topology *topology = &defs->topologies[place->cartTopology];
    if (topology->comm == RKS_NONE || place->numberOfDimensions != topology->dimension_count)
        return RKS_NONE;
    for (uint32_t at = 0; at < topology->dimension_count; at++)
        if (rks_def_list(record)[at] >= topology->dimensions[at].size) return RKS_NONE;
    const rks_members *members = &defs->comms[topology->comm].members;
    return place->rank < members->count ? members->locations[place->rank] : RKS_NONE;
}

bool rks_resolve_topologies(rks_defs *defs)
{
    if (!RKS_RESOLVE_ARRAY(defs, topologies, topology_count, CART_TOPOLOGY)) return false;
    if (defs->topology_count == 0) return true;
    for (uint32_t at = 0; at < defs->topology_count; at++)
        if (!resolve_dimensions(defs, at)) return false;

    const rks_def *end = defs->records.items + defs->records.count;
    for (const rks_def *record = defs->records.items; record < end; record++)
        if (placed_location(defs, record) != RKS_NONE)
            defs->topologies[record->fields[0]].place_count++;
    for (uint32_t at = 0; at < defs->topology_count; at++) {
        rks_topology *topology = &defs->topologies[at];
        size_t size = topology->place_count * (topology->dimension_count + (size_t)1) + 1;
        topology->locations = rks_arena_alloc(&defs->arena, size, sizeof(uint32_t));
        if (!topology->locations) return false;
        topology->coordinates = topology->locations + topology->place_count;
        topology->place_count = 0;
    }
    for (const rks_def *record = defs->records.items; record < end; record++) {
        uint32_t location = placed_location(defs, record);
        if (location == RKS_NONE) continue;
        rks_topology *topology = &defs->topologies[record->fields[0]];
        size_t place = topology->place_count++;
        topology->locations[place] = location;
        for (uint32_t at = 0; at < topology->dimension_count; at++)
            topology->coordinates[place * topology->dimension_count + at] =
                (uint32_t)rks_def_list(record)[at];
    }
    return true;
}
