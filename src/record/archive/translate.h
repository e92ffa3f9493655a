/* Copies the definitions of one part after another into those of the archive. */
#ifndef RKS_RECORD_ARCHIVE_TRANSLATE_H
#define RKS_RECORD_ARCHIVE_TRANSLATE_H

#include "record/archive/interned.h"
#include "record/archive/placement.h"

/* Starts as {table}. A lack of memory is noted in the definitions. */
typedef struct rks_translation {
    rks_interned *table;
    /* For the latest part: by space, the archive's index for each of its own. */
    RKS_ARRAY(uint32_t) indices[RKS_SPACE_LIMIT];
    rks_map groups_by_runs;
    rks_map comms_by_key;
    RKS_ARRAY(uint64_t) fields;
    RKS_ARRAY(uint32_t) members;
} rks_translation;

/* `locations` has one for each of the part's threads. */
void rks_translate(rks_translation *translation, const rks_part *part, const rks_seat *seat,
                   const uint32_t *locations);
void rks_translation_release(rks_translation *translation);

static inline uint32_t rks_translated(const rks_translation *translation, rks_type space,
                                      uint64_t index)
{
    return index < translation->indices[space].count ? translation->indices[space].items[index]
                                                     : RKS_NONE;
}

#endif
