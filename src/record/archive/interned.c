#include "record/archive/interned.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

uint32_t rks_intern(rks_interned *table, rks_def_kind kind, const uint64_t *fields)
{
    rks_defs *defs = table->defs;
    if (defs->out_of_memory) return RKS_NONE;
    const rks_layout *layout = &rks_def_layouts[kind];
    size_t size = rks_layout_size(layout, fields);
    uint64_t hash = XXH3_64bits_withSeed(fields, size * sizeof *fields, kind);
    for (uint32_t at; (at = rks_map_get(&table->by_hash, hash)) != RKS_NONE; hash++) {
        const rks_def *known = &defs->records.items[at];
        if (known->kind == kind && rks_layout_size(layout, known->fields) == size &&
            memcmp(known->fields, fields, size * sizeof *fields) == 0)
            return (uint32_t)known->id;
    }
    uint32_t index = rks_define(defs, kind, fields);
    if (!defs->out_of_memory &&
        !rks_map_put(&table->by_hash, hash, (uint32_t)defs->records.count - 1))
        defs->out_of_memory = true;
    return defs->out_of_memory ? RKS_NONE : index;
}

uint32_t rks_intern_region(rks_interned *table, const char *name, OTF2_Paradigm paradigm,
                           OTF2_RegionRole role, const char *file, uint32_t line)
{
    uint32_t title = rks_define_string(table->defs, name);
    uint32_t description = rks_define_string(table->defs, "");
    return RKS_INTERN(table, REGION, title, title, description, role, paradigm,
                      OTF2_REGION_FLAG_NONE, rks_define_string(table->defs, file), line, 0);
}

uint32_t rks_intern_group(rks_interned *table, OTF2_GroupType type, OTF2_Paradigm paradigm,
                          const uint32_t *members, size_t count)
{
    const uint64_t head[] = {rks_define_string(table->defs, ""), type, paradigm,
                             OTF2_GROUP_FLAG_NONE, count};
    uint64_t *fields = calloc(RKS_COUNT(head) + count, sizeof *fields);
    if (!fields) {
        table->defs->out_of_memory = true;
        return RKS_NONE;
    }
    memcpy(fields, head, sizeof head);
    for (size_t at = 0; at < count; at++)
        fields[RKS_COUNT(head) + at] = members[at];
    uint32_t group = rks_intern(table, RKS_DEF_GROUP, fields);
    free(fields);
    return group;
}

void rks_interned_release(rks_interned *table)
{
    rks_defs_close(table->defs);
    rks_map_release(&table->by_hash);
}
