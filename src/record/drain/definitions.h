/* Reads the definitions of a raw trace. */
#ifndef RKS_RECORD_DRAIN_DEFINITIONS_H
#define RKS_RECORD_DRAIN_DEFINITIONS_H

#include "record/drain/blocks.h"
#include "record/drain/reader.h"

/* Starts as {0}. */
typedef struct rks_raw_definitions {
    rks_arena arena;
    RKS_ARRAY(rks_raw_path) paths;
    RKS_ARRAY(rks_raw_module) modules;
    RKS_ARRAY(rks_raw_object) objects;
    RKS_ARRAY(rks_raw_thread) threads;
} rks_raw_definitions;

/* Adds the blank entries. False if memory is short. */
bool rks_raw_definitions_start(rks_raw_definitions *all);
/* From an unpacked section. It fails with RKS_ERR_FORMAT or RKS_ERR_MEMORY, and no message. */
rks_status rks_raw_definitions_add(rks_raw_definitions *all, const rks_bytes *section);
void rks_raw_definitions_show(const rks_raw_definitions *all, rks_raw *raw);
void rks_raw_definitions_release(rks_raw_definitions *all);

#endif
