/* A part's definitions refer only to earlier ones. Equal records become one, except that a
 * communicator is known by its key, since several may have the same members. */
#include "record/archive/translate.h"

#include <stdlib.h>
#include <xxhash.h>

typedef struct source {
    const rks_part *part;
    const rks_seat *seat;
    const uint32_t *locations;
} source;

static bool check(rks_translation *to, bool allocated)
{
    if (!allocated) to->table->defs->out_of_memory = true;
    return allocated;
}

static void add_run(rks_translation *to, const rks_seat *seat, const uint64_t *run)
{
    int64_t rank = (int32_t)run[0];
    /* A process of another world has no rank here. */
    for (int32_t left = (int32_t)run[2];
         left > 0 && to->members.count < 2 * (size_t)seat->world_size;
         left--, rank += (int32_t)run[1]) {
        bool is_known = rank >= 0 && rank < seat->world_size;
        if (!check(to, rks_array_push(&to->members,
                                      is_known ? seat->world_start + (uint32_t)rank : RKS_NONE)))
            return;
    }
}

static uint32_t translate_group(rks_translation *to, const source *from, const rks_def *record)
{
    const struct rks_def_Group *group = RKS_DEF_FIELDS(Group, record);
    const uint64_t *list = rks_def_list(record);
    size_t count = group->numberOfMembers;
    bool is_team = group->paradigm == OTF2_PARADIGM_OPENMP;
    uint64_t key = XXH3_64bits_withSeed(list, count * sizeof *list,
                                        (uint64_t)from->seat->world_start << 8 | group->groupType);
    uint32_t index = is_team ? RKS_NONE : rks_map_get(&to->groups_by_runs, key);
    if (index != RKS_NONE) return index;
    to->members.count = 0;
    for (size_t at = 0; is_team && at < count; at++)
        if (list[at] < from->part->threads.count)
            check(to, rks_array_push(&to->members, from->locations[list[at]]));
    for (size_t at = 0; !is_team && at + 3 <= count; at += 3)
        add_run(to, from->seat, list + at);
    index = rks_intern_group(to->table, (OTF2_GroupType)group->groupType,
                             (OTF2_Paradigm)group->paradigm, to->members.items, to->members.count);
    if (!is_team && index != RKS_NONE) check(to, rks_map_put(&to->groups_by_runs, key, index));
    return index;
}

static uint32_t translate_comm(rks_translation *to, const source *from, const rks_def *record)
{
    size_t own = to->indices[RKS_TYPE_COMM].count;
    const rks_comm *comm = &from->part->defs->comms[own];
    uint64_t owner = comm->is_self ? 0 : from->seat->world_start;
    if (comm->paradigm == OTF2_PARADIGM_OPENMP) owner = (uint64_t)1 << 32 | from->locations[0];
    uint64_t key = XXH3_64bits_withSeed(&from->part->comm_keys.items[own], sizeof key, owner);
    uint32_t index = rks_map_get(&to->comms_by_key, key);
    if (index != RKS_NONE) return index;
    index = rks_define(to->table->defs, record->kind, to->fields.items);
    check(to, rks_map_put(&to->comms_by_key, key, index));
    return index;
}

static uint32_t translate_record(rks_translation *to, const source *from, const rks_def *record)
{
    if (record->kind == RKS_DEF_STRING) return rks_define_string(to->table->defs, record->text);
    if (record->kind == RKS_DEF_GROUP) return translate_group(to, from, record);
    if (record->kind == RKS_DEF_CLOCK_PROPERTIES) return RKS_NONE;
    const rks_layout *layout = &rks_def_layouts[record->kind];
    size_t size = rks_layout_size(layout, record->fields);
    if (!check(to, rks_array_reserve(&to->fields, size + RKS_MOST_FIELDS))) return RKS_NONE;
    for (size_t at = 0; at < size; at++) {
        rks_type type = rks_layout_type(layout, record->fields, at);
        uint64_t value = record->fields[at];
        to->fields.items[at] =
            rks_type_is_reference(type) ? rks_translated(to, type, value) : value;
    }
    if (layout->space == RKS_TYPE_COMM) return translate_comm(to, from, record);
    return rks_intern(to->table, record->kind, to->fields.items);
}

void rks_translate(rks_translation *translation, const rks_part *part, const rks_seat *seat,
                   const uint32_t *locations)
{
    const source from = {part, seat, locations};
    for (size_t space = 0; space < RKS_SPACE_LIMIT; space++)
        translation->indices[space].count = 0;
    for (size_t at = 0; at < part->defs->records.count && !translation->table->defs->out_of_memory;
         at++) {
        const rks_def *record = &part->defs->records.items[at];
        uint32_t index = translate_record(translation, &from, record);
        check(translation,
              rks_array_push(&translation->indices[rks_def_layouts[record->kind].space], index));
    }
}

void rks_translation_release(rks_translation *translation)
{
    for (size_t space = 0; space < RKS_SPACE_LIMIT; space++)
        free(translation->indices[space].items);
    rks_map_release(&translation->groups_by_runs);
    rks_map_release(&translation->comms_by_key);
    free(translation->fields.items);
    free(translation->members.items);
}
