/* Darshan's counting rules, for calls that succeeded. */
#ifndef RKS_RECORD_PRELOAD_COUNT_H
#define RKS_RECORD_PRELOAD_COUNT_H

#include "record/preload/store.h"

#pragma GCC visibility push(hidden)

enum { RKS_AT_POSITION = -1 };

typedef struct rks_call {
    uint64_t start;
    uint64_t end;
} rks_call;

/* `mode` is kept unless it is 0. */
void rks_count_open(rks_mapped_file *file, uint32_t mode, rks_call call);
/* An open that leaves the position alone: dup, fileno or fdopen. */
void rks_count_alias(rks_mapped_file *file, rks_rare kind, rks_call call);
void rks_count_close(rks_mapped_file *file, rks_call call);
void rks_count_stat(rks_mapped_file *file, rks_call call);
void rks_count_seek(rks_mapped_file *file, int64_t position, rks_call call);
void rks_count_sync(rks_mapped_file *file, rks_rare kind, rks_call call);
void rks_count_meta(rks_mapped_file *file, rks_rare kind, rks_call call);
void rks_count_only(rks_mapped_file *file, rks_rare kind);
/* `addresses` is the addresses of the call's buffers, or-ed together. */
void rks_count_transfer(rks_mapped_file *file, rks_way way, int64_t offset, uint64_t size,
                        uintptr_t addresses, rks_call call);

/* NULL if there is no room for it. */
rks_mapped_rare *rks_rare_of(rks_mapped_file *file);

void rks_heat_add(rks_mapped_header *store, rks_layer layer, rks_way way, uint64_t size,
                  rks_call call);

#pragma GCC visibility pop

#endif
