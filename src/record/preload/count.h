/* Darshan's counting rules, for calls that succeeded. Each takes a stand-in as well as a record. */
#ifndef RKS_RECORD_PRELOAD_COUNT_H
#define RKS_RECORD_PRELOAD_COUNT_H

#include "record/preload/thread.h"

#pragma GCC visibility push(hidden)

enum { RKS_AT_POSITION = -1 };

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

/* More time for reads or writes that were counted when they were submitted. */
void rks_count_wait(rks_mapped_file *file, rks_way way, rks_call call);
/* Takes back bytes that such a request did not move after all. */
void rks_count_shortfall(rks_mapped_file *file, rks_way way, uint64_t size);
/* Calls for which Darshan has no counter. A `count` of 0 adds only the time. */
void rks_count_call(rks_mapped_file *file, rks_supplement_call kind, uint64_t count, rks_call call);

void rks_note_dataset(rks_mapped_file *file, const rks_mapped_dataset_facts *facts);
void rks_count_dataset_access(rks_mapped_file *file, rks_way way, const rks_mapped_access *access,
                              bool collective, rks_call call);

/* Adds RKS_FILE_ flags. */
void rks_mark_file(rks_mapped_file *file, unsigned flags);
/* NULL if there is no room for it. */
rks_mapped_rare *rks_rare_of(rks_mapped_file *file);

#pragma GCC visibility pop

#endif
