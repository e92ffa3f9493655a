/* Keeps definition records, and answers questions about them. */
#include "trace/define.h"
#include <stdlib.h>
#include <string.h>

rks_status rks_defs_open(rks_defs **out, rks_error *err)
{
    *out = calloc(1, sizeof **out);
    return *out ? RKS_OK : rks_fail_memory(err);
}

uint64_t rks_defs_size(const rks_defs *defs)
{
    uint64_t size = defs->arena.size + defs->records.count * (sizeof(rks_def) + sizeof(uint32_t));
    for (const rks_space *space = defs->spaces; space < defs->spaces + RKS_SPACE_LIMIT; space++)
        size += space->by_id.mask * sizeof *space->by_id.slots;
    const rks_names *added = &defs->added_strings;
    return size + added->arena.size + added->by_hash.mask * sizeof *added->by_hash.slots;
}

void rks_defs_close(rks_defs *defs)
{
    if (!defs) return;
    for (size_t space = 0; space < RKS_SPACE_LIMIT; space++) {
        free(defs->spaces[space].records.items);
        rks_map_release(&defs->spaces[space].by_id);
    }
    free(defs->properties.items);
    free(defs->records.items);
    free(defs->added_string_ids.items);
    rks_names_release(&defs->added_strings);
    rks_arena_release(&defs->arena);
    free(defs);
}

/* Of two definitions with one id the first counts. But EZTrace gives its world group the id of the
 * list of locations, which nothing needs to refer to. */
static bool gives_way(const rks_def *first)
{
    return first->kind == RKS_DEF_GROUP &&
           RKS_DEF_FIELDS(Group, first)->groupType == OTF2_GROUP_TYPE_COMM_LOCATIONS;
}

static bool register_id(rks_defs *defs, rks_type type, uint64_t id)
{
    rks_space *space = &defs->spaces[type];
    uint32_t index = (uint32_t)space->records.count;
    uint32_t earlier = rks_defs_index(defs, type, id);
    if (!rks_array_push(&space->records, (uint32_t)defs->records.count - 1)) return false;
    if (earlier != RKS_NONE && !gives_way(rks_defs_record(defs, type, earlier))) return true;
    if (id == index && index == space->dense) {
        space->dense++;
        return true;
    }
    for (; space->dense > id; space->dense--)
        if (!rks_map_put(&space->by_id, space->dense - 1, space->dense - 1)) return false;
    return rks_map_put(&space->by_id, id, index);
}

static void add_record(rks_defs *defs, rks_def record)
{
    rks_type space = rks_def_layouts[record.kind].space;
    if (!record.fields || defs->records.count >= RKS_NONE ||
        !rks_array_push(&defs->records, record) ||
        (space != RKS_TYPE_NONE && !register_id(defs, space, record.id)))
        defs->out_of_memory = true;
}

void rks_defs_add(rks_defs *defs, rks_def_kind kind, uint64_t id, const uint64_t *fields)
{
    size_t size = rks_layout_size(&rks_def_layouts[kind], fields);
    /* A struct of records.h includes the first item of its list, even of an empty one. */
    size_t room = RKS_MAX(size, rks_def_layouts[kind].count);
    uint64_t *copy = rks_arena_alloc(&defs->arena, room, sizeof *copy);
    if (copy) memcpy(copy, fields, size * sizeof *copy);
    add_record(defs, (rks_def){.id = id, .fields = copy, .kind = (uint8_t)kind});
}

void rks_defs_add_string(rks_defs *defs, uint64_t id, const char *text, size_t length)
{
    const char *copy = rks_arena_text(&defs->arena, text, length);
    add_record(defs, (rks_def){.id = id, .text = copy, .kind = RKS_DEF_STRING});
}

const char *rks_defs_string(const rks_defs *defs, uint64_t index)
{
    if (index >= rks_defs_count(defs, RKS_TYPE_STRING)) return "";
    return rks_defs_record(defs, RKS_TYPE_STRING, index)->text;
}

const char *rks_defs_name(const rks_defs *defs, rks_type space, uint64_t index)
{
    if (index >= rks_defs_count(defs, space)) return "";
    const rks_def *record = rks_defs_record(defs, space, index);
    if (record->kind == RKS_DEF_STRING) return record->text;
    const rks_layout *layout = &rks_def_layouts[record->kind];
    for (size_t at = 0; at < layout->fixed; at++) {
        if (layout->types[at] == RKS_TYPE_STRING) return rks_defs_string(defs, record->fields[at]);
        if (layout->types[at] == RKS_TYPE_REGION && record->fields[at] != RKS_NONE)
            return defs->regions[record->fields[at]].name;
    }
    return "";
}

const char *rks_defs_property(const rks_defs *defs, const char *key)
{
    for (size_t at = 0; at < defs->properties.count; at++)
        if (strcmp(defs->properties.items[at].key, key) == 0)
            return defs->properties.items[at].value;
    return "";
}

static uint32_t position_of(const rks_members *members, uint32_t location)
{
    if (location < members->count && members->locations[location] == location) return location;
    uint32_t low = 0;
    uint32_t high = members->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t position = members->sorted[middle];
        if (members->locations[position] == location) return position;
        if (members->locations[position] < location)
            low = middle + 1;
        else
            high = middle;
    }
    return RKS_NONE;
}

uint32_t rks_members_position(const rks_defs *defs, const rks_members *members, uint32_t location)
{
    uint32_t position = position_of(members, location);
    if (position != RKS_NONE) return position;
    return position_of(members, defs->ranks[defs->locations[location].rank].locations[0]);
}
