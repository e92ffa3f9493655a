/* The kernel's account of a session, and the I/O in it that the recorder did not see. */
#ifndef RKS_RECORD_ACCOUNT_H
#define RKS_RECORD_ACCOUNT_H

#include "record/session.h"

/* Not `known` where the kernel keeps none. */
rks_account rks_account_of(int32_t pid);
rks_account rks_account_since(rks_account before, rks_account after);

/* What the recorder saw of one process, or of the processes of a session. */
typedef struct rks_seen {
    uint64_t processes;
    uint64_t call_bytes[RKS_WAYS];    /* as in the account */
    uint64_t storage_bytes[RKS_WAYS]; /* on storage, recorded or excluded, in whole pages */
    uint64_t buffered_bytes[RKS_WAYS];
    uint64_t mapped_bytes;
    bool has_ring;
    bool has_silent_file; /* opened, but neither read, written nor mapped */
    bool has_silent_open; /* the same after the last time that it was opened */
} rks_seen;

typedef struct rks_unseen {
    uint64_t causes;
    uint64_t bytes[RKS_WAYS];
} rks_unseen;

/* What went through read() and write() without us. */
rks_unseen rks_unseen_calls(const rks_seen *seen, const uint64_t call_bytes[RKS_WAYS]);
/* What reached the storage without any such call. */
rks_unseen rks_unseen_storage(const rks_seen *seen, const uint64_t storage_bytes[RKS_WAYS]);

#endif
