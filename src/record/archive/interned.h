/* Definitions in which equal records are one. Ids equal indices, so they can be read back and
 * written out without rks_defs_finish(). As in trace/define.h, a lack of memory is only noted, in
 * `defs->out_of_memory`; the result is then RKS_NONE. */
#ifndef RKS_RECORD_ARCHIVE_INTERNED_H
#define RKS_RECORD_ARCHIVE_INTERNED_H

#include "trace/define.h"

typedef struct rks_interned {
    rks_defs *defs;
    rks_map by_hash;
} rks_interned;

uint32_t rks_intern(rks_interned *table, rks_def_kind kind, const uint64_t *fields);
#define RKS_INTERN(table, KIND, ...)                                                               \
    rks_intern(table, RKS_DEF_##KIND, (const uint64_t[]){__VA_ARGS__})

uint32_t rks_intern_region(rks_interned *table, const char *name, OTF2_Paradigm paradigm,
                           OTF2_RegionRole role, const char *file, uint32_t line);
uint32_t rks_intern_group(rks_interned *table, OTF2_GroupType type, OTF2_Paradigm paradigm,
                          const uint32_t *members, size_t count);

void rks_interned_release(rks_interned *table);

#endif
