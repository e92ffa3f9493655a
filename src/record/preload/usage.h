/* The kernel's account of this process, which the log's builder holds against our counters. */
#ifndef RKS_RECORD_PRELOAD_USAGE_H
#define RKS_RECORD_PRELOAD_USAGE_H

#pragma GCC visibility push(hidden)

/* The account outlasts exec(), so each program notes where it starts. */
void rks_usage_begin(void);
void rks_usage_end(void);
void rks_usage_note_ring(void);

#pragma GCC visibility pop

#endif
